//! A triangle's nearest point, in `f64`. The twin of `cuda/points/closest.cuh`.

use glam::DVec3;
use raykiln_cache_format::parts::tree::Bvh;

use crate::cpu::collectors::Found;
use crate::vec3::two_to;

/// Squares of distances that differ only in so many of their last bits are equal. Rounding then breaks no tie at an edge or a vertex.
const IGNORED_BITS: u32 = 20;
/// A square that is this part of those of the corners' distances is only their rounding.
const NOTHING: f64 = two_to(-90) as f64;

/// The nearest point so far.
#[derive(Clone, Copy)]
pub struct Closest {
    /// Its `t` is the distance.
    pub found: Found,
    /// From the point that was asked about.
    pub way: DVec3,
    pub body: u32,
    pub seat: u32,
    rank: u64,
}

impl Closest {
    /// Nothing, within this distance.
    pub fn within(reach: f32) -> Closest {
        let mut found = Found::NONE;
        found.crossing.t = reach;
        Closest { found, way: DVec3::ZERO, body: 0, seat: 0, rank: u64::MAX }
    }

    /// Nothing whose distance has a greater square can replace it.
    #[inline(always)]
    pub fn bound(&self) -> f32 {
        self.found.crossing.t * self.found.crossing.t * (1.0 + two_to(-20)) + two_to(-120)
    }

    /// Takes the triangle that `found` names, with these ways to its corners, if that is nearer.
    #[inline(always)]
    pub fn offer(&mut self, (bvh, body, seat): (&Bvh, u32, u32), mut found: Found, [a, b, c]: [DVec3; 3]) {
        let (way, [second, third]) = nearest_of([a, b, c]);
        let square = way.dot(way);
        let square = if square < NOTHING * (a.dot(a) + b.dot(b) + c.dot(c)) { 0.0 } else { square };
        let rank = square.to_bits() >> IGNORED_BITS;
        if rank > self.rank {
            return;
        }
        (found.crossing.t, found.crossing.second_weight, found.crossing.third_weight) =
            (square.sqrt() as f32, second as f32, third as f32);
        let ids = |found: &Found| (found.instance, bvh.tags.as_flattened()[found.leaf as usize]);
        let is_better = match () {
            _ if !self.found.is_hit() => found.crossing.t <= self.found.crossing.t,
            _ if rank < self.rank => true,
            _ if body != self.body => body < self.body,
            _ => ids(&found) < ids(&self.found),
        };
        if is_better {
            *self = Closest { found, way, body, seat, rank };
        }
    }
}

/// The point of a triangle that is nearest to zero, and the weights of its second and third corner there.
#[inline(always)]
fn nearest_of([a, b, c]: [DVec3; 3]) -> (DVec3, [f64; 2]) {
    let (second, third) = (b - a, c - a);
    let normal = second.cross(third);
    let (size, u, v) = (normal.dot(normal), third.cross(a).dot(normal), a.cross(second).dot(normal));
    if u >= 0.0 && v >= 0.0 && u + v < size {
        let (u, v) = (u / size, v / size);
        return (a + second * u + third * v, [u, v]);
    }
    let on_edge = |from: DVec3, along: DVec3| {
        #[expect(clippy::manual_clamp, reason = "that would keep a NaN")]
        let share = (-from.dot(along) / along.dot(along)).max(0.0).min(1.0);
        (from + along * share, share)
    };
    let [(p, s), (q, t), (r, w)] = [on_edge(a, second), on_edge(a, third), on_edge(b, c - b)];
    let nearer = if q.dot(q) < p.dot(p) { (q, [0.0, t]) } else { (p, [s, 0.0]) };
    if r.dot(r) < nearer.0.dot(nearer.0) { (r, [1.0 - w, w]) } else { nearer }
}
