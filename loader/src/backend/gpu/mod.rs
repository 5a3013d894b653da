//! Tracing on an NVIDIA GPU, by one of two engines.

mod context;
mod cuda;
mod engine;
mod lane;
mod lanes;
#[cfg(feature = "optix")]
mod optix;
mod programs;
mod resident;

use std::ffi::c_void;

use bytemuck::Zeroable;
use raykiln_kernels::batch::{Batch, MAX_RAYS_PER_LAUNCH};
use raykiln_kernels::cuda::trace::Order;
use raykiln_kernels::cuda::{Context, Scratches, Stream};
use raykiln_kernels::field::{FieldSet, Needs};
use raykiln_kernels::ptx;

pub use self::context::ContextChoice;
use self::engine::Engine;
use self::programs::Programs;
pub use self::programs::Ready;
use self::resident::Resident;
use super::seam::Answering;
use crate::targets::{PartFinder, load_module};
use crate::{
    AllHits, Backend, Bundle, Cache, Counters, DeviceQuery, Error, Field, Filter, Kind, Query, RaySource,
    Report,
};

/// A scene on a GPU, ready for rays.
pub struct Gpu {
    // Dropped first, which waits for the launches that read the rest.
    pub programs: Programs,
    engine: Box<dyn Engine>,
    pub resident: Resident,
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
            Gpu::start_in(&context, backend, (bundle, cache), &mut PartFinder::of(bundle, cache, report))
        })
    }

    #[cfg_attr(not(feature = "optix"), expect(unused_variables))]
    fn start_in(
        context: &Context,
        backend: Backend,
        (bundle, cache): (&Bundle, Option<&Cache>),
        finder: &mut PartFinder,
    ) -> Result<Gpu, Error> {
        let (module, _) = load_module(ptx::TRACE, context, finder)?;
        let resident = Resident::new(&module, bundle, cache)?;
        let (backend, engine): (_, Box<dyn Engine>) = 'chosen: {
            #[cfg(feature = "optix")]
            {
                let attempt = optix::OptixEngine::start(backend, &resident, finder);
                if let Some(engine) =
                    backend.or_do("tracing without OptiX", &mut finder.report.notes, attempt)?
                {
                    break 'chosen (Backend::Optix, Box::new(engine));
                }
            }
            let engine = finder.report.phases.time("upload", || cuda::CudaEngine::start(&resident))?;
            break 'chosen (Backend::Cuda, Box::new(engine));
        };
        let programs = Programs::load(&resident, &*engine, finder)?;
        let scratches = Scratches::new(context)?;
        (finder.report.backend, finder.report.device) = (backend, context.device().name.clone());
        Ok(Gpu { programs, engine, resident, lanes: lanes::Lanes::default(), scratches })
    }

    pub fn context(&self) -> &Context {
        self.resident.stream.context()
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
    pub unsafe fn enqueue(
        &self,
        query: DeviceQuery,
        filter: Option<&Filter>,
        stream: *mut c_void,
    ) -> Result<(), Error> {
        if query.kind == Kind::All {
            return Err(Error::BadQuery(
                "the room for all hits is not known ahead: call all_hits_on_gpu".into(),
            ));
        }
        query.check()?;
        // SAFETY: as the caller promised.
        let stream = unsafe { self.borrow_stream(stream, Error::BadQuery)? };
        let sieve = self.resident.sieve(filter, query.wanted().needs(Needs::Ids))?;
        self.scratches.lend(&stream, |scratch| {
            let mut orders = query.launches().map(|batch| Order {
                stream: &stream,
                scratch,
                kind: query.kind,
                batch,
                sieve,
            });
            // SAFETY: the scratch is this stream's, and the caller vouches for the rest.
            orders.try_for_each(|order| unsafe { self.engine.enqueue(&self.resident, order) })
        })
    }

    /// # Safety
    /// As for [`Tracer::all_hits_on_gpu`](crate::Tracer::all_hits_on_gpu).
    pub unsafe fn list_all_in_place(
        &self,
        (query, splits): (DeviceQuery, u64),
        filter: Option<&Filter>,
        stream: *mut c_void,
        room: impl FnOnce(usize) -> Vec<(Field, u64)>,
    ) -> Result<usize, Error> {
        let faults = [
            (
                query.kind != Kind::All || query.wanted() != FieldSet::default(),
                "the query must be for all hits, and have no fields yet",
            ),
            (query.count > MAX_RAYS_PER_LAUNCH, "all hits can be listed for at most 2^30 rays at once"),
            (splits == 0 || !splits.is_multiple_of(8), "the splits are null, or not aligned for their type"),
        ];
        faults
            .into_iter()
            .try_for_each(|(is_so, fault)| if is_so { Err(Error::BadQuery(fault.into())) } else { Ok(()) })?;
        query.check()?;
        let columns = |total| {
            let whole =
                room(total).into_iter().fold(query, |query, (field, array)| query.field(field, array));
            whole.check().map(|()| whole.columns())
        };
        let (batch, sieve) =
            (query.launches().next().unwrap_or(Batch::zeroed()), self.resident.sieve(filter, true)?);
        // SAFETY: as the caller promised.
        unsafe {
            let order = Order {
                stream: &self.borrow_stream(stream, Error::BadQuery)?,
                scratch: 0,
                kind: Kind::All,
                batch,
                sieve,
            };
            self.resident.crossings()?.list_all(self.resident.tree()?, order, splits, columns)
        }
    }
}

impl Answering for Gpu {
    fn answer(&self, query: Query, filter: Option<&Filter>) -> Result<u64, Error> {
        let sieve = self.resident.sieve(filter, query.columns.wanted().needs(Needs::Ids))?;
        self.lanes.trace((&*self.engine, &self.resident), query, sieve)
    }

    fn list_all(
        &self,
        rays: &RaySource,
        fields: FieldSet,
        filter: Option<&Filter>,
    ) -> Result<AllHits, Error> {
        self.lanes.list_all(
            &self.resident,
            rays,
            fields,
            self.resident.sieve(filter, fields.needs(Needs::Ids))?,
        )
    }

    fn prepare(&self, filter: Option<&Filter>) -> Result<(), Error> {
        self.resident.prepare(filter)
    }

    fn counters(&self) -> Counters {
        let Counters { compilations, builds } = self.engine.counters();
        Counters { compilations: compilations + self.context().compilations(), builds }
    }
}
