//! A GAS and its pairs, as one placement has them.

use raykiln_cache_format::parts::tree::{Bvh, Pair, Placement, Vertex, pair_triangle};

use super::probe::Instructions;
use crate::vec3::{Vec3, add, cross, dot, normalized, rescaled, scale, sub};
use crate::{Detail, Ray};

pub struct PlacedGas<'a> {
    index: usize,
    pub placement: &'a Placement,
    remainder: Vec3,
    pub pairs: &'a [Pair],
    vertices: &'a [Vertex],
}

pub struct PlacedPair<'a> {
    pub corners: [&'a Vertex; 4],
    pub has_second: bool,
    pub instance: u32,
    pub placement: usize,
    /// Among all of the BVH's pairs.
    pub index: usize,
}

impl<'a> PlacedGas<'a> {
    #[inline(always)]
    pub fn new(bvh: &Bvh<'a>, index: usize) -> Self {
        let placement = &bvh.placements[index];
        let pairs = &bvh.pairs[placement.first_pair as usize..];
        PlacedGas {
            index,
            placement,
            remainder: remainder_of(bvh, index),
            pairs,
            vertices: &bvh.vertices[placement.first_vertex as usize..],
        }
    }

    /// The ray in the GAS's space.
    #[inline(always)]
    pub fn probe<I: Instructions>(&self, ray: &Ray, detail: &Detail, instructions: I) -> I::Probe {
        let Placement { to_object, translation, .. } = self.placement;
        let offset = add(sub(ray.origin, *translation), sub(detail.origin, self.remainder));
        instructions.probe(transform(to_object, offset), transform(to_object, ray.direction))
    }

    #[inline(always)]
    pub fn pair(&self, leaf: usize) -> PlacedPair<'a> {
        let ([a, b, c, d], vertices) = (self.pairs[leaf], self.vertices);
        let corners =
            [&vertices[a as usize], &vertices[b as usize], &vertices[c as usize], &vertices[d as usize]];
        PlacedPair {
            corners,
            has_second: c != d,
            instance: self.placement.instance.wrapping_add(corners[0].member),
            placement: self.index,
            index: self.placement.first_pair as usize + leaf,
        }
    }
}

/// One triangle of a pair.
pub struct PlacedTriangle<'a> {
    pub placement: &'a Placement,
    pub remainder: Vec3,
    /// In the GAS, as the pair lists them.
    pub corners: [Vec3; 3],
}

impl<'a> PlacedTriangle<'a> {
    #[inline(always)]
    pub fn new(bvh: &Bvh<'a>, index: usize, pair: usize, side: usize) -> Self {
        let placement = &bvh.placements[index];
        let position = |own: u32| bvh.vertices[(placement.first_vertex + own) as usize].position;
        let corners = pair_triangle(bvh.pairs[pair], side).map(position);
        PlacedTriangle { placement, remainder: remainder_of(bvh, index), corners }
    }

    /// The unit normal of its front in the scene.
    ///
    /// The inverse transpose keeps a mirrored instance right side out, as glTF asks.
    #[inline(always)]
    pub fn scene_normal(&self) -> Vec3 {
        let ([a, b, c], rows) = (self.corners, self.placement.to_object);
        let n = rescaled(cross(rescaled(sub(b, a)), rescaled(sub(c, a))));
        normalized(add(add(scale(rows[0], n[0]), scale(rows[1], n[1])), scale(rows[2], n[2])))
    }
}

#[inline(always)]
fn remainder_of(bvh: &Bvh, placement: usize) -> Vec3 {
    bvh.remainders.get(placement).map_or([0.0; 3], |remainder| remainder.translation)
}

#[inline(always)]
fn transform(rows: &[Vec3; 3], v: Vec3) -> Vec3 {
    [dot(rows[0], v), dot(rows[1], v), dot(rows[2], v)]
}
