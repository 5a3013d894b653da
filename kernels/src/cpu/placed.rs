//! A GAS and its pairs, as one placement has them.

use raykiln_cache_format::parts::tree::{Bvh, Pair, Placement, Vertex, pair_triangle};

use super::probe::Instructions;
use crate::sieve::{Face, SIFT_GAS, SKIP_GAS, Sieve};
use crate::vec3::{Vec3, add, cross, dot, normalized, rescaled, scale, sub};
use crate::{Detail, Ray};

#[derive(Clone, Copy)]
pub struct PlacedGas<'a> {
    pub index: usize,
    pub placement: &'a Placement,
    pub remainder: Vec3,
    /// `None` where it keeps all of this GAS.
    pub sieve: Option<&'a Sieve>,
    pub pairs: &'a [Pair],
    pub vertices: &'a [Vertex],
}

pub struct PlacedPair<'a> {
    pub corners: [&'a Vertex; 4],
    pub has_second: bool,
    pub sieve: Option<&'a Sieve>,
    /// It [stands for](Bvh::instance) its instance.
    pub member: u32,
    pub placement: usize,
    /// Among all of the BVH's pairs.
    pub index: usize,
}

impl<'a> PlacedGas<'a> {
    /// `None` where the sieve keeps nothing of it.
    #[inline(always)]
    pub fn new(bvh: &Bvh<'a>, sieve: Option<&'a Sieve>, index: usize) -> Option<Self> {
        let placement = &bvh.placements[index];
        let rule = sieve.map_or(0, |sieve| sieve.rule_of(bvh.instance(placement.instance)));
        (rule & SKIP_GAS == 0).then_some(PlacedGas {
            index,
            placement,
            remainder: remainder_of(bvh, index),
            sieve: sieve.filter(|_| rule & SIFT_GAS != 0),
            pairs: &bvh.pairs[placement.first_pair as usize..],
            vertices: &bvh.vertices[placement.first_vertex as usize..],
        })
    }

    /// The ray in the GAS's space.
    #[inline(always)]
    pub fn probe<I: Instructions>(&self, ray: &Ray, detail: &Detail, instructions: I) -> I::Probe {
        let (origin, direction) = to_object(self.placement, self.remainder, ray, detail);
        instructions.probe(origin, direction)
    }

    /// Starts loading a pair's vertices.
    #[inline(always)]
    pub fn prefetch_corners(&self, leaf: usize, instructions: impl Instructions) {
        self.pairs[leaf]
            .into_iter()
            .for_each(|own| instructions.prefetch(self.vertices.as_ptr().wrapping_add(own as usize)));
    }

    #[inline(always)]
    pub fn pair(&self, leaf: usize) -> PlacedPair<'a> {
        let ([a, b, c, d], vertices) = (self.pairs[leaf], self.vertices);
        let corners =
            [&vertices[a as usize], &vertices[b as usize], &vertices[c as usize], &vertices[d as usize]];
        PlacedPair {
            corners,
            has_second: c != d,
            sieve: self.sieve,
            member: self.placement.instance.wrapping_add(corners[0].member),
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
        let [a, b, c] = self.corners;
        normalized(self.normal_to_scene(rescaled(cross(rescaled(sub(b, a)), rescaled(sub(c, a))))))
    }

    #[inline(always)]
    pub fn normal_to_scene(&self, [x, y, z]: Vec3) -> Vec3 {
        let rows = self.placement.to_object;
        add(add(scale(rows[0], x), scale(rows[1], y)), scale(rows[2], z))
    }

    /// The face that a ray in this direction of the scene meets.
    pub fn face_towards(&self, direction: Vec3) -> Face {
        Face::front_if(dot(self.scene_normal(), direction) < 0.0)
    }
}

/// The origin and direction of a ray in a GAS's space.
#[inline(always)]
pub fn to_object(placement: &Placement, remainder: Vec3, ray: &Ray, detail: &Detail) -> (Vec3, Vec3) {
    let offset = add(sub(ray.origin, placement.translation), sub(detail.origin, remainder));
    (transform(&placement.to_object, offset), transform(&placement.to_object, ray.direction))
}

#[inline(always)]
fn remainder_of(bvh: &Bvh, placement: usize) -> Vec3 {
    bvh.remainders.get(placement).map_or([0.0; 3], |remainder| remainder.translation)
}

#[inline(always)]
fn transform(rows: &[Vec3; 3], v: Vec3) -> Vec3 {
    [dot(rows[0], v), dot(rows[1], v), dot(rows[2], v)]
}
