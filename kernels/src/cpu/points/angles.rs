//! The solid angles of triangles and of clusters, in whole spheres. The twin of `cuda/points/angles.cuh`.
//!
//! Nothing here branches, so a loop over eight of them becomes vector instructions.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use glam::DVec3;

use super::local::Local;
use crate::cpu::inlining::{inlined, three};
use crate::dvec3::greatest_stretch;
use crate::vec3::{Vec3, dot, scale, sub, two_to};
use crate::windings::{AREA, CENTRE, MOMENTS, REACH, SCALE};

/// Where both parts of an angle are under this part of their terms, `f32` has lost too many of their digits.
const DOUBT: f32 = two_to(-10);
/// A cluster that is further than the root of this many radii is nothing.
const FAR: f32 = two_to(40);

/// A [`Local`] in `f32`. Angles do not change with size, so its matrix lengthens nothing, and does not mirror.
#[derive(Clone, Copy)]
pub struct View {
    point: Vec3,
    /// What rounding took from that.
    rest: Vec3,
    columns: [Vec3; 3],
    volume: f32,
}

impl View {
    #[inline(always)]
    pub fn of(local: &Local) -> View {
        let (point, unit) = (local.point.as_vec3(), local.handedness() / greatest_stretch(local.to_world));
        let columns @ [x, y, z] = local.to_world.map(|column| column * unit);
        View {
            point: point.into(),
            rest: (local.point - point.as_dvec3()).as_vec3().into(),
            columns: columns.map(|column| column.as_vec3().into()),
            volume: x.dot(y.cross(z)) as f32,
        }
    }

    #[inline(always)]
    fn turned(&self, [a, b, c]: Vec3) -> Vec3 {
        let [x, y, z] = &self.columns;
        three(inlined!(|axis| dot([x[axis], y[axis], z[axis]], [a, b, c])))
    }

    /// The way to a vertex, and its length.
    #[inline(always)]
    pub fn corner(&self, vertex: Vec3) -> (Vec3, f32) {
        let way = self.turned(sub(sub(vertex, self.point), self.rest));
        (way, dot(way, way).sqrt())
    }

    /// That of a cluster whose numbers `row` gives, and whether it is instead to be opened: as one is within the root of `nearness` radii.
    #[inline(always)]
    pub fn cluster(&self, row: impl Fn(usize) -> f32, nearness: f32) -> (f32, bool) {
        let vector = inlined!(|first: usize| [row(first), row(first + 1), row(first + 2)]);
        let offset = scale(sub(sub(vector(CENTRE), self.point), self.rest), row(SCALE).abs());
        let way = self.turned(offset);
        let (square, back) = (dot(way, way), three(inlined!(|axis| dot(self.columns[axis], way))));
        let inverse = inverse_root(square);
        let skew = dot(offset, three(inlined!(|axis| dot(vector(MOMENTS + 3 * axis), back))));
        let even = dot(offset, vector(AREA)) + (row(MOMENTS) + row(MOMENTS + 4) + row(MOMENTS + 8));
        let angle =
            (-3.0 * inverse * inverse).mul_add(skew, even) * (inverse * inverse * inverse * self.volume);
        let is_closed = row(SCALE) < 0.0;
        let [x, y, z] = three(inlined!(|axis: usize| offset[axis].abs() <= row(REACH + axis)));
        let is_opened = if is_closed { x & y & z } else { square < nearness };
        (if !is_closed & !is_opened & (square < FAR) { angle } else { 0.0 }, is_opened)
    }
}

/// To within 5 millionths, and the same on every processor.
#[inline(always)]
fn inverse_root(square: f32) -> f32 {
    let refined = inlined!(|root: f32| root * (-0.5 * square * root).mul_add(root, 1.5));
    refined(refined(f32::from_bits(0x5f37_5a86u32.wrapping_sub(square.to_bits() >> 1))))
}

/// That of the triangle with these [corners](View::corner) (Van Oosterom and Strackee 1983), and whether it is sure.
#[inline(always)]
pub fn of_triangle([(a, i), (b, j), (c, k)]: [(Vec3, f32); 3]) -> (f32, bool) {
    let across =
        three(inlined!(|axis: usize| b[(axis + 1) % 3]
            .mul_add(c[(axis + 2) % 3], -b[(axis + 2) % 3] * c[(axis + 1) % 3])));
    let (rise, size) = (dot(a, across), i * j * k);
    let run = dot([dot(b, c), dot(c, a), dot(a, b)], [i, j, k]) + size;
    (turns(rise, run), (rise.abs().max(run) > DOUBT * size) & (size > two_to(-100)) & (size < two_to(100)))
}

/// The same in `f64`. A point in its plane sees nothing of it.
#[cold]
pub fn of_doubtful_triangle(local: &Local, corners: [Vec3; 3]) -> f32 {
    let ways @ [a, b, c] = corners.map(|corner| local.way_to(corner));
    let [i, j, k] = ways.map(DVec3::length);
    let rise = a.dot((b - a).cross(c - a)) * local.handedness();
    let run = b.dot(c) * i + c.dot(a) * j + a.dot(b) * k + i * j * k;
    let size = rise.abs().max(run.abs());
    if rise.abs() > 0.0 { turns((rise / size) as f32, (run / size) as f32) } else { 0.0 }
}

/// `atan2` in whole turns, to within a millionth (Hastings 1955).
#[inline(always)]
fn turns(rise: f32, run: f32) -> f32 {
    let is_steep = rise.abs() > run.abs();
    let slope = if is_steep { run / rise } else { rise / run }.abs();
    let term = inlined!(|sum: f32, factor: f32| sum.mul_add(slope * slope, factor));
    let sum = term(
        term(term(term(term(-0.011_721_2, 0.052_653_32), -0.116_432_87), 0.193_543_46), -0.332_623_47),
        0.999_977_26,
    );
    let angle = if is_steep { FRAC_PI_2 - slope * sum } else { slope * sum };
    (if run < 0.0 { PI - angle } else { angle } * (1.0 / TAU)).copysign(rise)
}
