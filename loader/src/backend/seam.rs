//! All that a tracer asks of a back end.

use raykiln_kernels::field::FieldSet;

use crate::{AllHits, Counters, Error, Filter, Query, RaySource};

/// Queries, rays and filters have been checked.
pub trait Answering: Send + Sync {
    /// Returns how many of the rays were invalid.
    fn answer(&self, query: Query, filter: Option<&Filter>) -> Result<u64, Error>;

    fn list_all(&self, rays: &RaySource, fields: FieldSet, filter: Option<&Filter>)
    -> Result<AllHits, Error>;

    /// Does now whatever a query would do the first time.
    fn prepare(&self, filter: Option<&Filter>) -> Result<(), Error>;

    /// Is told once, before any query, what a ray with no filter passes through in a bundle that has holes.
    fn cut_out(&self, _holes: &Filter) -> Result<(), Error> {
        Ok(())
    }

    fn counters(&self) -> Counters {
        Counters::default()
    }

    /// `None` on the CPU.
    #[cfg(feature = "cuda")]
    fn queueing(&self) -> Option<&dyn Queueing> {
        None
    }
}

/// Is given the number of all hits, and gives the address of an array for each field that is wanted.
#[cfg(feature = "cuda")]
pub type Room<'a> = Box<dyn FnOnce(usize) -> Vec<(crate::Field, u64)> + 'a>;

/// Is given what a program is told of the scene, and the address that stands for each of some filters.
#[cfg(feature = "cuda")]
pub type Launching<'a> = &'a mut dyn FnMut(&[u8], &[u64]) -> Result<(), Error>;

/// What a GPU can do besides. Queries and filters have been checked.
#[cfg(feature = "cuda")]
pub trait Queueing {
    fn context(&self) -> &raykiln_kernels::cuda::Context;

    /// For a stream that is captured, or for any other.
    fn program(&self, name: &str, is_captured: bool) -> Result<super::Ready, Error>;

    /// Calls `launch`, which queues its work on `stream`. The scene stays as it is for that, and has what the fields need.
    fn with_scene(
        &self,
        stream: &raykiln_kernels::cuda::Stream,
        filters: (&[&Filter], FieldSet),
        launch: Launching,
    ) -> Result<(), Error>;

    /// # Safety
    /// As for [`Tracer::enqueue`](crate::Tracer::enqueue).
    unsafe fn enqueue(
        &self,
        query: crate::DeviceQuery,
        filter: Option<&Filter>,
        stream: *mut std::ffi::c_void,
    ) -> Result<(), Error>;

    /// # Safety
    /// As for [`Tracer::all_hits_on_gpu`](crate::Tracer::all_hits_on_gpu).
    unsafe fn list_all_in_place(
        &self,
        query: (crate::DeviceQuery, u64),
        filter: Option<&Filter>,
        stream: *mut std::ffi::c_void,
        room: Room,
    ) -> Result<usize, Error>;
}
