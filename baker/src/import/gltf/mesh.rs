//! One mesh in one pose: its primitives, joined.

use glam::{DAffine3, DVec3};

use super::pose::Pose;
use super::primitive::{Geometry, PrimitivePlan};
use super::reader::Reader;
use crate::import::fault::{At, Result};
use crate::import::limits::{self, MAX_ELEMENTS};
use crate::import::parallel::in_parallel;
use crate::import::warnings::Warnings;
use crate::scene::{Mesh, Primitive};

/// A mesh, paid for and ready to decode.
pub struct MeshPlan<'a> {
    index: usize,
    pose: Pose<'a>,
    /// With their indices in the mesh.
    primitives: Vec<(usize, PrimitivePlan<'a>)>,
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

    /// A skinned mesh comes with the transform that places it, in place of its node's.
    pub fn decode(&self, reader: &Reader) -> Result<(Mesh, Option<DAffine3>)> {
        let narrow = |position: DVec3| position.as_vec3().to_array();
        let Some(skin) = &self.pose.skin else {
            return Ok((self.join(reader, self.parts(reader, narrow)?)?, None));
        };
        let parts = self.parts(reader, |position| position)?;
        let corners = parts
            .iter()
            .flat_map(|part| part.triangles.as_flattened().iter().map(|&at| part.vertices[at as usize]));
        let placement = skin.placement(corners);
        let inverse = placement.inverse();
        let parts = parts.into_iter().map(|Geometry { vertices, triangles }| Geometry {
            vertices: vertices.into_iter().map(|vertex| narrow(inverse.transform_point3(vertex))).collect(),
            triangles,
        });
        Ok((self.join(reader, parts.collect())?, Some(placement)))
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

    fn join(&self, reader: &Reader, parts: Vec<Geometry<[f32; 3]>>) -> Result<Mesh> {
        let index = self.index;
        let vertex_count = parts.iter().map(|part| part.vertices.len()).sum();
        let triangle_count = parts.iter().map(|part| part.triangles.len()).sum();
        limits::check(vertex_count, MAX_ELEMENTS, "vertices")
            .and(limits::check(triangle_count, MAX_ELEMENTS, "triangles"))
            .at(format_args!("meshes[{index}]"))?;

        let name = reader.document.meshes[index].name.as_deref().unwrap_or_default().to_owned();
        let mut mesh = Mesh { name, source_mesh: Some(index as u32), ..Mesh::default() };
        for ((number, plan), Geometry { vertices, triangles }) in self.primitives.iter().zip(parts) {
            if triangles.is_empty() {
                continue;
            }
            let material = plan.primitive.material.map(|material| material.0 as u32);
            mesh.primitives.push(Primitive::new(mesh.triangles.len() as u32, *number as u32, material));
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
        Ok(mesh)
    }
}
