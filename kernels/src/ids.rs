//! From a hit back to its source's node, mesh, primitive and material. The twin of `cuda/ids.cuh`.

use bytemuck::{Pod, Zeroable};
use raykiln_cache_format::Records;
use raykiln_cache_format::parts::SceneView;
use raykiln_cache_format::parts::scene::{Instance, NONE, Primitive, Run};

/// What an instance has of its source.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct InstanceIds {
    node: u32,
    mesh: u32,
    /// Its mesh's.
    pub primitives: Run,
}

/// Where a hit lies in the source. What that lacks is [`NONE`].
#[derive(Clone, Copy)]
pub(crate) struct SourceIds {
    pub node: u32,
    pub mesh: u32,
    pub primitive: u32,
    pub material: u32,
    pub primitive_triangle: u32,
}

impl SourceIds {
    pub const NONE: SourceIds =
        SourceIds { node: NONE, mesh: NONE, primitive: NONE, material: NONE, primitive_triangle: NONE };
}

/// A scene's ids, in two flat tables.
pub struct Ids {
    /// For each instance.
    pub instances: Vec<InstanceIds>,
    /// Those of one mesh after another.
    pub primitives: Records<Primitive>,
}

/// The same on a GPU.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct DeviceIds {
    /// The address of [`Ids::instances`].
    pub instances: u64,
    /// The address of [`Ids::primitives`].
    pub primitives: u64,
    /// Zero where there are no tables.
    pub instance_count: u32,
    /// Zero.
    pub unused: u32,
}

impl Ids {
    /// Gathers them.
    pub fn of(view: &SceneView) -> Ids {
        let ids = |instance: &Instance| {
            let mesh = &view.meshes[instance.mesh as usize];
            InstanceIds {
                node: instance.gltf_node,
                mesh: mesh.gltf_mesh,
                primitives: view.primitives_of(mesh),
            }
        };
        Ids { instances: view.instances.iter().map(ids).collect(), primitives: view.primitives.clone() }
    }

    /// The index of the primitive that holds one of an instance's triangles. The instance must have primitives.
    #[inline]
    pub(crate) fn primitive_at(&self, instance: u32, triangle: u32) -> usize {
        let own = self.instances[instance as usize].primitives.range();
        let begun = self.primitives[own.clone()].partition_point(|run| run.first_triangle <= triangle);
        own.start + begun.saturating_sub(1)
    }

    pub(crate) fn of_hit(&self, instance: u32, triangle: u32) -> SourceIds {
        let Some(&InstanceIds { node, mesh, primitives }) = self.instances.get(instance as usize) else {
            return SourceIds::NONE;
        };
        if primitives.count == 0 {
            return SourceIds { node, mesh, ..SourceIds::NONE };
        }
        let Primitive { first_triangle, gltf_primitive: primitive, material, .. } =
            self.primitives[self.primitive_at(instance, triangle)];
        SourceIds {
            node,
            mesh,
            primitive,
            material,
            primitive_triangle: triangle.wrapping_sub(first_triangle),
        }
    }
}
