//! Whether a ray passes through a triangle, with no rounding and no tie. The twin of `cuda/piercing.cuh`.
//!
//! A count must take each crossing once, so here no triangle is widened. A ray pierces one where it passes all three
//! edges on the same side. That side is the sign of a volume, which is summed exactly where `f64` cannot tell it
//! (Shewchuk 1997). A ray that touches an edge is moved off it by an endlessly small step along x, a smaller one along
//! y, and then along z (Edelsbrunner and Mücke 1990). So all of a mesh's triangles see one ray, which touches no edge.

use arrayvec::ArrayVec;

use super::placed::{PlacedTriangle, to_object};
use crate::dvec3::{max_magnitude, wide};
use crate::sieve::Face;
use crate::vec3::{Vec3, two_to};
use crate::{Detail, Ray};

/// A volume has six terms, each off by at most eight roundings. This is over twice that.
const VOLUME_ERROR: f64 = two_to(-46) as f64;

fn sign_of(x: f64) -> i32 {
    i32::from(x > 0.0) - i32::from(x < 0.0)
}

/// A sum, as parts that share no bit, from the least to the greatest.
#[derive(Default)]
struct ExactSum(ArrayVec<f64, 36>);

impl ExactSum {
    fn add_product(&mut self, factors: [f32; 3]) {
        let [a, b, c] = factors.map(f64::from);
        let high = a * b * c;
        self.add((a * b).mul_add(c, -high));
        self.add(high);
    }

    fn add(&mut self, mut carry: f64) {
        self.0.retain(|part| {
            let sum = carry + *part;
            let taken = sum - carry;
            (*part, carry) = ((carry - (sum - taken)) + (*part - taken), sum);
            *part != 0.0
        });
        self.0.extend((carry != 0.0).then_some(carry));
    }
}

/// The sign of the sum of `along · (from × to)` over the edges of a path.
fn exact_sweep(along: Vec3, path: &[Vec3]) -> i32 {
    let mut sum = ExactSum::default();
    for [from, to] in path.array_windows() {
        for (axis, next, last) in [(0, 1, 2), (1, 2, 0), (2, 0, 1)] {
            sum.add_product([along[axis], from[next], to[last]]);
            sum.add_product([-along[axis], from[last], to[next]]);
        }
    }
    sum.0.last().copied().map_or(0, sign_of)
}

/// Zero only for an edge that is parallel to the ray.
fn side_of_edge(origin: Vec3, direction: Vec3, from: Vec3, to: Vec3) -> i32 {
    let (p, q) = (wide(from) - wide(origin), wide(to) - wide(origin));
    let volume = wide(direction).dot(p.cross(q));
    if volume.abs() > VOLUME_ERROR * max_magnitude(p) * max_magnitude(q) * max_magnitude(wide(direction)) {
        return sign_of(volume);
    }
    let by_step = glam::Vec3::AXES.into_iter().map(|step| exact_sweep(step.into(), &[from, direction, to]));
    std::iter::once(exact_sweep(direction, &[from, to, origin, from]))
        .chain(by_step)
        .find(|&side| side != 0)
        .unwrap_or(0)
}

/// The face by which the ray, as it is rounded into the GAS, enters the triangle.
pub fn pierced_face(ray: &Ray, detail: &Detail, triangle: &PlacedTriangle) -> Option<Face> {
    let ((origin, direction), [a, b, c]) =
        (to_object(triangle.placement, triangle.remainder, ray, detail), triangle.corners);
    let sides: i32 =
        [(a, b), (b, c), (c, a)].map(|(from, to)| side_of_edge(origin, direction, from, to)).iter().sum();
    (sides.abs() == 3).then(|| Face::front_if(sides < 0))
}
