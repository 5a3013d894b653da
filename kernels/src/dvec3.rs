//! Vectors and matrices in `f64`, which round as those of `cuda/dvec3.cuh` do.

use glam::{DVec3, Vec3};

pub fn wide(vector: [f32; 3]) -> DVec3 {
    Vec3::from(vector).as_dvec3()
}

pub fn max_magnitude(vector: DVec3) -> f64 {
    vector.abs().max_element()
}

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

/// The rows of the inverse of the matrix with these.
#[inline]
pub fn inverse_rows(rows: [DVec3; 3]) -> [DVec3; 3] {
    let [x, y, z] = inverse(rows);
    [0, 1, 2].map(|axis| DVec3::new(x[axis], y[axis], z[axis]))
}

/// No less than the most that a matrix lengthens a vector by, and just that for a turn (Gershgorin's theorem).
pub fn greatest_stretch([a, b, c]: [DVec3; 3]) -> f64 {
    let [ab, bc, ca] = [a.dot(b), b.dot(c), c.dot(a)].map(f64::abs);
    DVec3::new(a.dot(a) + ab + ca, b.dot(b) + bc + ab, c.dot(c) + ca + bc).max_element().sqrt()
}
