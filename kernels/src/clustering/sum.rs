//! What a cluster of triangles comes to, from afar.

use std::f64::consts::PI;

use glam::{DAffine3, DMat3, DVec3, Vec3};

use crate::build::Bounds;
use crate::dvec3::greatest_stretch;

/// An area over the square of a radius.
const USUAL_DENSITY: f64 = 16.0;
/// The least and the most of its own radius that a cluster is given. Twice the least is still outside it.
const SHARES: [f64; 2] = [0.55, 4.0];
const LEAST_RADIUS: f64 = 1e-37;

#[derive(Clone, Copy)]
pub struct Sum {
    /// Its area, by which the centre is weighted.
    weight: f64,
    centre: DVec3,
    radius: f64,
    bounds: Bounds<DVec3>,
    area: DVec3,
    /// Column `i` is the sum of `area[i]` times the offset.
    moments: DMat3,
    /// A hash to which each edge adds what its reverse takes away, so it is zero for a closed surface.
    border: u64,
}

impl Sum {
    pub fn of_triangle(corners: [[f32; 3]; 3]) -> Sum {
        let [a, b, c] = corners.map(|corner| Vec3::from(corner).as_dvec3());
        let (area, centre) = (0.5 * (b - a).cross(c - a), (a + b + c) / 3.0);
        let hashes = corners.map(|corner| {
            let first =
                corner.into_iter().fold(0, |hash, part| scrambled(hash ^ u64::from((part + 0.0).to_bits())));
            (first, scrambled(first))
        });
        let edge = |from: usize| {
            let ((a, b), (c, d)) = (hashes[from], hashes[(from + 1) % 3]);
            a.wrapping_mul(d).wrapping_sub(b.wrapping_mul(c))
        };
        Sum {
            weight: area.length(),
            centre,
            radius: [a, b, c].map(|corner| corner.distance(centre)).into_iter().fold(0.0, f64::max),
            bounds: Bounds { low: a.min(b).min(c), high: a.max(b).max(c) },
            area,
            moments: DMat3::ZERO,
            border: (0..3).map(edge).fold(0, u64::wrapping_add),
        }
    }

    /// Of one or more. Its centre is an `f32`.
    pub fn of(parts: impl Iterator<Item = Sum> + Clone) -> Sum {
        let weight: f64 = parts.clone().map(|part| part.weight).sum();
        let bounds = parts.clone().map(|part| part.bounds).reduce(Bounds::union).expect("there is a part");
        let mean = parts.clone().map(|part| part.centre * part.weight).sum::<DVec3>() / weight;
        let centre = if weight > 0.0 { mean } else { bounds.centre() }.as_vec3().as_dvec3();
        let furthest = |bounds: Bounds<DVec3>| (centre - bounds.low).max(bounds.high - centre).length();
        let mut whole =
            Sum { weight, centre, radius: 0.0, bounds, area: DVec3::ZERO, moments: DMat3::ZERO, border: 0 };
        for Sum { centre: own, radius, bounds, area, moments, border, .. } in parts {
            let offset = own - centre;
            whole.radius = whole.radius.max((offset.length() + radius).min(furthest(bounds)));
            whole.area += area;
            whole.moments += moments + DMat3::from_cols(offset * area.x, offset * area.y, offset * area.z);
            whole.border = whole.border.wrapping_add(border);
        }
        whole
    }

    /// Under a transform, as a part of this instance. A mirrored one stays right side out.
    pub fn placed(&self, transform: &DAffine3, instance: u32) -> Sum {
        let matrix @ DMat3 { x_axis: x, y_axis: y, z_axis: z } = transform.matrix3;
        let cofactors = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) * matrix.determinant().signum();
        let stretch = greatest_stretch([x, y, z]);
        Sum::of(std::iter::once(Sum {
            weight: self.weight * stretch * stretch,
            centre: transform.transform_point3(self.centre),
            radius: self.radius * stretch,
            bounds: self.bounds.transformed(transform),
            area: cofactors * self.area,
            moments: matrix * self.moments * cofactors.transpose(),
            border: self.border.wrapping_mul(scrambled(instance.into()) | 1),
        }))
    }

    /// Its numbers in each of a family's rows.
    pub fn column(&self) -> [f32; 16] {
        let (centre, scale, rest) = if self.border == 0 { self.as_closed() } else { self.as_open() };
        let mut numbers =
            centre.to_array().into_iter().chain([scale]).chain(rest.into_iter().flat_map(<[f64; 3]>::from));
        std::array::from_fn(|_| numbers.next().unwrap_or_default() as f32)
    }

    fn as_closed(&self) -> (DVec3, f64, [DVec3; 4]) {
        let centre = self.bounds.centre().as_vec3().as_dvec3();
        let reach = (centre - self.bounds.low).max(self.bounds.high - centre);
        let scale = 1.0 / reach.max_element().max(LEAST_RADIUS);
        // A point on its border must count as within it, however that is rounded.
        (centre, -scale, [reach * scale + 0.001, DVec3::ZERO, DVec3::ZERO, DVec3::ZERO])
    }

    /// Its error goes with its area times the square of its radius, over the fourth power of the distance. So it is given the radius
    /// at which one of the usual density would be as far off.
    fn as_open(&self) -> (DVec3, f64, [DVec3; 4]) {
        let like_usual = (self.weight * self.radius * self.radius / USUAL_DENSITY).sqrt().sqrt();
        let scale =
            1.0 / like_usual.max(self.radius * SHARES[0]).min(self.radius * SHARES[1]).max(LEAST_RADIUS);
        let unit = scale * scale / (4.0 * PI);
        let DMat3 { x_axis, y_axis, z_axis } = self.moments * (unit * scale);
        (self.centre, scale, [self.area * unit, x_axis, y_axis, z_axis])
    }
}

/// SplitMix64's step.
fn scrambled(word: u64) -> u64 {
    let word = word.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ word >> 31
}
