//! One mesh in one pose: its primitives, joined.

use bytemuck::cast_slice;
use glam::{DAffine3, DVec3};
use raykiln_cache_format::Key;
use rayon::prelude::*;

use super::pose::{Pose, Skinning};
use super::primitive::{Geometry, PrimitivePlan};
use super::reader::Reader;
use crate::import::digests::Digest;
use crate::import::fault::{At, Result};
use crate::import::fingerprint::REVISION;
use crate::import::limits::{self, MAX_ELEMENTS};
use crate::import::parallel::in_parallel;
use crate::import::warnings::Warnings;
use crate::scene::{Mesh, Outline, Primitive};

/// A mesh, paid for and ready to decode.
pub struct MeshPlan<'a> {
    index: usize,
    pose: Pose<'a>,
    /// With their indices in the mesh.
    primitives: Vec<(usize, PrimitivePlan<'a>)>,
}

/// A mesh, and what only decoding it tells.
pub struct Decoded {
    pub mesh: Mesh,
    skin_start: DVec3,
    /// How many each of its primitives gave.
    triangles: Vec<u32>,
}

impl Decoded {
    pub fn with_digest(self) -> (Mesh, Digest) {
        let Decoded { mesh, skin_start, triangles } = self;
        let digest = Digest { outline: Outline::of(&mesh), skin_start: skin_start.into(), triangles };
        (mesh, digest)
    }
}

impl<'a> MeshPlan<'a> {
    pub fn new(reader: &'a Reader, index: usize, pose: Pose<'a>, warnings: &mut Warnings) -> Result<Self> {
        let mesh = &reader.document.meshes[index];
        reader.budget.spend_on_name(mesh.name.as_deref()).at(format_args!("meshes[{index}]"))?;
        let mut primitives = Vec::new();
        for (number, primitive) in mesh.primitives.iter().enumerate() {
            let place = format_args!("meshes[{index}].primitives[{number}]");
            let plan = PrimitivePlan::new(reader, primitive, &pose, warnings).at(place)?;
            primitives.extend(plan.map(|plan| (number, plan)));
        }
        Ok(MeshPlan { index, pose, primitives })
    }

    /// A hash of the bytes and the pose that it is decoded from. `None` where they are faulty, or too many to hash.
    pub fn stored_key(&self, reader: &Reader) -> Option<Key> {
        let mut key = Key::builder("raykiln stored mesh").input(REVISION.to_le_bytes());
        if let Some(Skinning { joints, node }) = &self.pose.skin {
            let joints = joints.iter().map(|joint| *joint.as_ref().unwrap_or(&DAffine3::NAN));
            let matrices = Vec::from_iter(joints.chain([*node]).flat_map(|matrix| matrix.to_cols_array()));
            key = key.input(reader.hash(cast_slice(&matrices))?.as_bytes());
        }
        let primitives: Option<Vec<Key>> =
            self.primitives.par_iter().map(|(_, plan)| plan.stored_key(reader)).collect();
        Some(key.input(cast_slice(&primitives?)).finish())
    }

    /// The transform that places a skinned mesh, in place of its node's.
    pub fn skin_placement(&self, digest: &Digest) -> Option<DAffine3> {
        Some(self.pose.skin.as_ref()?.placement(digest.skin_start.into()))
    }

    pub fn decode(&self, reader: &Reader) -> Result<Decoded> {
        let narrow = |position: DVec3| position.as_vec3().to_array();
        let Some(skin) = &self.pose.skin else {
            return self.join(reader, self.parts(reader, narrow)?, DVec3::ZERO);
        };
        let parts = self.parts(reader, |position| position)?;
        let corners = parts
            .iter()
            .flat_map(|part| part.triangles.as_flattened().iter().map(|&at| part.vertices[at as usize]));
        let start = Skinning::start(corners);
        let inverse = skin.placement(start).inverse();
        let parts = parts.into_iter().map(|Geometry { vertices, triangles, shading }| Geometry {
            vertices: vertices.into_iter().map(|vertex| narrow(inverse.transform_point3(vertex))).collect(),
            triangles,
            shading,
        });
        self.join(reader, parts.collect(), start)
    }

    /// The mesh without its arrays, where its primitives have so many triangles each.
    pub fn described(&self, reader: &Reader, triangles: &[u32]) -> Mesh {
        let name = reader.document.meshes[self.index].name.as_deref().unwrap_or_default().to_owned();
        let (mut mesh, mut first) =
            (Mesh { name, source_mesh: Some(self.index as u32), ..Mesh::default() }, 0);
        for ((number, plan), count) in self.primitives.iter().zip(triangles).filter(|&(_, &count)| count > 0)
        {
            let material = plan.primitive.material.map(|material| material.0 as u32);
            mesh.primitives.push(Primitive::new(first, *number as u32, material));
            first += count;
        }
        mesh
    }

    fn parts<Vertex: Send>(
        &self,
        reader: &Reader,
        store: impl Fn(DVec3) -> Vertex + Sync,
    ) -> Result<Vec<Geometry<Vertex>>> {
        in_parallel(&self.primitives, |(number, plan)| {
            plan.decode(reader, &self.pose, &store)
                .at(format_args!("meshes[{}].primitives[{number}]", self.index))
        })
    }

    fn join(&self, reader: &Reader, parts: Vec<Geometry<[f32; 3]>>, skin_start: DVec3) -> Result<Decoded> {
        let index = self.index;
        let vertex_count = parts.iter().map(|part| part.vertices.len()).sum();
        let triangle_count = parts.iter().map(|part| part.triangles.len()).sum();
        limits::check(vertex_count, MAX_ELEMENTS, "vertices")
            .and(limits::check(triangle_count, MAX_ELEMENTS, "triangles"))
            .at(format_args!("meshes[{index}]"))?;

        let triangles = Vec::from_iter(parts.iter().map(|part| part.triangles.len() as u32));
        let mut mesh = self.described(reader, &triangles);
        for Geometry { vertices, triangles, shading } in
            parts.into_iter().filter(|part| !part.triangles.is_empty())
        {
            mesh.shading.append(mesh.vertices.len(), (shading, vertices.len()));
            if mesh.triangles.is_empty() {
                // Most meshes have one primitive, which is then never copied.
                (mesh.vertices, mesh.triangles) = (vertices, triangles);
                mesh.vertices.reserve_exact(vertex_count - mesh.vertices.len());
                mesh.triangles.reserve_exact(triangle_count - mesh.triangles.len());
            } else {
                let first_vertex = mesh.vertices.len() as u32;
                mesh.vertices.extend(vertices);
                mesh.triangles
                    .extend(triangles.iter().map(|corners| corners.map(|corner| first_vertex + corner)));
            }
        }
        Ok(Decoded { mesh, skin_start, triangles })
    }
}
