//! The scene's hierarchy, and which instances lie under its nodes.

use std::collections::{HashMap, HashSet};

use raykiln_cache_format::parts::scene::{self, NONE, NodeParent};

use super::catalog::{Catalog, present};
use super::selector::{Choices, Selector};
use crate::Error;

/// One node of the scene.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct NodeInfo<'a> {
    /// Its index in the source.
    pub index: u32,
    /// What patterns match: its name; else that of the mesh it places, as in a viewer; else empty.
    pub name: &'a str,
    /// Its parent's index. A root has none.
    pub parent: Option<u32>,
    /// How many ancestors it has.
    pub depth: u32,
    /// How many instances it places itself.
    pub instances: u32,
}

impl Catalog {
    /// Every node of the scene, each after its parent: for glTF, depth first. A scene from arrays has none.
    pub fn nodes(&self) -> Result<Vec<NodeInfo<'_>>, Error> {
        let view = &self.0;
        let hierarchy = view.part.records(&scene::HIERARCHY)?;
        let mut nodes: Vec<NodeInfo> = Vec::with_capacity(hierarchy.len());
        let mut positions: HashMap<u32, usize> = HashMap::with_capacity(hierarchy.len());
        let malformed = || view.part.malformed("its nodes do not form trees that hold its instances");
        for &NodeParent { gltf_node: index, parent } in hierarchy.iter() {
            let parent = present(parent);
            let depth = match parent {
                Some(parent) => nodes[*positions.get(&parent).ok_or_else(malformed)?].depth + 1,
                None => 0,
            };
            if index == NONE || positions.insert(index, nodes.len()).is_some() {
                return Err(malformed().into());
            }
            nodes.push(NodeInfo { index, name: view.node_name(index), parent, depth, instances: 0 });
        }
        for placed in view.instances.chunk_by(|a, b| a.gltf_node == b.gltf_node) {
            let Some(index) = present(placed[0].gltf_node) else { continue };
            if nodes.is_empty() {
                return Err(Error::OldBundle("the hierarchy of its nodes"));
            }
            let node = &mut nodes[*positions.get(&index).ok_or_else(malformed)?];
            node.instances += placed.len() as u32;
            if node.name.is_empty() {
                node.name = view.text(view.meshes[placed[0].mesh as usize].name);
            }
        }
        Ok(nodes)
    }

    /// Whether each selector picks any node.
    pub(crate) fn has_nodes(&self, nodes: &[Selector]) -> Result<Vec<bool>, Error> {
        Ok(if nodes.is_empty() { Vec::new() } else { choices(&self.nodes()?).matches(nodes) })
    }

    /// For each instance: whether a selected node, or a descendant of one, places it.
    pub(crate) fn instances_under(&self, nodes: &[Selector]) -> Result<Vec<bool>, Error> {
        if nodes.is_empty() {
            return Ok(vec![false; self.0.instances.len()]);
        }
        let all = self.nodes()?;
        let selected = choices(&all).select(nodes)?;
        let mut under = HashSet::<u32>::from_iter(selected);
        for node in &all {
            if node.parent.is_some_and(|parent| under.contains(&parent)) {
                under.insert(node.index);
            }
        }
        Ok(self.0.instances.iter().map(|instance| under.contains(&instance.gltf_node)).collect())
    }
}

fn choices<'a>(nodes: &[NodeInfo<'a>]) -> Choices<'a> {
    Choices::new("node", nodes.iter().map(|node| (node.index, node.name)))
}
