//! What a bake needs to know of a mesh to arrange it, and to find its tree in a cache.

use bytemuck::{Pod, Zeroable, cast_slice};
use glam::{DAffine3, DVec3, Vec3, Vec3A};
use raykiln_cache_format::Key;
use raykiln_kernels::build::Bounds;
use rayon::prelude::*;

use super::{Mesh, is_finite};

/// A stray mesh of this few triangles, whose edges are this part of their coordinates, is as precise anywhere.
const FEW_TRIANGLES: usize = 64;
const COARSE_EDGE: f32 = 1.0 / 4096.0;
/// How many a thread takes at a time.
const RUN: usize = 1 << 16;

#[repr(C)]
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
pub struct Outline {
    /// Of its vertices and triangles.
    pub content: Key,
    /// Of its [shading](super::Shading::key).
    pub shading: Key,
    /// The least hash of any vertex (Broder 1997), which an edit of some of them seldom changes.
    pub likeness: u64,
    /// Around its finite triangles.
    corners: [[f32; 3]; 2],
    /// Roughly where it lies; zero where that does not matter to its precision.
    pub landmark: [f32; 3],
    pub vertices: u32,
    pub triangles: u32,
    pub non_finite_triangles: u32,
}

impl Outline {
    /// Its indices must be within its vertices.
    pub fn of(mesh @ Mesh { vertices, triangles, .. }: &Mesh) -> Outline {
        let (bounds, non_finite_triangles) = finite_triangles(mesh);
        let is_coarse = triangles.len() <= FEW_TRIANGLES
            && triangles
                .iter()
                .all(|triangle| is_coarse(triangle.map(|index| vertices[index as usize].into())));
        let least_hash = |run: &[[f32; 3]]| run.iter().map(hash_of).min();
        Outline {
            content: Key::builder("raykiln geometry")
                .input(cast_slice(vertices))
                .input(cast_slice(triangles))
                .finish(),
            shading: mesh.shading.key(triangles),
            likeness: scrambled(vertices.par_chunks(RUN).filter_map(least_hash).min().unwrap_or(0)),
            corners: [bounds.low.into(), bounds.high.into()],
            landmark: vertices.first().copied().filter(|_| !is_coarse).unwrap_or_default(),
            vertices: vertices.len() as u32,
            triangles: triangles.len() as u32,
            non_finite_triangles,
        }
    }

    /// That of a copy with a transform applied to its vertices. Its bounds may be loose.
    pub fn transformed(&self, transform: &DAffine3) -> Outline {
        let content = Key::builder("raykiln copy of a geometry").input(self.content.as_bytes());
        let corners = |bounds: Bounds<DVec3>| [bounds.low, bounds.high].map(|corner| corner.as_vec3().into());
        Outline {
            content: content.input(cast_slice(&transform.to_cols_array())).finish(),
            corners: self.bounds().map_or(self.corners, |bounds| corners(bounds.transformed(transform))),
            landmark: transform.transform_point3(Vec3::from(self.landmark).as_dvec3()).as_vec3().into(),
            ..*self
        }
    }

    /// `None` where it has no finite triangle.
    pub fn bounds(&self) -> Option<Bounds<DVec3>> {
        let [low, high] = self.corners.map(|corner| Vec3::from(corner).as_dvec3());
        (low.is_finite() && high.is_finite() && low.cmple(high).all()).then_some(Bounds { low, high })
    }
}

/// The box around them, and how many others there are.
fn finite_triangles(mesh: &Mesh) -> (Bounds, u32) {
    let of_run = |triangles: &[[u32; 3]]| {
        let (mut bounds, mut others) = (Bounds::EMPTY, 0);
        for indices in triangles {
            let corners = indices.map(|index| mesh.vertices[index as usize]);
            match corners.into_iter().all(is_finite) {
                true => bounds = bounds.union(Bounds::around(corners.map(Vec3A::from))),
                false => others += 1,
            }
        }
        (bounds, others)
    };
    mesh.triangles.par_chunks(RUN).map(of_run).reduce(Default::default, |a, b| (a.0.union(b.0), a.1 + b.1))
}

/// Whether a triangle is so large for where it lies that a pivot would do nothing for it.
fn is_coarse([a, b, c]: [Vec3; 3]) -> bool {
    let shortest = [a - b, b - c, c - a].map(|edge| edge.abs().max_element());
    Vec3::from(shortest).min_element() >= COARSE_EDGE * a.abs().max_element()
}

fn hash_of(vertex: &[f32; 3]) -> u64 {
    let [x, y, z] = vertex.map(|coordinate| u64::from(coordinate.to_bits()));
    scrambled(scrambled(x << 32 | y) ^ z)
}

/// It is the same on every machine and in every release, as a library's hasher need not be.
fn scrambled(word: u64) -> u64 {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    (word ^ word >> 32).wrapping_add(1).wrapping_mul(GOLDEN_RATIO)
}
