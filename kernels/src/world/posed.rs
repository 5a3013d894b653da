//! Between a world's space and a body's. The twin of `cuda/world/posed.cuh`.
//!
//! A ray is moved in `f64`, and goes on with the bits that `f32` leaves out. So neither a far body nor a bundle with far
//! coordinates loses any precision, and bodies that meet have no seam.

use bytemuck::Zeroable;
use glam::{DVec3, Vec3};

use super::extent::Extent;
use super::records::{Posed, Standing};
use crate::dvec3::{combined, greatest_stretch, inverse_rows, sizes_times};
use crate::source::{Ball, Pose};
use crate::vec3::two_to;
use crate::{Detail, Grade, Ray, Ray64};

/// A determinant that is less than this part of its terms is only their rounding.
const SINGULAR: f64 = two_to(-44) as f64;
/// A box is widened by this part of its coordinates: its own rounding to `f32`, that of a ray's origin, and the margin of
/// its triangles.
const PLACE_MARGIN: f64 = two_to(-21) as f64;
/// And by this part of its body's radius, as the walk within rounds a ray that starts up to some tens of those away.
const REACH_MARGIN: f64 = two_to(-15) as f64;

/// A body that reaches further counts as infinite, as a scene's coordinates do.
const MAX_REACH: f64 = 1e34;

fn is_invertible(rows: [DVec3; 3]) -> bool {
    let [a, b, c] = rows.map(DVec3::abs);
    let terms = DVec3::new(b.y * c.z + b.z * c.y, b.z * c.x + b.x * c.z, b.x * c.y + b.y * c.x);
    rows[0].dot(rows[1].cross(rows[2])).abs() > SINGULAR * a.dot(terms)
}

impl Posed {
    #[inline]
    pub(super) fn place(pose: &Pose, extent: &Extent, is_hidden: u16) -> Posed {
        let mut posed = Posed { is_hidden, ..Posed::zeroed() };
        if is_invertible(pose.rows) {
            (posed.to_body, posed.translation) = (inverse_rows(pose.rows), pose.point(extent.origin));
        }
        posed.fitted(extent)
    }

    /// The same, with the box and the standing that a body of this extent has there.
    #[inline]
    #[must_use]
    pub fn fitted(self, extent: &Extent) -> Posed {
        let pose @ Pose { rows, translation } =
            Pose { rows: inverse_rows(self.to_body), translation: self.translation };
        let (low, high) = (Vec3::INFINITY, Vec3::NEG_INFINITY);
        let broken = Posed { low, radius: 0.0, high, standing: Standing::BROKEN, ..self };
        let (mut posed, mut is_finite) = (broken, (rows[0] + rows[1] + rows[2] + translation).is_finite());
        if extent.low.x <= extent.high.x {
            let ([low, high], radius) =
                ([extent.low, extent.high].map(Vec3::as_dvec3), f64::from(extent.radius));
            let (centre, half) = (pose.point((low + high) * 0.5), sizes_times(rows, (high - low) * 0.5));
            let reach = DVec3::from(rows.map(|row| radius * row.length()));
            let half = half.min(reach) + reach * REACH_MARGIN + centre.abs() * PLACE_MARGIN;
            (posed.low, posed.high) = ((centre - half).as_vec3(), (centre + half).as_vec3());
            posed.radius =
                (radius * greatest_stretch(rows) + centre.abs().max_element() * (2.0 * PLACE_MARGIN)) as f32;
            is_finite &= (centre.abs() + half).cmple(DVec3::splat(MAX_REACH)).all();
        }
        let is_unmoved = rows == DVec3::AXES && translation == DVec3::ZERO;
        posed.standing = if is_unmoved { Standing::UNMOVED } else { Standing::MOVED };
        if is_finite { posed } else { broken }
    }

    /// A ray of the world, as the walk through the bundle in this ball takes it.
    #[inline(always)]
    pub(crate) fn enter(&self, ball: &Ball, ray: Ray64, grade: Grade) -> (Ray, Detail) {
        if self.standing != Standing::MOVED {
            return ball.admit(ray, grade);
        }
        let (origin, direction) = (DVec3::from(ray.origin), DVec3::from(ray.direction));
        let [x, y, z] = self.to_body;
        let turned = |vector: DVec3| [x.dot(vector), y.dot(vector), z.dot(vector)];
        let moved = Ray64 { origin: turned(origin - self.translation), direction: turned(direction), ..ray };
        let (own, mut detail) = ball.admit(moved, grade | Grade::MOVED);
        if grade.has(Grade::FROM_SURFACE) {
            detail.ends_in_world = [origin, origin + direction]
                .map(|end| sizes_times(self.to_body, end.abs()).max_element() as f32);
        }
        (own, detail)
    }

    /// Of a body that has been moved. The inverse transpose keeps a mirrored one right side out.
    #[inline]
    pub(crate) fn normal_to_world(&self, own: [f32; 3]) -> [f32; 3] {
        let normal = combined(self.to_body, Vec3::from(own).as_dvec3());
        let length = normal.length();
        if length > 0.0 { (normal * (1.0 / length)).as_vec3().into() } else { [0.0; 3] }
    }
}
