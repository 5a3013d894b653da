//! Rays and hits, the same on host and device. The twin of `cuda/ray.cuh`.

use std::ops::{Add, Mul};

use bytemuck::{Pod, Zeroable};
use glam::DVec3;

/// The points `origin + t * direction` for `tmin <= t <= tmax`.
///
/// Coordinates are the scene's, less the bundle's origin. The direction need not be a unit vector.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Ray {
    /// Where `t` is 0.
    pub origin: [f32; 3],
    /// The step from `t` = 0 to `t` = 1.
    pub direction: [f32; 3],
    /// The least `t` that counts as a hit.
    pub tmin: f32,
    /// The greatest `t` that counts as a hit.
    pub tmax: f32,
}

impl Ray {
    /// A ray from `t` = 0 to infinity.
    pub const fn new(origin: [f32; 3], direction: [f32; 3]) -> Self {
        Self { origin, direction, tmin: 0.0, tmax: f32::INFINITY }
    }

    /// The same ray, from `tmin` to `tmax` inclusive.
    #[must_use]
    pub const fn within(self, tmin: f32, tmax: f32) -> Self {
        Self { tmin, tmax, ..self }
    }

    /// False for a ray with a NaN, an infinite origin or direction, a zero direction or `tmin > tmax`.
    /// Such a ray misses at once.
    #[inline]
    pub fn is_valid(&self) -> bool {
        // Zero times a NaN or an infinity is a NaN. With no branch, a batch is checked as fast as it is copied.
        let [x, y, z] = [0, 1, 2].map(|axis| self.origin[axis] * 0.0 + self.direction[axis] * 0.0);
        let size = self.direction[0].abs() + self.direction[1].abs() + self.direction[2].abs();
        (x + y + z == 0.0) & (size > 0.0) & (self.tmin <= self.tmax)
    }
}

/// A [`Ray`] in `f64`, whose origin keeps its precision however far from zero it lies.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Ray64 {
    /// Where `t` is 0.
    pub origin: [f64; 3],
    /// The step from `t` = 0 to `t` = 1.
    pub direction: [f64; 3],
    /// The least `t` that counts as a hit.
    pub tmin: f64,
    /// The greatest `t` that counts as a hit.
    pub tmax: f64,
}

impl Ray64 {
    /// A ray from `t` = 0 to infinity.
    pub const fn new(origin: [f64; 3], direction: [f64; 3]) -> Self {
        Self { origin, direction, tmin: 0.0, tmax: f64::INFINITY }
    }

    /// The same ray, from `tmin` to `tmax` inclusive.
    #[must_use]
    pub const fn within(self, tmin: f64, tmax: f64) -> Self {
        Self { tmin, tmax, ..self }
    }

    /// The nearest ray in `f32`. This one is valid where that [is](Ray::is_valid).
    #[inline(always)]
    pub fn rounded(&self) -> Ray {
        let narrow = |[x, y, z]: [f64; 3]| [x as f32, y as f32, z as f32];
        let (origin, direction) = (narrow(self.origin), narrow(self.direction));
        Ray { origin, direction, tmin: self.tmin as f32, tmax: self.tmax as f32 }
    }

    #[inline(always)]
    pub(crate) fn split(&self, grade: Grade, skipped: f32) -> (Ray, Detail) {
        let rest = |vector: [f64; 3]| {
            (DVec3::from(vector) - DVec3::from(vector).as_vec3().as_dvec3()).as_vec3().into()
        };
        (
            self.rounded(),
            Detail {
                origin: rest(self.origin),
                direction: rest(self.direction),
                grade,
                skipped,
                ..Detail::NONE
            },
        )
    }
}

impl From<Ray> for Ray64 {
    #[inline(always)]
    fn from(Ray { origin, direction, tmin, tmax }: Ray) -> Ray64 {
        let widen = |[x, y, z]: [f32; 3]| [x.into(), y.into(), z.into()];
        Ray64::new(widen(origin), widen(direction)).within(tmin.into(), tmax.into())
    }
}

/// How a ray was given, as flags.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
pub struct Grade(u32);

impl Grade {
    /// As a [`Ray`].
    pub const F32: Grade = Grade(0);
    /// In `f64`, so the exact test always decides.
    pub const F64: Grade = Grade(1);
    /// From an eye, which does not see the surfaces that it lies on.
    pub const FROM_SURFACE: Grade = Grade(2);
    /// Nor are those seen that lie where `t` is 1. Only the exact test heeds this.
    pub const TO_SURFACE: Grade = Grade(4);
    /// That eye was rounded to `f32`.
    pub const ROUNDED_START: Grade = Grade(8);
    /// The point where `t` is 1 was.
    pub const ROUNDED_END: Grade = Grade(16);
    /// It has been moved into a body's space, so it has a [`Detail`] however it was given.
    pub const MOVED: Grade = Grade(32);

    /// From an eye of this width.
    pub fn of_observer(is_f64: bool) -> Grade {
        Grade::FROM_SURFACE | if is_f64 { Grade::F64 } else { Grade::ROUNDED_START }
    }

    /// Whether it has this flag.
    #[inline(always)]
    pub fn has(self, flag: Grade) -> bool {
        self.0 & flag.0 != 0
    }
}

impl std::ops::BitOr for Grade {
    type Output = Grade;

    fn bitor(self, other: Grade) -> Grade {
        Grade(self.0 | other.0)
    }
}

/// What a [`Ray`] leaves out of the ray that was given.
#[derive(Clone, Copy, Debug)]
pub struct Detail {
    /// To be added to its origin.
    pub origin: [f32; 3],
    /// To be added to its direction.
    pub direction: [f32; 3],
    /// How it was given.
    pub grade: Grade,
    /// To be added to the `t` of its hits.
    pub skipped: f32,
    /// Where it has been moved: how far from the world's zero its start and its end were, in the body's units.
    /// That is what they were rounded by.
    pub ends_in_world: [f32; 2],
}

impl Detail {
    /// Of a ray that was given in `f32`.
    pub const NONE: Detail = Detail {
        origin: [0.0; 3],
        direction: [0.0; 3],
        grade: Grade::F32,
        skipped: 0.0,
        ends_in_world: [0.0; 2],
    };
}

/// What is asked of a ray.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// The hit with the least `t`, and among equals the lowest ids.
    Closest,
    /// Whether there is a hit at all.
    Any,
    /// How many surfaces it crosses. An edge or a vertex that triangles share counts once, and a graze twice or not
    /// at all.
    Count,
    /// This many of those crossings, by `t` and then by their ids, with misses where there are too few.
    First(u32),
    /// All of them, in that order.
    All,
    /// How much light they let through, by their alpha and their transmission.
    Transmittance,
    /// The nearest point of any surface to [a point](crate::source::RayArrays::points), and among equals the lowest ids.
    Nearest,
    /// Only how the surfaces wind around that point.
    Winding,
}

impl Kind {
    /// Whether it asks about points. A ray stands for its origin plus its direction there, and its `tmax` for the greatest distance.
    pub fn is_of_points(self) -> bool {
        matches!(self, Kind::Nearest | Kind::Winding)
    }

    /// How many elements a ray has in each field's array. For all hits, that is not known ahead.
    pub fn places(self) -> usize {
        if let Kind::First(count) = self { count as usize } else { 1 }
    }
}

/// Where a ray first meets the scene, or [`Hit::MISS`].
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Hit {
    /// The distance, counted in the ray's directions.
    pub t: f32,
    /// The weight of the triangle's second vertex.
    pub u: f32,
    /// The weight of the triangle's third vertex.
    pub v: f32,
    /// The placement that was hit, counted in the source's order.
    pub instance: u32,
    /// The triangle, counted through the primitives of the instance's mesh.
    pub triangle: u32,
}

impl Hit {
    /// What a ray gets that hits nothing. Its ids read as -1 when taken as signed.
    pub const MISS: Hit = Hit { t: f32::INFINITY, u: 0.0, v: 0.0, instance: u32::MAX, triangle: u32::MAX };

    /// Whether the ray hit anything.
    pub const fn is_hit(&self) -> bool {
        self.instance != u32::MAX
    }
}

/// Where a hit lies, as the fields of these names have it. `T` is as wide as the rays.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Surface<T = f32> {
    /// [`Field::Position`](crate::field::Field::Position), or its twin in `f64`.
    pub position: [T; 3],
    /// [`Field::Normal`](crate::field::Field::Normal).
    pub normal: [f32; 3],
    /// [`Field::Offset`](crate::field::Field::Offset).
    pub offset: f32,
}

impl<T: Copy + PartialOrd + From<f32> + Add<Output = T> + Mul<Output = T>> Surface<T> {
    /// The origin for a ray in this direction. With a `tmin` of 0, that ray cannot hit this surface, and skips no other.
    pub fn spawn(&self, direction: [T; 3]) -> [T; 3] {
        let [x, y, z] = [0, 1, 2].map(|axis| T::from(self.normal[axis]) * direction[axis]);
        let step = if x + y + z < T::from(0.0) { -self.offset } else { self.offset };
        [0, 1, 2].map(|axis| self.position[axis] + T::from(self.normal[axis] * step))
    }
}

#[cfg(feature = "cust")]
// SAFETY: it is plain data, with no pointer.
unsafe impl cust_core::DeviceCopy for Ray {}
#[cfg(feature = "cust")]
// SAFETY: as above.
unsafe impl cust_core::DeviceCopy for Hit {}
