//! Nearest points and solid angles by brute force in `f64`.

use std::f64::consts::TAU;

use glam::DVec3;
use raykiln_loader::{Field, Hit};
use rayon::prelude::*;

use crate::Table;
use crate::reference::{Placed, Reference};

/// How far a distance may be off, for the size of the coordinates that it was computed from: about 16 `f32` ulps.
const TOLERANCE: f64 = 2e-6;
/// How far a winding number may be off, for each sheet that adds to it, and at least.
const WINDING_TOLERANCE: f64 = 0.02;

impl Placed {
    fn distance_from(&self, point: DVec3) -> f64 {
        let [a, b, c] = self.corners;
        let (edges, normal) = ([(a, b), (b, c), (c, a)], (b - a).cross(c - a).normalize());
        if edges.iter().all(|&(from, to)| (to - from).cross(point - from).dot(normal) >= 0.0) {
            return (point - a).dot(normal).abs();
        }
        let from_edge = |(from, to): (DVec3, DVec3)| {
            let part = (point - from).dot(to - from) / (to - from).length_squared();
            from.lerp(to, part.clamp(0.0, 1.0)).distance(point)
        };
        edges.map(from_edge).into_iter().fold(f64::INFINITY, f64::min)
    }

    /// In whole spheres, and positive from behind.
    fn solid_angle_from(&self, point: DVec3) -> f64 {
        let [a, b, c] = self.corners.map(|corner| (corner - point).normalize());
        let size = a.dot(b.cross(c)).abs().atan2(1.0 + a.dot(b) + b.dot(c) + c.dot(a)) / TAU;
        size.copysign(self.normal.dot(self.corners[0] - point))
    }
}

impl Reference {
    /// From the nearest face that is not skipped.
    pub fn distance_from(&self, point: DVec3) -> f64 {
        let is_seen = |it: &&Placed| !it.is_skipped[usize::from(it.normal.dot(point - it.corners[0]) > 0.0)];
        self.triangles.iter().filter(is_seen).map(|it| it.distance_from(point)).fold(f64::INFINITY, f64::min)
    }

    /// Of the triangles that are not skipped from both sides.
    pub fn winding_number(&self, point: DVec3) -> f64 {
        self.triangles
            .iter()
            .filter(|it| it.is_skipped != [true; 2])
            .map(|it| it.solid_angle_from(point))
            .sum()
    }

    /// Panics on the first wrong nearest point. The table has the fields `distance` and `position`, in `f64`.
    pub fn judge_nearest(&self, points: &[DVec3], hits: &[Hit], table: &Table) {
        let (distances, positions) =
            (table.get::<f32>(Field::Distance), table.get::<DVec3>(Field::Position64));
        (points, hits, distances, positions).into_par_iter().for_each(|(&point, hit, distance, position)| {
            let exact = self.distance_from(point);
            assert!(distance == hit.t && hit.is_hit() == exact.is_finite(), "{point}: {hit:?} for {exact}");
            let Some(&Placed { corners: [a, b, c], magnitude, .. }) = self.placed(hit) else {
                return assert!(!hit.is_hit());
            };
            let named = a + (b - a) * f64::from(hit.u) + (c - a) * f64::from(hit.v);
            let errors =
                [f64::from(distance) - exact, position.distance(point) - exact, named.distance(position)];
            assert!(
                errors.iter().all(|it| it.abs() <= TOLERANCE * (magnitude + exact)),
                "{point}: {hit:?} is off by {errors:?}"
            );
        });
    }

    /// The same for the fields `winding_number` and `inside`, of the points that lie on no surface. Returns how many are inside.
    pub fn judge_windings(&self, points: &[DVec3], table: &Table) -> usize {
        let (numbers, flags) = (table.get::<f32>(Field::WindingNumber), table.get::<u8>(Field::Inside));
        (points, numbers, &flags).into_par_iter().for_each(|(&point, number, &flag)| {
            assert!(number.is_finite() && (number.abs() > 0.5) == (flag == 1));
            if self.triangles.iter().all(|it| it.distance_from(point) > 10.0 * TOLERANCE * it.magnitude) {
                let exact = self.winding_number(point);
                assert!(
                    (f64::from(number) - exact).abs() < WINDING_TOLERANCE * exact.abs().max(1.0),
                    "{point}: {number} is not {exact}"
                );
            }
        });
        flags.iter().filter(|&&flag| flag == 1).count()
    }
}
