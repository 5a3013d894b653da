//! The calls that only a GPU can answer.

use std::any::Any;
use std::ffi::c_void;

use crate::backend::gpu::{ContextChoice, Gpu};
use crate::program::Launch;
use crate::{DeviceQuery, Error, Field, Tracer, TracerBuilder};

impl TracerBuilder {
    /// Which GPU's primary context to use, as CUDA counts them. The default is 0.
    pub fn device(self, ordinal: u32) -> Self {
        Self { context: ContextChoice::Primary(ordinal), ..self }
    }

    /// Uses the application's own `CUcontext`.
    ///
    /// # Safety
    /// `context` must be a CUDA context that outlives this builder and its tracers.
    pub unsafe fn context(self, context: *mut c_void) -> Self {
        Self { context: ContextChoice::Borrowed(context.expose_provenance()), ..self }
    }
}

impl Tracer {
    /// Queues a query whose rays and results stay on the GPU, and returns without waiting.
    ///
    /// # Safety
    /// `stream` must be null or a `CUstream` of the tracer's context. The query's addresses must be memory of
    /// that context, of the sizes that it documents, and stay so until the stream has done the work.
    pub unsafe fn enqueue(&self, query: DeviceQuery, stream: *mut c_void) -> Result<(), Error> {
        let gpu = self.gpu_for("a query of GPU memory").map_err(Error::BadQuery)?;
        // SAFETY: as the caller promised.
        unsafe { gpu.enqueue(query, self.filter.as_ref(), stream) }
    }

    /// Lists all hits of rays on the GPU, and waits for that. The query is of [`Kind::All`](crate::Kind::All), with no
    /// fields. `splits` gets a `u64` for each ray, where its hits begin, and then their number. Once that is known,
    /// `room` is called with it, and gives the address of an array for each field that is wanted. Returns that number.
    ///
    /// # Safety
    /// As for [`Tracer::enqueue`], for `splits` and those arrays too.
    pub unsafe fn all_hits_on_gpu(
        &self,
        query: DeviceQuery,
        splits: u64,
        stream: *mut c_void,
        room: impl FnOnce(usize) -> Vec<(Field, u64)>,
    ) -> Result<usize, Error> {
        let gpu = self.gpu_for("a query of GPU memory").map_err(Error::BadQuery)?;
        // SAFETY: as the caller promised.
        unsafe { gpu.list_all_in_place((query, splits), self.filter.as_ref(), stream, room) }
    }

    /// Prepares to run the program with this name once for each index of one, two or three `dimensions`. This
    /// tracer's filter goes to each of its `raykiln::Filter`s that is given no other.
    pub fn launch(&self, name: &str, dimensions: &[u64]) -> Result<Launch<'_>, Error> {
        Launch::new(
            self.gpu_for("a program").map_err(Error::BadLaunch)?,
            self.filter.as_ref(),
            name,
            dimensions,
        )
    }

    /// The GPU, or why there is none for `work`.
    fn gpu_for(&self, work: &str) -> Result<&Gpu, String> {
        <dyn Any>::downcast_ref(&*self.backend).ok_or_else(|| {
            let why = String::from_iter(self.report.notes.last().map(|note| format!(" ({note})")));
            format!("{work} needs the cuda or the optix back end, and this is cpu{why}")
        })
    }
}
