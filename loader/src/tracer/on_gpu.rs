//! The calls that only a GPU can answer.

use std::any::Any;
use std::ffi::c_void;

use crate::backend::gpu::{ContextChoice, Gpu};
use crate::program::Launch;
use crate::{DeviceQuery, Error, Tracer, TracerBuilder};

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
        unsafe { gpu.enqueue(query, stream) }
    }

    /// Prepares to run the program with this name once for each index of one, two or three `dimensions`.
    pub fn launch(&self, name: &str, dimensions: &[u64]) -> Result<Launch<'_>, Error> {
        Launch::new(self.gpu_for("a program").map_err(Error::BadLaunch)?, name, dimensions)
    }

    /// The GPU, or why there is none for `work`.
    fn gpu_for(&self, work: &str) -> Result<&Gpu, String> {
        <dyn Any>::downcast_ref(&*self.backend).ok_or_else(|| {
            let why = String::from_iter(self.report.notes.last().map(|note| format!(" ({note})")));
            format!("{work} needs the cuda or the optix back end, and this is cpu{why}")
        })
    }
}
