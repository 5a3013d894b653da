//! Rays and hits, laid out as the loader's are.

use raykiln_loader::{Hit, Ray, Ray64};

/// The points `origin + t * direction` for `tmin <= t <= tmax`, in the scene's coordinates less the bundle's
/// origin. One with a NaN, an infinite origin or direction, a zero direction or `tmin > tmax` is invalid, and
/// misses.
#[repr(C)]
pub struct RaykilnRay {
    /// Where `t` is 0.
    pub origin: [f32; 3],
    /// It need not be a unit vector.
    pub direction: [f32; 3],
    /// Usually 0.
    pub tmin: f32,
    /// Usually `INFINITY`.
    pub tmax: f32,
}

/// A `RaykilnRay` in double precision, whose origin keeps its precision however far from zero it lies.
#[repr(C)]
pub struct RaykilnRay64 {
    /// Where `t` is 0.
    pub origin: [f64; 3],
    /// It need not be a unit vector.
    pub direction: [f64; 3],
    /// Usually 0.
    pub tmin: f64,
    /// Usually `INFINITY`.
    pub tmax: f64,
}

/// Where a ray first meets the scene. A miss has an infinite `t`, and `RAYKILN_NO_ID` as its ids.
#[repr(C)]
pub struct RaykilnHit {
    /// The distance, counted in the ray's directions.
    pub t: f32,
    /// The weight of the triangle's second vertex.
    pub u: f32,
    /// The weight of the triangle's third vertex.
    pub v: f32,
    /// The placement, counted in the source's order.
    pub instance: u32,
    /// The triangle, counted through the primitives of the instance's mesh.
    pub triangle: u32,
}

crate::assert_same_layout!(RaykilnRay, Ray: origin, direction, tmin, tmax);
crate::assert_same_layout!(RaykilnRay64, Ray64: origin, direction, tmin, tmax);
crate::assert_same_layout!(RaykilnHit, Hit: t, u, v, instance, triangle);
