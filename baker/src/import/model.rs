//! What an OBJ, a PLY or an STL file holds: named meshes, each where it lies.

use glam::DAffine3;

use super::selection::Listed;
use crate::scene::{Instance, Mesh, Node, Scene};

pub struct Model {
    pub nodes: Vec<Listed>,
    /// Each with its node, in the order of those. One that is hidden is `None`.
    pub meshes: Vec<(usize, Option<Mesh>)>,
}

/// For each node, or empty where none is.
#[derive(Default)]
pub struct Hidden(pub Vec<bool>);

impl Hidden {
    pub fn has(&self, node: usize) -> bool {
        self.0.get(node) == Some(&true)
    }
}

impl Model {
    pub fn into_scene(self) -> Scene {
        let mut scene = Scene::default();
        for (number, (node, mesh)) in (0..).zip(self.meshes) {
            let Some(mesh) = mesh else { continue };
            let (index, source_node) = (scene.meshes.len() as u32, Some(node as u32));
            scene.instances.push(Instance { mesh: index, transform: DAffine3::IDENTITY, source_node });
            scene.meshes.push(Mesh {
                name: self.nodes[node].name.clone(),
                source_mesh: Some(number),
                ..mesh
            });
        }
        for Listed { node, parent, name } in self.nodes {
            scene.nodes.push(Node::new(node as u32, parent.map(|parent| parent as u32)));
            scene.node_names.extend((!name.is_empty()).then_some((node as u32, name)));
        }
        scene
    }
}
