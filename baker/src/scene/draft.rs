//! A scene on its way to being baked, whose meshes are decoded only where their trees must be built.

use std::borrow::Cow;
use std::ops::Range;

use glam::DVec3;
use raykiln_kernels::build::Bounds;
use rayon::prelude::*;

use super::outline::Outline;
use super::{Instance, Node, Primitive, Scene};
use crate::Error;

#[derive(Default)]
pub struct Draft<'a> {
    /// A mesh may lack its vertices, triangles and shading.
    pub scene: Cow<'a, Scene>,
    /// One for each mesh.
    pub outlines: Vec<Outline>,
    /// The meshes of each file that it is merged from.
    pub files: Vec<Range<usize>>,
}

/// How many nodes and meshes the files before one have: what its own ids count on from.
#[derive(Clone, Copy, Default)]
pub struct FirstIds {
    pub node: u32,
    pub mesh: u32,
}

impl<'a> Draft<'a> {
    pub fn of(scene: &'a Scene) -> Result<Draft<'a>, Error> {
        scene.check_meshes()?;
        let outlines = scene.meshes.par_iter().map(Outline::of).collect();
        let (files, mut own) = (Vec::from_iter(Some(0..scene.meshes.len())), Cow::Borrowed(scene));
        // Attributes and polygons are found by way of primitives.
        for (index, mesh) in scene.meshes.iter().enumerate() {
            let needs_one = !mesh.polygons.is_empty() || (scene.keeps_attributes && !mesh.shading.is_empty());
            if mesh.primitives.is_empty() && !mesh.triangles.is_empty() && needs_one {
                own.to_mut().meshes[index].primitives.push(Primitive::new(0, 0, None));
            }
        }
        Ok(Draft { scene: own, outlines, files })
    }

    /// Adds one file's scene.
    pub fn append(&mut self, mut more: Scene, outlines: Vec<Outline>, first: FirstIds) {
        self.files.push(self.outlines.len()..self.outlines.len() + outlines.len());
        self.outlines.extend(outlines);
        let scene = self.scene.to_mut();
        if self.files.len() == 1 {
            return *scene = more;
        }
        let (first_mesh, first_material) = (scene.meshes.len() as u32, scene.materials.len() as u32);
        for mesh in &mut more.meshes {
            mesh.source_mesh = mesh.source_mesh.map(|index| first.mesh + index);
            mesh.primitives
                .iter_mut()
                .flat_map(|run| &mut run.material)
                .for_each(|index| *index += first_material);
        }
        let node = |index: u32| first.node + index;
        scene.meshes.extend(more.meshes);
        scene.instances.extend(more.instances.into_iter().map(|instance| Instance {
            mesh: first_mesh + instance.mesh,
            source_node: instance.source_node.map(node),
            ..instance
        }));
        scene
            .nodes
            .extend(more.nodes.iter().map(|own| Node::new(node(own.source_node), own.parent.map(node))));
        scene.node_names.extend(more.node_names.into_iter().map(|(index, name)| (node(index), name)));
        scene.materials.extend(more.materials);
        scene.cameras.extend(more.cameras);
        scene.lacks_color_maps |= more.lacks_color_maps;
    }

    pub fn is_decoded(&self, mesh: usize) -> bool {
        self.scene.meshes[mesh].triangles.len() == self.outlines[mesh].triangles as usize
    }

    /// The box around an instance's placed box, if its mesh has a finite triangle.
    pub fn bounds_of(&self, instance: &Instance) -> Option<Bounds<DVec3>> {
        Some(self.outlines[instance.mesh as usize].bounds()?.transformed(&self.scene.placement(instance)))
    }

    /// The same for all of them.
    pub fn bounds(&self) -> Option<Bounds<DVec3>> {
        let instances = self.scene.instances.par_iter().with_min_len(1 << 12);
        instances.filter_map(|instance| self.bounds_of(instance)).reduce_with(Bounds::union)
    }
}
