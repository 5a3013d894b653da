//! Between a world's space and a body's. The twin of `cuda/world/posed.cuh`.
//!
//! A ray is moved in `f64`, and goes on with the bits that `f32` leaves out. So neither a far body nor a bundle with far
//! coordinates loses any precision, and bodies that meet have no seam.

use bytemuck::Zeroable;
use glam::{DVec3, Vec3};

use super::extent::Extent;
use super::records::{Branch, Posed, Standing};
use crate::source::{Ball, Pose};
use crate::vec3::two_to;
use crate::{Detail, Grade, Ray, Ray64};

/// A determinant that is less than this part of its terms is only their rounding.
const SINGULAR: f64 = two_to(-44) as f64;
/// A box is widened by this part of its coordinates: its own rounding to `f32`, that of a ray's origin, and the margin of
/// its triangles.
const BOX_MARGIN: f64 = two_to(-21) as f64;

/// The columns of a matrix's inverse.
#[inline]
pub fn inverse([a, b, c]: [DVec3; 3]) -> [DVec3; 3] {
    let scale = 1.0 / a.dot(b.cross(c));
    [b.cross(c) * scale, c.cross(a) * scale, a.cross(b) * scale]
}

#[inline]
pub fn combined([a, b, c]: [DVec3; 3], weights: DVec3) -> DVec3 {
    a * weights.x + b * weights.y + c * weights.z
}

/// The most that a matrix makes of a vector of these sizes.
#[inline]
pub fn sizes_times(rows: [DVec3; 3], sizes: DVec3) -> DVec3 {
    rows.map(|row| row.abs().dot(sizes)).into()
}

fn is_invertible(rows: [DVec3; 3]) -> bool {
    let [a, b, c] = rows.map(DVec3::abs);
    let terms = DVec3::new(b.y * c.z + b.z * c.y, b.z * c.x + b.x * c.z, b.x * c.y + b.y * c.x);
    rows[0].dot(rows[1].cross(rows[2])).abs() > SINGULAR * a.dot(terms)
}

impl Posed {
    #[inline]
    pub(super) fn place(pose: &Pose, extent: &Extent, is_hidden: u32) -> Posed {
        let ([x, y, z], translation) = (inverse(pose.rows), pose.point(extent.origin));
        let to_body = [0, 1, 2].map(|axis| DVec3::new(x[axis], y[axis], z[axis]));
        let (Branch { mut low, mut high, .. }, mut is_finite) =
            (Branch::EMPTY, (x + y + z + translation).is_finite());
        if extent.low.x <= extent.high.x {
            let [own_low, own_high] = [extent.low, extent.high].map(|corner| corner.as_dvec3());
            let centre = pose.vector((own_low + own_high) * 0.5) + translation;
            let half = sizes_times(pose.rows, (own_high - own_low) * 0.5);
            let half = DVec3::from(
                [0, 1, 2].map(|axis| half[axis].min(f64::from(extent.radius) * pose.rows[axis].length())),
            );
            let half = half + (half + centre.abs()) * BOX_MARGIN;
            (low, high) = ((centre - half).as_vec3(), (centre + half).as_vec3());
            is_finite &= low.is_finite() && high.is_finite();
        }
        if !(is_finite && is_invertible(pose.rows)) {
            let (low, high) = (Vec3::INFINITY, Vec3::NEG_INFINITY);
            return Posed { low, standing: Standing::BROKEN, high, is_hidden, ..Posed::zeroed() };
        }
        let is_unmoved = pose.rows == DVec3::AXES && translation == DVec3::ZERO;
        let standing = if is_unmoved { Standing::UNMOVED } else { Standing::MOVED };
        Posed { to_body, translation, low, standing, high, is_hidden }
    }

    /// A ray of the world, as the walk through the bundle in this ball takes it.
    #[inline]
    pub(crate) fn enter(&self, ball: &Ball, ray: Ray64, grade: Grade) -> (Ray, Detail) {
        if self.standing != Standing::MOVED {
            return ball.admit(ray, grade);
        }
        let (origin, direction) = (DVec3::from(ray.origin), DVec3::from(ray.direction));
        let turned = |vector: DVec3| self.to_body.map(|row| row.dot(vector));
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
