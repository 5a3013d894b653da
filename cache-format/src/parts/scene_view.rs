//! The one way to read how a scene's meshes, instances and primitives hang together.

use std::ops::Range;

use super::scene::{self, Camera, Gas, Geometry, Instance, Mesh, NONE, NodeName, Primitive, Run, Substitute};
use crate::{Error, Part, Records};

/// The tables of a scene part. Each index of one into another has been checked.
#[allow(missing_docs, reason = "each is the section of its name")]
#[non_exhaustive]
pub struct SceneView {
    pub part: Part,
    pub gases: Records<Gas>,
    pub geometries: Records<Geometry>,
    pub meshes: Records<Mesh>,
    pub instances: Records<Instance>,
    pub substitutes: Records<Substitute>,
    pub primitives: Records<Primitive>,
    pub cameras: Records<Camera>,
    pub frames: Records<[f64; 3]>,
    pub warnings: Records<Run>,
    node_names: Records<NodeName>,
    text: Records<u8>,
}

impl SceneView {
    /// Verifies the tables, and reads nothing of the BVH.
    pub fn open(part: &Part) -> Result<SceneView, Error> {
        let view = SceneView {
            part: part.clone(),
            gases: part.records(&scene::GASES)?,
            geometries: part.records(&scene::GEOMETRIES)?,
            meshes: part.records(&scene::MESHES)?,
            instances: part.records(&scene::INSTANCES)?,
            substitutes: part.records(&scene::SUBSTITUTES)?,
            primitives: part.records(&scene::PRIMITIVES)?,
            cameras: part.records(&scene::CAMERAS)?,
            frames: part.records(&scene::FRAMES)?,
            warnings: part.records(&scene::WARNINGS)?,
            node_names: part.records(&scene::NODE_NAMES)?,
            text: part.records(&scene::TEXT)?,
        };
        let is_geometry = |index: u32| (index as usize) < view.geometries.len();
        let is_sound = view.geometries.iter().all(|geometry| (geometry.gas as usize) < view.gases.len())
            && view.geometries.is_sorted_by_key(|geometry| geometry.gas)
            && view.meshes.iter().all(|mesh| is_geometry(mesh.geometry))
            && view.instances.iter().all(|instance| (instance.mesh as usize) < view.meshes.len())
            && view.substitutes.iter().all(|it| it.geometry == NONE || is_geometry(it.geometry));
        if is_sound { Ok(view) } else { Err(part.malformed("its instances do not fit its meshes")) }
    }

    /// Where the geometries of these GASes are.
    pub fn geometries_in(&self, gases: Run) -> Range<usize> {
        let first_of = |gas| self.geometries.partition_point(|geometry| (geometry.gas as usize) < gas);
        first_of(gases.range().start)..first_of(gases.range().end)
    }

    /// Where a mesh's primitives are. The section is optional, so there may be none.
    pub fn primitives_of(&self, mesh: &Mesh) -> Run {
        Some(mesh.primitives).filter(|run| run.range().end <= self.primitives.len()).unwrap_or_default()
    }

    /// The primitive that holds one of a mesh's triangles. The twin of the search in `cuda/raykiln/surfaces.cuh`.
    pub fn primitive_at(&self, mesh: &Mesh, triangle: u32) -> Option<&Primitive> {
        let own = &self.primitives[self.primitives_of(mesh).range()];
        own[..own.partition_point(|primitive| primitive.first_triangle <= triangle)].last()
    }

    /// -1 where an instance mirrors, else 1. For a flat one rounding decides that, so the bake's decision holds.
    pub fn handedness(&self, instance: u32) -> f64 {
        if let Ok(index) = self.substitutes.binary_search_by_key(&instance, |it| it.instance) {
            return self.substitutes[index].x_sign.into();
        }
        let [a, b, c] = self.instances[instance as usize].linear.map(|row| row.map(f64::from));
        let term = |i: usize| a[i] * (b[(i + 1) % 3] * c[(i + 2) % 3] - b[(i + 2) % 3] * c[(i + 1) % 3]);
        (term(0) + term(1) + term(2)).signum()
    }

    /// The name of a glTF node, or nothing.
    pub fn node_name(&self, gltf_node: u32) -> &str {
        let named = self.node_names.binary_search_by_key(&gltf_node, |name| name.gltf_node);
        named.map_or("", |index| self.text(self.node_names[index].name))
    }

    /// A name or a warning.
    pub fn text(&self, run: Run) -> &str {
        self.text.get(run.range()).and_then(|bytes| str::from_utf8(bytes).ok()).unwrap_or_default()
    }
}
