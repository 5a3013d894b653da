//! The boxes of pairs and of placements.

use glam::{DVec3, Vec3, Vec3A};
use raykiln_cache_format::parts::tree::{Bvh, Pair, Vertex};

use crate::build::Bounds;
use crate::dvec3::{inverse_rows, sizes_times};
use crate::source::Pose;
use crate::vec3::two_to;

/// A larger one counts as infinite, as in a bake.
pub(super) const MAX_COORDINATE: f32 = 1e34;
/// Rays see a GAS through a rounded transform. These parts of its translation and of its reach cover that.
const TRANSLATION_SLACK: f64 = two_to(-21) as f64;
const PLACEMENT_SLACK: f64 = two_to(-17) as f64;

/// Also false where a corner is a NaN.
#[inline]
fn has_area(a: DVec3, b: DVec3, c: DVec3) -> bool {
    (b - a).cross(c - a).abs().element_sum() > 0.0
}

/// A pair of these vertices as it is traced, and its box. Where a triangle has no area, it lists one corner twice.
#[inline]
pub fn folded(pair: Pair, vertices: &[Vertex]) -> (Pair, Bounds) {
    let position = |index: u32| Vec3A::from(vertices[index as usize].position);
    let [a, b, c, d] = pair;
    let wide = |index| position(index).as_dvec3();
    let pair = match [has_area(wide(a), wide(b), wide(c)), has_area(wide(d), wide(c), wide(b))] {
        [true, true] => pair,
        [true, false] => [a, b, c, c],
        [false, true] => [b, b, c, d],
        [false, false] => return ([b; 4], Bounds::EMPTY),
    };
    let bounds = Bounds::around(pair.into_iter().map(position));
    (pair, bounds.padded(bounds))
}

/// In the scene, of the placement with this index, whose GAS has the box `own`.
pub(super) fn placed(bvh: &Bvh, index: usize, own: Bounds) -> Bounds {
    if own == Bounds::EMPTY {
        return own;
    }
    let (placement, wide) = (&bvh.placements[index], |vector: [f32; 3]| Vec3::from(vector).as_dvec3());
    let remainder = bvh.remainders.get(index).copied().unwrap_or_default();
    let pose = Pose {
        rows: inverse_rows(placement.to_object.map(wide)),
        translation: wide(placement.translation) + wide(remainder.translation),
    };
    let Bounds { low, high } = Bounds::<DVec3>::from(own);
    let (offset, half) = (pose.vector((low + high) * 0.5), sizes_times(pose.rows, (high - low) * 0.5));
    let slack = (offset.abs() + half).max_element() * PLACEMENT_SLACK;
    let (centre, half) =
        (offset + pose.translation, half + pose.translation.abs() * TRANSLATION_SLACK + slack);
    let all = Bounds { low: Vec3A::splat(-MAX_COORDINATE), high: Vec3A::splat(MAX_COORDINATE) };
    Bounds { low: (centre - half).as_vec3a(), high: (centre + half).as_vec3a() }.clamped_to(all)
}
