//! Tracing with `cust`'s contexts, streams and buffers.

use cust::context::Context;
use cust::memory::{DeviceCopy, DeviceSlice};
use cust::stream::Stream;

use crate::{DeviceQuery, Error, Hit, Ray, Tracer, TracerBuilder};

impl TracerBuilder {
    /// Works in a `cust` context.
    ///
    /// # Safety
    /// The context must outlive this builder and its tracers.
    pub unsafe fn cust_context(self, context: &Context) -> Self {
        // SAFETY: as the caller promised.
        unsafe { self.context(context.as_raw().cast()) }
    }
}

impl Tracer {
    /// Queues finding where each ray first meets the scene.
    ///
    /// # Safety
    /// The buffers and the stream must be of the tracer's context, and the buffers outlive the work.
    pub unsafe fn cust_closest_hits(
        &self,
        rays: &DeviceSlice<Ray>,
        hits: &mut DeviceSlice<Hit>,
        stream: &Stream,
    ) -> Result<(), Error> {
        // SAFETY: as the caller promised, and there is room for each result.
        unsafe { self.enqueue(query(DeviceQuery::closest_hits, rays, hits)?, stream.as_inner().cast()) }
    }

    /// Queues finding whether each ray meets anything.
    ///
    /// # Safety
    /// As for [`Tracer::cust_closest_hits`].
    pub unsafe fn cust_occluded(
        &self,
        rays: &DeviceSlice<Ray>,
        occluded: &mut DeviceSlice<bool>,
        stream: &Stream,
    ) -> Result<(), Error> {
        // SAFETY: as the caller promised, and there is room for each result.
        unsafe { self.enqueue(query(DeviceQuery::occlusion, rays, occluded)?, stream.as_inner().cast()) }
    }
}

fn query<T: DeviceCopy>(
    ask: fn(u64, u64, usize) -> DeviceQuery,
    rays: &DeviceSlice<Ray>,
    results: &DeviceSlice<T>,
) -> Result<DeviceQuery, Error> {
    if rays.len() != results.len() {
        return Err(Error::BadQuery(format!("{} rays have room for {} results", rays.len(), results.len())));
    }
    Ok(ask(rays.as_device_ptr().as_raw(), results.as_device_ptr().as_raw(), rays.len()))
}
