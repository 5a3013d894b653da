//! From a primitive's indices to its triangles and the vertices that they use.

use std::mem;

use gltf::json::mesh::Mode;
use gltf::json::validation::Checked;

use super::document::Primitive;
use crate::import::fault::{Result, refuse};

/// The modes that make triangles.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Topology {
    List,
    Strip,
    Fan,
}

impl Topology {
    pub fn of(primitive: &Primitive) -> Option<Topology> {
        match primitive.mode {
            Checked::Valid(Mode::Triangles) => Some(Topology::List),
            Checked::Valid(Mode::TriangleStrip) => Some(Topology::Strip),
            Checked::Valid(Mode::TriangleFan) => Some(Topology::Fan),
            _ => None,
        }
    }

    pub fn triangle_count(self, indices: usize) -> usize {
        match self {
            Topology::List => indices / 3,
            Topology::Strip | Topology::Fan => indices.saturating_sub(2),
        }
    }

    /// The corners are in the order of the glTF specification's "Topology types", which barycentrics follow.
    pub fn triangles(self, mut indices: Vec<u32>) -> Vec<[u32; 3]> {
        let numbers = 0..self.triangle_count(indices.len());
        match self {
            Topology::List => {
                indices.truncate(3 * numbers.len());
                bytemuck::cast_vec(indices.into_boxed_slice().into_vec())
            }
            Topology::Strip => {
                numbers.map(|i| [indices[i], indices[i + 1 + i % 2], indices[i + 2 - i % 2]]).collect()
            }
            Topology::Fan => numbers.map(|i| [indices[i + 1], indices[i + 2], indices[0]]).collect(),
        }
    }
}

/// The vertices to decode: never more than three a triangle. Some exporters give thousands of primitives
/// one accessor of all the scene's vertices.
///
/// It finds them among `count`, and renumbers `triangles` to count through them.
pub fn used_vertices(
    triangles: &mut [[u32; 3]],
    count: usize,
) -> Result<impl Iterator<Item = usize> + Clone + use<>> {
    let corners = triangles.as_flattened_mut();
    let (run, scattered) = match corners.iter().copied().min().zip(corners.iter().copied().max()) {
        None => (0..0, Vec::new()),
        Some((_, last)) if last as usize >= count => {
            refuse!(Invalid, "index {last} is out of range: POSITION has {count} vertices")
        }
        Some((first, last)) if ((last - first) as usize) < corners.len() => {
            corners.iter_mut().for_each(|corner| *corner -= first);
            (first..last + 1, Vec::new())
        }
        Some(_) => (0..0, corners.iter_mut().zip(0..).map(|(at, number)| mem::replace(at, number)).collect()),
    };
    Ok(run.chain(scattered).map(|vertex| vertex as usize))
}
