//! From hits back to the source: ids, names, transforms and cameras.

use raykiln_cache_format::parts::SceneView;
use raykiln_cache_format::parts::scene::{self, NONE};

use crate::{Camera, GltfIds, Hit, Projection};

/// What a bundle remembers of its source. Names are as the source has them: escape them before printing.
pub struct Catalog(pub(super) SceneView);

/// One placement of a mesh.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct InstanceInfo<'a> {
    /// The mesh, as [`Catalog::mesh`] and [`Bundle::mesh_triangles`](crate::Bundle::mesh_triangles) count them.
    pub mesh: u32,
    /// The rows of the matrix from the mesh's space to the scene's, less the origin.
    pub transform: [[f64; 4]; 3],
    /// The glTF node that places it.
    pub gltf_node: Option<u32>,
    /// That node's name, or empty.
    pub name: &'a str,
}

/// One mesh.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MeshInfo<'a> {
    /// Its name, or empty.
    pub name: &'a str,
    /// How many triangles it has.
    pub triangles: u32,
    /// The glTF mesh that it came from.
    pub gltf_mesh: Option<u32>,
    /// The GAS that holds it. Meshes may share one.
    pub gas: u32,
}

pub(super) fn present(id: u32) -> Option<u32> {
    (id != NONE).then_some(id)
}

impl Catalog {
    pub(crate) fn view(&self) -> &SceneView {
        &self.0
    }

    /// Where a hit lies in the glTF file. `None` for a miss, or where the scene did not come from glTF.
    pub fn gltf_ids(&self, hit: &Hit) -> Option<GltfIds> {
        let instance = self.0.instances.get(hit.instance as usize)?;
        let mesh = self.0.meshes.get(instance.mesh as usize)?;
        let primitive = self.0.primitive_at(mesh, hit.triangle)?;
        Some(GltfIds {
            node: present(instance.gltf_node)?,
            mesh: present(mesh.gltf_mesh)?,
            primitive: primitive.gltf_primitive,
            material: present(primitive.material),
            primitive_triangle: hit.triangle.checked_sub(primitive.first_triangle)?,
        })
    }

    /// The placement that a hit's `instance` names.
    pub fn instance(&self, index: u32) -> Option<InstanceInfo<'_>> {
        let instance = self.0.instances.get(index as usize)?;
        let pivot = self.0.gases.get(self.mesh(instance.mesh)?.gas as usize)?.pivot.map(f64::from);
        let row = |axis: usize| {
            let [x, y, z] = instance.linear[axis].map(f64::from);
            [x, y, z, instance.translation[axis] - (x * pivot[0] + y * pivot[1] + z * pivot[2])]
        };
        Some(InstanceInfo {
            mesh: instance.mesh,
            transform: [0, 1, 2].map(row),
            gltf_node: present(instance.gltf_node),
            name: self.0.node_name(instance.gltf_node),
        })
    }

    /// How many meshes there are.
    pub fn mesh_count(&self) -> u32 {
        self.0.meshes.len() as u32
    }

    /// One of the meshes.
    pub fn mesh(&self, index: u32) -> Option<MeshInfo<'_>> {
        let mesh = self.0.meshes.get(index as usize)?;
        let geometry = self.0.geometries.get(mesh.geometry as usize)?;
        let (name, gltf_mesh) = (self.0.text(mesh.name), present(mesh.gltf_mesh));
        Some(MeshInfo { name, triangles: geometry.triangles, gltf_mesh, gas: geometry.gas })
    }

    /// The cameras that the scene places.
    pub fn cameras(&self) -> Vec<Camera> {
        let camera = |&scene::Camera { eye, forward, up, yfov, half_height, name }| {
            let projection = if yfov == 0.0 {
                Projection::Orthographic { half_height }
            } else {
                Projection::Perspective { yfov }
            };
            Camera::new(self.0.text(name), [eye, forward, up], projection)
        };
        let mut cameras = Vec::from_iter(self.0.cameras.iter().map(camera));
        for (camera, &[near, far, aspect]) in cameras.iter_mut().zip(self.0.frames.iter()) {
            (camera.depths, camera.aspect) = ([near, far], (aspect > 0.0).then_some(aspect));
        }
        cameras
    }

    /// What the bake warned of.
    pub fn warnings(&self) -> Vec<&str> {
        self.0.warnings.iter().map(|&warning| self.0.text(warning)).collect()
    }
}
