//! Rays in, results out.

use std::ffi::c_void;

use raykiln_loader::{DeviceQuery, Field, Hit, Query, Ray, Ray64, RaySource};

use crate::arguments::{self, Growing, array, array_mut, borrow};
use crate::status::{Failure, RaykilnStatus, guard};
use crate::tracer::RaykilnTracer;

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

/// A batch of rays, with room for each one's result. Give `hits` or `occluded`, and leave what is not wanted null.
#[repr(C)]
pub struct RaykilnQuery {
    /// Set it to `sizeof(RaykilnQuery)`.
    pub size: usize,
    /// How many rays there are.
    pub count: usize,
    /// On a GPU, they must be aligned to 16 bytes.
    pub rays: *const RaykilnRay,
    /// Gets each ray's closest hit.
    pub hits: *mut RaykilnHit,
    /// Beside `hits`, gets three floats a ray: the unit normal of the triangle's front, or zeros.
    pub normals: *mut f32,
    /// Gets 1 where a ray meets anything, else 0. That is faster to find than a hit.
    pub occluded: *mut u8,
    /// One counter, to which the number of invalid rays is added.
    pub invalid_rays: *mut u64,
    /// In place of `rays`, and aligned likewise.
    pub rays64: *const RaykilnRay64,
}

// SAFETY: it begins with its size, and has only numbers and pointers.
unsafe impl Growing for RaykilnQuery {
    const FIRST_SIZE: usize = 56;
}

impl RaykilnQuery {
    fn wants_hits(&self) -> Result<bool, Failure> {
        if self.count > 0 && self.hits.is_null() == self.occluded.is_null() {
            return Err(Failure::argument("a query takes exactly one of hits and occluded".into()));
        }
        Ok(self.occluded.is_null())
    }

    fn is_f64(&self) -> Result<bool, Failure> {
        if !self.rays.is_null() && !self.rays64.is_null() {
            return Err(Failure::argument("a query takes only one of rays and rays64".into()));
        }
        Ok(!self.rays64.is_null())
    }
}

/// Answers a query whose arrays are in host memory, on any back end, and waits for that.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_trace(
    tracer: *const RaykilnTracer,
    query: *const RaykilnQuery,
) -> RaykilnStatus {
    // SAFETY: the caller keeps the header's rules, the layouts are the same, and a zero byte is a `bool`.
    guard(|| unsafe {
        let (tracer, given) = (borrow(tracer, "tracer")?, arguments::read(query, "query")?);
        let count = given.count;
        let rays = match given.is_f64()? {
            true => RaySource::Rays64(array(given.rays64.cast(), count, "rays64")?),
            false => RaySource::Rays(array(given.rays.cast(), count, "rays")?),
        };
        let mut query = if given.wants_hits()? {
            Query::closest(rays).field(Field::Hit, array_mut(given.hits.cast::<Hit>(), count, "hits")?)
        } else {
            array_mut(given.occluded, count, "occluded")?.fill(0);
            Query::any(rays, array_mut(given.occluded.cast(), count, "occluded")?)
        };
        if !given.normals.is_null() {
            query = query.normals(array_mut(given.normals.cast(), count, "normals")?);
        }
        let counter = array_mut(given.invalid_rays, (!given.invalid_rays.is_null()).into(), "invalid_rays")?;
        let outcome = tracer.0.trace(query)?;
        counter.iter_mut().for_each(|total| *total = total.wrapping_add(outcome.invalid_rays));
        Ok(())
    })
}

/// Queues a query on `stream`, and returns without waiting. Its arrays and its counter are in GPU memory of the
/// tracer's context, and must last until the stream has done the work.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_trace_device(
    tracer: *const RaykilnTracer,
    query: *const RaykilnQuery,
    stream: *mut c_void,
) -> RaykilnStatus {
    // SAFETY: the caller keeps the header's rules.
    guard(|| unsafe {
        let (tracer, given) = (borrow(tracer, "tracer")?, arguments::read(query, "query")?);
        let rays = if given.is_f64()? { given.rays64 as u64 } else { given.rays as u64 };
        let query = if given.wants_hits()? {
            DeviceQuery::closest_hits(rays, given.hits as u64, given.count)
        } else {
            DeviceQuery::occlusion(rays, given.occluded as u64, given.count)
        };
        let query = if given.is_f64()? { query.in_f64() } else { query };
        let query = query.normals(given.normals as u64).count_invalid_rays(given.invalid_rays as u64);
        Ok(tracer.0.enqueue(query, stream)?)
    })
}
