//! Recovers the source's triangles from the leaves of the BVH.

use std::sync::Arc;

use rayon::prelude::*;

use super::scene::{self, Gas, Geometry};
use super::scene_view::SceneView;
use super::tree::{Pair, TriangleTag, Vertex, pair_triangle};
use crate::Error;

/// A mesh's triangles. Their corners are exactly the source's, though vertices are numbered anew unless it is deformable.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Triangles {
    /// Positions in the mesh's own space.
    pub vertices: Vec<[f32; 3]>,
    /// For each triangle in the source's order, its corners in the source's order.
    pub indices: Vec<[u32; 3]>,
}

/// What rays can hit of one geometry.
pub struct Traced {
    /// Less their GAS's pivot. One that has no area or no finite place is shrunk to a point on another.
    pub triangles: Triangles,
    /// Its vertices' [`Vertex::member`].
    pub member: u32,
}

/// Stands for a triangle that none of the pairs held.
const MISSING: [u32; 3] = [u32::MAX; 3];

impl SceneView {
    /// The exact triangles of each mesh.
    pub fn mesh_triangles(&self) -> Result<Vec<Arc<Triangles>>, Error> {
        let with_pivot = |(mut triangles, geometry): (Triangles, &Geometry)| {
            for vertex in &mut triangles.vertices {
                let pivoted = vertex.iter_mut().zip(self.gases[geometry.gas as usize].pivot);
                // Adding a zero would turn -0 into 0.
                pivoted.filter(|&(_, pivot)| pivot != 0.0).for_each(|(x, pivot)| *x += pivot);
            }
            Arc::new(triangles)
        };
        let pairs = if self.part.has(&scene::SOURCE_PAIRS) { &scene::SOURCE_PAIRS } else { &scene::PAIRS };
        let all = unpack_gases(
            (self, &self.geometries),
            &self.part.records(pairs)?,
            |gas| Some(gas.pairs.count),
            |found, _| found.is_whole().then_some(found),
        )?;
        let all = Vec::from_iter(all.into_iter().zip(self.geometries.iter()).map(with_pivot));
        Ok(self.meshes.iter().map(|mesh| all[mesh.geometry as usize].clone()).collect())
    }

    /// For each of these geometries, which are all those of some GASes; `None` where no ray can hit it.
    pub fn traced(&self, geometries: &[Geometry]) -> Result<Vec<Option<Traced>>, Error> {
        let nodes = self.part.records(&scene::NODES)?;
        let leaf_count = |gas: &Gas| {
            Some(nodes.get(gas.nodes.range())?.iter().map(|node| node.leaf_mask.count_ones()).sum())
        };
        // A deformable scene folds a triangle that has no area, so it too lists one corner twice.
        let is_traced = |&[a, b, c]: &[u32; 3]| a != b && b != c && c != a;
        unpack_gases(
            (self, geometries),
            &self.part.records(&scene::PAIRS)?,
            leaf_count,
            |mut triangles, vertices| {
                let Some(&[point, ..]) = triangles.indices.iter().find(|corners| is_traced(corners)) else {
                    return Some(None);
                };
                let missing = triangles.indices.iter_mut().filter(|corners| !is_traced(corners));
                missing.for_each(|corners| corners.fill(point));
                triangles.is_whole().then(|| Some(Traced { triangles, member: vertices[0].member }))
            },
        )
    }
}

impl Triangles {
    fn is_whole(&self) -> bool {
        self.indices.as_flattened().iter().all(|&index| (index as usize) < self.vertices.len())
    }
}

/// Unpacks the first `pair_count` pairs of each GAS, and calls `finish` with each geometry's triangles and vertices.
fn unpack_gases<T: Send>(
    (SceneView { part, gases, .. }, geometries): (&SceneView, &[Geometry]),
    pairs: &[Pair],
    pair_count: impl Fn(&Gas) -> Option<u32> + Sync,
    finish: impl Fn(Triangles, &[Vertex]) -> Option<T> + Sync,
) -> Result<Vec<T>, Error> {
    let (tags, vertices) = (part.records(&scene::TAGS)?, part.records(&scene::VERTICES)?);

    // A GAS's geometries follow each other, as their vertices do.
    let of_gas = |members: &[Geometry]| -> Option<Vec<T>> {
        let gas = &gases[members[0].gas as usize];
        let (pairs, tags) = (pairs.get(gas.pairs.range())?, tags.get(gas.pairs.range())?);
        if members.iter().map(|member| u64::from(member.triangles)).sum::<u64>() > 2 * pairs.len() as u64 {
            return None;
        }
        let vertices = vertices.get(gas.vertices.range())?;
        let unpacked = unpack(members, pairs.get(..pair_count(gas)? as usize)?, tags, vertices)?;
        let finish =
            |(triangles, member): (_, &Geometry)| finish(triangles, &vertices[member.vertices.range()]);
        unpacked.into_iter().zip(members).map(finish).collect()
    };
    let by_gas: Option<Vec<_>> = geometries.par_chunk_by(|a, b| a.gas == b.gas).map(of_gas).collect();
    let by_gas = by_gas.ok_or_else(|| part.malformed("its leaves do not add up to its meshes"))?;
    Ok(by_gas.into_iter().flatten().collect())
}

fn unpack(
    members: &[Geometry],
    pairs: &[Pair],
    tags: &[[TriangleTag; 2]],
    vertices: &[Vertex],
) -> Option<Vec<Triangles>> {
    let start = |member: &Geometry| {
        let vertices = vertices.get(member.vertices.range())?.iter().map(|vertex| vertex.position).collect();
        Some(Triangles { vertices, indices: vec![MISSING; member.triangles as usize] })
    };
    let mut unpacked: Vec<Triangles> = members.iter().map(start).collect::<Option<_>>()?;

    for (pair, tags) in pairs.iter().zip(tags) {
        let owner = members.partition_point(|member| member.vertices.range().end <= pair[0] as usize);
        let first_vertex = members.get(owner)?.vertices.first;
        let pair = pair.map(|index| index.wrapping_sub(first_vertex));
        for (side, tag) in tags.iter().enumerate().filter(|&(_, &tag)| tag != TriangleTag::NONE) {
            *unpacked[owner].indices.get_mut(tag.triangle() as usize)? =
                tag.in_source_order(pair_triangle(pair, side));
        }
    }
    Some(unpacked)
}
