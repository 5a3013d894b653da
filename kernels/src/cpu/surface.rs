//! Where a hit lies, and how far a new ray must start from there. The twin of `cuda/surface.cuh`.
//!
//! The position is a point of the triangle, so it has none of the error that `t` has on a long ray. The offset bounds
//! how far all that is rounded later can move a new ray across the triangle's plane (as in van Antwerpen 2023). Each
//! axis counts only as much as it lies along the normal, so the offset from a level floor does not grow with x or z.

use glam::DVec3;

use super::exact_test::{Meeting, normal_to_scene, size_of_triangle};
use super::placed::PlacedTriangle;
use crate::dvec3::{combined, inverse, max_magnitude, sizes_times, wide};
use crate::vec3::two_to;
use crate::world::Posed;
use crate::{Detail, Ray};

/// Of an `f32`, as a part of it.
const ROUNDING: f64 = two_to(-24) as f64;
/// A walk rounds twice as it takes the translation from the origin, and three times in the matrix. Along the triangle,
/// its projection and the normal by which the side is chosen round about as often.
const WALK_ROUNDINGS: f64 = 6.0;
/// The position and the origin are rounded once each, and this leaves one to spare.
const ORIGIN_ROUNDINGS: f64 = 3.0;
/// Where all else is zero, this lets [`sharpened`](super::exact_test::sharpened) tell the side.
const SIZE_ROUNDINGS: f64 = 0.5;

pub struct Spot {
    pub position: DVec3,
    pub offset: f32,
    /// How far the triangle extends from its placement, along each axis.
    reach: DVec3,
}

impl Spot {
    /// One that no ray leaves.
    pub fn at(position: DVec3) -> Spot {
        Spot { position, ..Spot::NONE }
    }

    /// Of a miss, with the NaN that a GPU has.
    pub const NONE: Spot = Spot {
        position: DVec3::splat(f64::from_bits(0x7fff_ffff_e000_0000)),
        offset: 0.0,
        reach: DVec3::ZERO,
    };
}

/// The new ray's origin `is_rounded` to `f32`, or else keeps twice those bits.
pub fn spot_of(ray: &Ray, detail: &Detail, triangle: &PlacedTriangle, is_rounded: bool) -> Spot {
    let (meeting, rows) = (Meeting::new(ray, detail, triangle), triangle.placement.to_object.map(wide));
    // A placement holds only the inverse of its transform.
    let columns = [rows[1].cross(rows[2]), rows[2].cross(rows[0]), rows[0].cross(rows[1])];
    let scale = 1.0 / rows[0].dot(columns[0]);
    let to_scene = |v: DVec3| (columns[0] * v.x + columns[1] * v.y + columns[2] * v.z) * scale;

    let point = if meeting.is_inside() { meeting.weights } else { meeting.nearest_on_border() };
    let (second, third) = (to_scene(meeting.second), to_scene(meeting.third));
    let placed = to_scene(wide(triangle.corners[0])) + (second * point.x + third * point.y);
    let position = placed + wide(triangle.remainder) + wide(triangle.placement.translation);

    // The most that an error along each of the scene's axes adds to a height above the plane.
    let (own, normal) = (meeting.normal.abs(), normal_to_scene(triangle, meeting.normal));
    let gain = rows[0].abs() * own.x + rows[1].abs() * own.y + rows[2].abs() * own.z;
    let reach = placed.abs() + second.abs().max(third.abs()).max((third - second).abs());
    let roundings = WALK_ROUNDINGS * gain.dot(reach)
        + ORIGIN_ROUNDINGS * (if is_rounded { 1.0 } else { ROUNDING }) * gain.dot(position.abs())
        + SIZE_ROUNDINGS * f64::from(size_of_triangle(triangle)) * max_magnitude(own);
    Spot { position, offset: (ROUNDING * roundings / normal.length()) as f32, reach }
}

/// The same for a body that has been moved. A ray keeps its bits as it enters one, so only the world's rounding counts.
pub fn spot_in_world(
    posed: &Posed,
    ray: &Ray,
    detail: &Detail,
    triangle: &PlacedTriangle,
    is_rounded: bool,
) -> Spot {
    let (own, to_world) = (spot_of(ray, detail, triangle, false), inverse(posed.to_body));
    let position = combined(to_world, own.position) + posed.translation;
    let normal = combined(posed.to_body, wide(triangle.scene_normal()));
    let gain = normal.abs();
    let roundings = WALK_ROUNDINGS * sizes_times(to_world, gain).dot(own.reach)
        + ORIGIN_ROUNDINGS * (if is_rounded { 1.0 } else { ROUNDING }) * gain.dot(position.abs());
    Spot {
        position,
        offset: ((f64::from(own.offset) + ROUNDING * roundings) / normal.length()) as f32,
        ..own
    }
}
