//! Tracing on an NVIDIA GPU, by one of two engines.

mod context;
mod cuda;
mod engine;
mod lanes;
#[cfg(feature = "optix")]
mod optix;
mod programs;

use std::ffi::c_void;

use raykiln_kernels::cuda::trace::Order;
use raykiln_kernels::cuda::{Context, Scratches, Stream};
use raykiln_kernels::ptx;

pub use self::context::ContextChoice;
use self::engine::Engine;
use self::programs::Programs;
pub use self::programs::Ready;
use super::seam::Answering;
use crate::targets::{PartFinder, load_module};
use crate::{Backend, Bundle, Cache, Counters, DeviceQuery, Error, Query, Report};

/// A scene on a GPU, ready for rays.
pub struct Gpu {
    // Dropped first, which waits for the launches that read the rest.
    pub programs: Programs,
    stream: Stream,
    engine: Box<dyn Engine>,
    lanes: lanes::Lanes,
    scratches: Scratches,
}

impl Gpu {
    /// Runs `verify` while the context starts and the BVH is uploaded. No ray may be traced unless it succeeds.
    ///
    /// # Safety
    /// As for [`ContextChoice::open`].
    pub unsafe fn start(
        backend: Backend,
        context: ContextChoice,
        (bundle, cache): (&Bundle, Option<&Cache>),
        verify: impl FnOnce() + Send,
        report: &mut Report,
    ) -> Result<Gpu, Error> {
        // A thread of its own would leave the caller's rayon pool for the global one, which a fork kills.
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| verify());
            #[cfg(feature = "optix")]
            if backend == Backend::Optix {
                scope.spawn(|_| optix::warm_up(bundle));
            }
            // SAFETY: as the caller promised.
            let context = report.phases.time("context", || unsafe { context.open() })?;
            Gpu::start_in(&context, backend, bundle, &mut PartFinder::of(bundle, cache, report))
        })
    }

    #[cfg_attr(not(feature = "optix"), expect(unused_variables))]
    fn start_in(
        context: &Context,
        backend: Backend,
        bundle: &Bundle,
        finder: &mut PartFinder,
    ) -> Result<Gpu, Error> {
        let (module, _) = load_module(ptx::TRACE, context, finder)?;
        let stream = Stream::new(context)?;
        let (backend, engine): (_, Box<dyn Engine>) = 'chosen: {
            #[cfg(feature = "optix")]
            {
                let attempt = optix::OptixEngine::start(backend, bundle, (&module, &stream), finder);
                if let Some(engine) =
                    backend.or_do("tracing without OptiX", &mut finder.report.notes, attempt)?
                {
                    break 'chosen (Backend::Optix, Box::new(engine));
                }
            }
            let engine = finder.report.phases.time("upload", || cuda::upload(bundle, &module, &stream))?;
            break 'chosen (Backend::Cuda, Box::new(engine));
        };
        let programs = Programs::load(bundle, &*engine, &stream, finder)?;
        let scratches = Scratches::new(context)?;
        (finder.report.backend, finder.report.device) = (backend, context.device().name.clone());
        Ok(Gpu { programs, stream, engine, lanes: lanes::Lanes::default(), scratches })
    }

    pub fn context(&self) -> &Context {
        self.stream.context()
    }

    /// The application's stream, to queue work on. `refusal` makes the error for one that will not do.
    ///
    /// # Safety
    /// `handle` must be null or a `CUstream` of this context, and outlive the result.
    pub unsafe fn borrow_stream(
        &self,
        handle: *mut c_void,
        refusal: fn(String) -> Error,
    ) -> Result<Stream, Error> {
        // SAFETY: as the caller promised.
        let stream = unsafe { Stream::borrowed(self.context(), handle) };
        // Launches share scratch and parameters by way of events, and a captured event never passes.
        if stream.is_capturing()? {
            return Err(refusal(
                "a CUDA graph cannot capture a tracer's work; queue it outside the capture".into(),
            ));
        }
        Ok(stream)
    }

    /// # Safety
    /// As for [`Tracer::enqueue`](crate::Tracer::enqueue).
    pub unsafe fn enqueue(&self, query: DeviceQuery, stream: *mut c_void) -> Result<(), Error> {
        query.check()?;
        // SAFETY: as the caller promised.
        let stream = unsafe { self.borrow_stream(stream, Error::BadQuery)? };
        self.scratches.lend(&stream, |scratch| {
            let mut orders =
                query.launches().map(|batch| Order { stream: &stream, scratch, kind: query.kind, batch });
            // SAFETY: the scratch is this stream's, and the caller vouches for the rest.
            orders.try_for_each(|order| unsafe { self.engine.enqueue(order) })
        })
    }
}

impl Answering for Gpu {
    fn answer(&self, query: Query) -> Result<u64, Error> {
        self.lanes.trace(&*self.engine, &self.stream, query)
    }

    fn counters(&self) -> Counters {
        let Counters { compilations, builds } = self.engine.counters();
        Counters { compilations: compilations + self.context().compilations(), builds }
    }
}
