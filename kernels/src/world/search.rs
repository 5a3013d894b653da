//! The bodies that a ray may meet, roughly nearest first. The twin of `cuda/world/search.cuh`.
//!
//! It measures along the ray by reach, as a walk does. Each box is widened by a part of its distance, which covers what
//! the walk within may make of the ray. So neither the tree nor the order of visits can change a hit.

use glam::{Mat4, Vec3A, Vec4, Vec4Swizzles};

use super::records::{Fork, LEAF, OWN_TIER, World};
use crate::Ray;
use crate::vec3::two_to;

const BOX_SLACK: f32 = two_to(-18);
/// Stands in for an infinite one, as in a walk.
const MAX_SLOPE: f32 = two_to(80);

#[derive(Default)]
pub struct Search {
    environment: usize,
    origin: Vec3A,
    slope: Vec3A,
    speed: f32,
    start: f32,
    /// Links, each with the reach at which the ray enters it.
    stack: Vec<(u32, f32)>,
}

impl Search {
    /// For no bodies, where the ray is invalid.
    #[inline]
    pub fn start(&mut self, world: &World, environment: usize, ray: &Ray) {
        self.stack.clear();
        self.environment = environment;
        if !ray.is_valid() {
            return;
        }
        let direction = Vec3A::from(ray.direction);
        (self.origin, self.speed) = (ray.origin.into(), direction.abs().max_element());
        self.slope = (self.speed / direction.abs()).min(Vec3A::splat(MAX_SLOPE)).copysign(direction);
        self.start = ray.tmin * self.speed;
        // The shared bodies come first, so that on a GPU all rays walk them in step.
        for (tier, bit) in world.tiers.iter().zip([0, OWN_TIER]).rev() {
            self.stack
                .extend(tier.seats.len().checked_sub(1).map(|root| (bit | root as u32, f32::NEG_INFINITY)));
        }
    }

    /// The seat of the next.
    #[inline]
    pub fn next(&mut self, world: &World, tmax: f32) -> Option<u32> {
        let end = tmax * self.speed;
        loop {
            let mut stop = Some(self.stack.pop()?).filter(|&(_, entry)| entry <= end);
            while let Some((link, _)) = stop {
                if link & LEAF != 0 {
                    return Some(link ^ LEAF);
                }
                stop = self.fork(world.fork_at(link, self.environment), end);
            }
        }
    }

    /// Gives the nearer side that the ray meets, and sets the other aside.
    #[inline(always)]
    fn fork(&mut self, fork @ Fork([a, b]): &Fork, end: f32) -> Option<(u32, f32)> {
        let entries = self.entries(fork, end);
        let (a, b) = ((a.link, entries.x), (b.link, entries.z));
        let (nearer, further) = std::hint::select_unpredictable(b.1 < a.1, (b, a), (a, b));
        if further.1 < f32::INFINITY {
            self.stack.push(further);
        }
        (nearer.1 < f32::INFINITY).then_some(nearer)
    }

    /// In `x` and `z`, the reach at which the ray enters each side before `end`, or infinity.
    #[inline(always)]
    fn entries(&self, fork: &Fork, end: f32) -> Vec4 {
        // For each axis, the first side's low and high plane, and then the second's.
        let Mat4 { x_axis, y_axis, z_axis, .. } = bytemuck::cast::<_, Mat4>(*fork).transpose();
        let (x, y, z) = (x_axis - self.origin.x, y_axis - self.origin.y, z_axis - self.origin.z);
        let distance = x.abs().max(y.abs()).max(z.abs());
        let pad = distance.max(distance.yxwz()) * (Vec4::new(-1.0, 1.0, -1.0, 1.0) * BOX_SLACK);
        let (x, y, z) = ((x + pad) * self.slope.x, (y + pad) * self.slope.y, (z + pad) * self.slope.z);
        let entry = x.min(x.yxwz()).max(y.min(y.yxwz())).max(z.min(z.yxwz()).max(Vec4::splat(self.start)));
        let exit = x.max(x.yxwz()).min(y.max(y.yxwz())).min(z.max(z.yxwz()).min(Vec4::splat(end)));
        Vec4::select(entry.cmple(exit) & x_axis.cmple(x_axis.yxwz()), entry, Vec4::INFINITY)
    }
}
