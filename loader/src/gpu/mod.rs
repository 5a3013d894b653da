//! Tracing on an NVIDIA GPU.

mod device_query;
pub mod pipeline;
mod streaming;
pub mod target;

use std::ffi::c_void;
use std::ptr::with_exposed_provenance_mut;
use std::sync::{Mutex, PoisonError};

use raykiln_kernels::batch::Batch;
use raykiln_kernels::cuda::trace::Traversal;
use raykiln_kernels::cuda::{Context, Device, Stream};

pub use device_query::DeviceQuery;

#[cfg(feature = "optix")]
use crate::optix;
use crate::program::loaded::Programs;
use crate::{Backend, Bundle, Cache, Counters, Error, Kind, MappedBvh, Query, Report};

/// Which context to work in.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Choice {
    /// That of the GPU with this number.
    Primary(u32),
    /// The application's, by its address.
    Borrowed(usize),
}

impl Default for Choice {
    fn default() -> Self {
        Choice::Primary(0)
    }
}

impl Choice {
    /// # Safety
    /// A borrowed context must outlive the result and everything made in it.
    pub unsafe fn open(self) -> Result<Context, Error> {
        Ok(match self {
            Choice::Primary(ordinal) => Context::primary(Device::open(ordinal)?)?,
            // SAFETY: as the caller promised.
            Choice::Borrowed(address) => unsafe { Context::borrowed(with_exposed_provenance_mut(address))? },
        })
    }
}

/// What traces a batch.
pub(crate) enum Engine {
    Cuda(Box<Traversal>),
    #[cfg(feature = "optix")]
    Optix(Box<optix::engine::Engine>),
}

/// A scene on a GPU, ready for rays.
pub(crate) struct Gpu {
    // Dropped first, which waits for the launches that read the rest.
    pub programs: Programs,
    stream: Stream,
    engine: Engine,
    own: (raykiln_kernels::cuda::Module, Bundle, Mutex<Option<Traversal>>),
    lanes: streaming::Lanes,
}

impl Gpu {
    /// The bundle's BVH need not have been checked yet, but must be before a ray is traced.
    pub fn start(
        backend: Backend,
        context: &Context,
        bundle: &Bundle,
        cache: Option<&Cache>,
        report: &mut Report,
    ) -> Result<Gpu, Error> {
        let sources = target::Sources::of(bundle, cache);
        // An OptiX tracer needs it too, for what OptiX cannot do.
        let (module, _) = pipeline::TRACE.load(context, sources, report)?;
        let stream = Stream::new(context)?;
        let (backend, engine) = match start_optix(backend, &stream, bundle, sources, report)? {
            Some(engine) => (Backend::Optix, engine),
            None => {
                let arrays = MappedBvh::unchecked_arrays(bundle.scene());
                let traversal = report.phases.time("upload", || Traversal::new(&module, &stream, arrays))?;
                (Backend::Cuda, Engine::Cuda(Box::new(traversal)))
            }
        };
        let programs = Programs::load(bundle, &engine, &stream, sources, report)?;
        (report.backend, report.device) = (backend, context.device().name.clone());
        Ok(Gpu {
            programs,
            stream,
            engine,
            own: (module, bundle.clone(), Mutex::default()),
            lanes: streaming::Lanes::default(),
        })
    }

    pub fn counters(&self) -> Counters {
        let own = Counters { compilations: self.context().compilations(), builds: 0 };
        match &self.engine {
            Engine::Cuda(_) => own,
            #[cfg(feature = "optix")]
            Engine::Optix(engine) => {
                let optix = engine.context.activity();
                Counters {
                    compilations: own.compilations + optix.modules_compiled,
                    builds: optix.structures_built,
                }
            }
        }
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
        // Launches share counters and parameters by way of events, and a captured event never passes.
        if stream.is_capturing()? {
            return Err(refusal(
                "a CUDA graph cannot capture a tracer's work; queue it outside the capture".into(),
            ));
        }
        Ok(stream)
    }

    /// Returns how many rays were invalid.
    pub fn trace(&self, query: Query) -> Result<u64, Error> {
        self.lanes.trace(self, query)
    }

    /// # Safety
    /// The batch's memory must be as it describes until the work has run.
    unsafe fn enqueue(&self, stream: &Stream, kind: Kind, batch: Batch) -> Result<(), Error> {
        match &self.engine {
            // SAFETY: the BVH was verified or vouched for, and the caller vouches for the batch.
            Engine::Cuda(traversal) => unsafe { traversal.enqueue(stream, kind, batch) }.map_err(Error::from),
            #[cfg(feature = "optix")]
            Engine::Optix(_) if !batch.suits_optix() => {
                let (module, bundle, own) = &self.own;
                let mut own = own.lock().unwrap_or_else(PoisonError::into_inner);
                let own = match &mut *own {
                    Some(own) => own,
                    None => own.insert(Traversal::new(
                        module,
                        &self.stream,
                        MappedBvh::unchecked_arrays(bundle.scene()),
                    )?),
                };
                // SAFETY: as above.
                unsafe { own.enqueue(stream, kind, batch) }.map_err(Error::from)
            }
            #[cfg(feature = "optix")]
            // SAFETY: as the caller promised.
            Engine::Optix(engine) => unsafe { engine.enqueue(stream, kind, batch) },
        }
    }
}

/// `None` where our own kernels are to trace.
#[cfg_attr(not(feature = "optix"), expect(unused_variables))]
fn start_optix(
    backend: Backend,
    stream: &Stream,
    bundle: &Bundle,
    sources: target::Sources,
    report: &mut Report,
) -> Result<Option<Engine>, Error> {
    #[cfg(feature = "optix")]
    if let Some(engine) = optix::engine::Engine::start_if_chosen(backend, stream, bundle, sources, report)? {
        return Ok(Some(Engine::Optix(Box::new(engine))));
    }
    Ok(None)
}
