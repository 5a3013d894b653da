//! Rays in, results out.

use std::ffi::c_void;

use raykiln_loader::{DeviceQuery, Field, Hit, Query, RaySource};

use crate::arguments::{self, Growing, array, array_mut, borrow};
use crate::ray::{RaykilnHit, RaykilnRay, RaykilnRay64};
use crate::status::{Failure, RaykilnStatus, guard};
use crate::tracer::RaykilnTracer;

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
