//! Giving an inverse to a transform that scales one axis to nothing.

use glam::DMat3;

/// That axis, and the transform with a normal to the other two in its place. It does not mirror.
pub fn thickened(mut linear: DMat3) -> Option<(usize, DMat3)> {
    let axis = (0..3).find(|&axis| linear.col(axis) == glam::DVec3::ZERO)?;
    let normal = linear.col((axis + 1) % 3).cross(linear.col((axis + 2) % 3));
    *linear.col_mut(axis) = normal.try_normalize()? * normal.length().sqrt();
    Some((axis, linear))
}
