//! The `f64` test of a ray against one triangle. The twin of `cuda/exact_test.cuh`.
//!
//! It takes `t` from the triangle's plane, so the error does not grow with the triangle. And it widens the triangle by
//! the rounding of its corners and of its placement, which closes the seams between instances, and those along a
//! triangle of no area.

use glam::{DVec2, DVec3, Vec3};

use super::placed::PlacedTriangle;
use super::triangle_test::{AREAS, Crossing};
use crate::dvec3::{max_magnitude, wide};
use crate::vec3::{self, cross, dot, sub, two_to};
use crate::{Detail, Grade, Ray};

/// A ray that nears the plane by less than this part of the terms that add up to that is parallel to it.
const PARALLEL: f64 = two_to(-32) as f64;
/// An origin's height is zero where it is less than this part of its terms, which is only their rounding.
const IN_PLANE: f64 = two_to(-48) as f64;

/// A triangle is widened by this part of its greatest coordinate: one rounding of the corner, and three of the matrix.
const MARGIN: f32 = two_to(-22);
/// That coordinate counts as at most this many times the triangle's size, so the margin stays within a near miss.
const MAX_SIZES: f32 = 1024.0;
/// A grazing ray that passes within the margin may meet the plane this many margins further on.
const MAX_MARGINS: f64 = 16.0;

/// An eye lies on a surface that is nearer than this part of the eye's coordinates and of the triangle's size, which
/// is about what an `f32` hit is off by...
const FOOTING: f64 = two_to(-17) as f64;
/// ...but at most a millimetre, in glTF's unit...
const MAX_FOOTING: f64 = two_to(-10) as f64;
/// ...and for an eye in `f32`, one step of its coordinates more.
const F32_FOOTING: f64 = two_to(-23) as f64;
/// Beyond this part of all that those count, `f32` is enough to tell that an eye is off a surface.
const SURELY_OFF: f32 = two_to(-15);
/// Within this part of its leeway from the origin, the sign of a plane's `t` may be only rounding.
const NEAR_ORIGIN: f32 = two_to(-24);

/// A ray and a triangle in a GAS's space, with the first corner at zero. A `DVec2` weights the other two.
pub struct Meeting {
    origin: DVec3,
    direction: DVec3,
    pub second: DVec3,
    pub third: DVec3,
    pub normal: DVec3,
    /// Of the origin above the plane, times the normal's length.
    height: f64,
    /// Where the ray meets the plane.
    t: f64,
    pub weights: DVec2,
}

impl Meeting {
    pub fn new(ray: &Ray, detail: &Detail, triangle: &PlacedTriangle) -> Meeting {
        let to_object =
            |vector: DVec3| DVec3::from(triangle.placement.to_object.map(|row| wide(row).dot(vector)));
        let offset = (wide(ray.origin) - wide(triangle.placement.translation))
            + (wide(detail.origin) - wide(triangle.remainder));
        let [first, second, third] = triangle.corners.map(wide);
        let (origin, second, third) = (to_object(offset) - first, second - first, third - first);
        let direction = to_object(wide(ray.direction) + wide(detail.direction));

        let (normal, moment) = (second.cross(third), origin.cross(direction));
        let dot_or_zero = |vector: DVec3, noise: f64| {
            let sum = normal.dot(vector);
            if sum.abs() > noise * normal.abs().dot(vector.abs()) { sum } else { 0.0 }
        };
        let (height, rate) = (dot_or_zero(origin, IN_PLANE), -1.0 / dot_or_zero(direction, PARALLEL));
        let weights = DVec2::new(third.dot(moment), -second.dot(moment)) * rate;
        Meeting { origin, direction, second, third, normal, height, t: height * rate, weights }
    }

    pub fn is_inside(&self) -> bool {
        self.weights.x >= 0.0 && self.weights.y >= 0.0 && self.weights.x + self.weights.y <= 1.0
    }

    /// From the ray's origin to a point of the triangle.
    fn towards(&self, point: DVec2) -> DVec3 {
        self.second * point.x + self.third * point.y - self.origin
    }

    /// The point of the border that the ray passes nearest.
    pub fn nearest_on_border(&self) -> DVec2 {
        let (mut nearest, mut least) = (DVec2::ZERO, f64::INFINITY);
        for (from, to) in [(DVec2::ZERO, DVec2::X), (DVec2::X, DVec2::Y), (DVec2::Y, DVec2::ZERO)] {
            let start = self.towards(from).cross(self.direction);
            let along = self.towards(to).cross(self.direction) - start;
            let part = f64::max(-start.dot(along) / along.length_squared(), 0.0).min(1.0);
            let gap = (start + along * part).length_squared();
            if gap < least {
                (nearest, least) = (from + (to - from) * part, gap);
            }
        }
        nearest
    }
}

fn crossing(t: f64, point: DVec2) -> Crossing {
    Crossing { t: t as f32 + 0.0, second_weight: point.x as f32, third_weight: point.y as f32 }
}

pub fn size_of_triangle(triangle: &PlacedTriangle) -> f32 {
    let [a, b, c] = triangle.corners.map(Vec3::from);
    (b - a).abs().max((c - a).abs()).max_element()
}

fn margin_of(triangle: &PlacedTriangle) -> f64 {
    let [a, b, c] = triangle.corners.map(|corner| Vec3::from(corner).abs());
    f64::from(a.max(b).max(c).max_element().min(MAX_SIZES * size_of_triangle(triangle)) * MARGIN)
}

pub fn normal_to_scene(triangle: &PlacedTriangle, own: DVec3) -> DVec3 {
    let rows = triangle.placement.to_object.map(wide);
    rows[0] * own.x + rows[1] * own.y + rows[2] * own.z
}

/// Whether an eye at this height lies on the triangle's plane, as far as either is known. `own` is its normal.
fn stands_on(
    (eye, in_world): (DVec3, f32),
    is_rounded: bool,
    height: f64,
    triangle: &PlacedTriangle,
    own: DVec3,
) -> bool {
    let (normal, sizes) = (normal_to_scene(triangle, own), eye.abs() + f64::from(in_world));
    // What turns a length in each space into a height.
    let (in_scene, in_gas) = (max_magnitude(normal), max_magnitude(own));
    let slop = FOOTING * (max_magnitude(sizes) * in_scene + f64::from(size_of_triangle(triangle)) * in_gas);
    let step = if is_rounded { F32_FOOTING * normal.abs().dot(sizes) } else { 0.0 };
    height.abs() <= slop.min(MAX_FOOTING * in_scene) + step + 2.0 * margin_of(triangle) * in_gas
}

/// Whether an end of the ray that may lie on a surface lies on this one.
fn is_underfoot(ray: &Ray, detail: &Detail, triangle: &PlacedTriangle, meeting: &Meeting) -> bool {
    let &Detail { grade, ends_in_world: [near, far], .. } = detail;
    let (start, &Meeting { normal: own, height, direction, .. }) = (wide(ray.origin), meeting);
    let stands = |eye, rounded, height| stands_on(eye, grade.has(rounded), height, triangle, own);
    (grade.has(Grade::FROM_SURFACE) && stands((start, near), Grade::ROUNDED_START, height))
        || (grade.has(Grade::TO_SURFACE)
            && stands((start + wide(ray.direction), far), Grade::ROUNDED_END, height + own.dot(direction)))
}

/// A [blurred](super::triangle_test::Verdict::Blurred) crossing of a ray that was given in `f32`, with the `t` of the
/// triangle's plane. A GPU finds that without a pause. `None` where it takes the whole test.
pub fn sharpened(
    (ray, detail): (&Ray, &Detail),
    speed: f32,
    triangle: &PlacedTriangle,
    rough: Crossing,
    leeway: f32,
) -> Option<Crossing> {
    let [first, second, third] = triangle.corners.map(wide);
    let own = (second - first).cross(third - first);
    let normal = normal_to_scene(triangle, own);
    let (origin, direction) =
        (wide(ray.origin) + wide(detail.origin), wide(ray.direction) + wide(detail.direction));
    let offset = origin - wide(triangle.placement.translation) - wide(triangle.remainder);
    let [height, rate] = [own.dot(first) - normal.dot(offset), normal.dot(direction)].map(|x| x as f32);
    let (t, reach) = (height * (1.0 / rate), |t: f32| t.abs() * speed.abs());
    let is_in_range = AREAS.contains(&height.abs()) && AREAS.contains(&rate.abs());
    (is_in_range && reach(t - rough.t) <= leeway && reach(t) > NEAR_ORIGIN * leeway)
        .then_some(Crossing { t, ..rough })
}

/// Whether the eye is too far from the triangle's plane to stand on it. That spares most hits the exact test.
pub fn is_clear_of(eye: [f32; 3], in_world: f32, triangle: &PlacedTriangle) -> bool {
    let ([a, b, c], rows, greatest) = (triangle.corners, triangle.placement.to_object, vec3::max_magnitude);
    let origin = rows.map(|row| dot(row, sub(eye, triangle.placement.translation)));
    let own = cross(sub(b, a), sub(c, a));
    let normal = triangle.normal_to_scene(own);
    let in_gas = greatest(origin) + greatest(a) + size_of_triangle(triangle);
    dot(own, sub(origin, a)).abs()
        > SURELY_OFF * ((greatest(eye) + in_world) * greatest(normal) + in_gas * greatest(own))
}

/// Where the ray crosses the widened triangle, unless it meets the plane before `tmin`.
///
/// A ray that `was_inside` for the `f32` test crosses in any case: that test may have kept the neighbour from this one.
pub fn exact_crossing(
    ray: &Ray,
    detail: &Detail,
    triangle: &PlacedTriangle,
    was_inside: bool,
) -> Option<Crossing> {
    let meeting = Meeting::new(ray, detail, triangle);
    let is_ahead = meeting.t as f32 >= ray.tmin && meeting.t.is_finite();
    if !is_ahead || is_underfoot(ray, detail, triangle, &meeting) {
        return None;
    }
    if meeting.is_inside() {
        return Some(crossing(meeting.t, meeting.weights));
    }
    let (nearest, direction, margin) = (meeting.nearest_on_border(), meeting.direction, margin_of(triangle));
    let to = meeting.towards(nearest);
    let (passing, leeway) =
        (to.dot(direction) / direction.length_squared(), MAX_MARGINS * margin / max_magnitude(direction));
    let is_near = max_magnitude(to - direction * passing) <= margin && (meeting.t - passing).abs() <= leeway;
    // Never before the ray passes the triangle, where its box could hide it, or it a neighbour that is really hit.
    (is_near || was_inside).then(|| crossing(meeting.t.max(passing).min(passing + leeway), nearest))
}

/// Where a ray crosses a triangle that it is known to [pierce](super::piercing), however nearly parallel they are.
pub fn pierced_crossing(ray: &Ray, detail: &Detail, triangle: &PlacedTriangle) -> Crossing {
    let meeting = Meeting::new(ray, detail, triangle);
    if meeting.is_inside() {
        return crossing(meeting.t, meeting.weights);
    }
    let (nearest, direction) = (meeting.nearest_on_border(), meeting.direction);
    let passing = meeting.towards(nearest).dot(direction) / direction.length_squared();
    let leeway = margin_of(triangle) / max_magnitude(direction);
    crossing(meeting.t.max(passing - leeway).min(passing + leeway), nearest)
}
