//! Tracing on an NVIDIA GPU, by one of two engines.

mod context;
mod cuda;
mod engine;
mod ids;
mod lane;
mod lanes;
#[cfg(feature = "optix")]
mod optix;
mod programs;
mod resident;
mod rules;
mod target;

use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, Ordering};

use raykiln_kernels::cuda::trace::Order;
use raykiln_kernels::cuda::{Address, Context, Module, Retiring, Scratches, Stream, Working};
use raykiln_kernels::field::{FieldSet, Needs};
use raykiln_kernels::ptx;
use raykiln_kernels::sieve::DeviceSieve;

pub use self::context::ContextChoice;
pub use self::cuda::Kernels;
use self::engine::Engine;
pub use self::ids::UploadedIds;
pub use self::lanes::Lanes;
use self::programs::Programs;
use self::resident::Resident;
pub use self::rules::UploadedRules;
pub use self::target::{Columns, Target};
use super::{Answering, Launching, Queueing, Ready, Room};
use crate::lazy::Lazy;
use crate::targets::{PartFinder, load_module};
use crate::{
    AllHits, Backend, Bundle, Cache, Counters, DeviceQuery, Error, Filter, Query, RaySource, Report,
};

/// A scene on a GPU, ready for rays.
pub type Gpu = Retiring<Parts>;

pub struct Parts {
    programs: Programs,
    /// The same on our own kernels, where the engine is OptiX, which a graph cannot capture.
    programs_for_graphs: Lazy<Programs>,
    engine: Box<dyn Engine>,
    resident: Resident,
    lanes: Lanes,
    scratches: Scratches,
}

impl Working for Parts {
    fn module(&self) -> &Module {
        self.resident.plain.module()
    }

    fn wait(&self) -> Result<(), raykiln_kernels::cuda::Error> {
        self.scratches
            .drain()
            .and(self.programs.wait())
            .and(self.programs_for_graphs.get().map_or(Ok(()), Programs::wait))
    }
}

impl Parts {
    /// Runs `verify` while the context starts, and tells it whether to go on: the upload takes over what is not yet hashed. No
    /// ray may be traced until the check has succeeded.
    ///
    /// # Safety
    /// As for [`ContextChoice::open`].
    pub unsafe fn start(
        backend: Backend,
        context: ContextChoice,
        (bundle, cache): (&Bundle, Option<&Cache>),
        verify: impl FnOnce(&(dyn Fn() -> bool + Sync)) + Send,
        report: &mut Report,
    ) -> Result<Gpu, Error> {
        // A thread of its own would leave the caller's rayon pool for the global one, which a fork kills.
        let is_uploading = AtomicBool::new(false);
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| verify(&|| !is_uploading.load(Ordering::Relaxed)));
            #[cfg(feature = "optix")]
            if backend == Backend::Optix {
                scope.spawn(|_| optix::warm_up(bundle));
            }
            // SAFETY: as the caller promised.
            let context = report.phases.time("context", || unsafe { context.open() })?;
            Parts::start_in(
                &context,
                backend,
                (bundle, cache),
                &is_uploading,
                &mut PartFinder::of(bundle, cache, report),
            )
        })
    }

    fn start_in(
        context: &Context,
        backend: Backend,
        (bundle, cache): (&Bundle, Option<&Cache>),
        is_uploading: &AtomicBool,
        finder: &mut PartFinder,
    ) -> Result<Gpu, Error> {
        let (module, _) = load_module(ptx::TRACE, context, finder)?;
        let resident = Resident::new(&module, bundle, cache)?;
        let (chosen, engine): (_, Box<dyn Engine>) = 'chosen: {
            #[cfg(feature = "optix")]
            {
                let attempt = optix::OptixEngine::start(backend, &resident, finder);
                if let Some(engine) =
                    backend.or_do("tracing without OptiX", &mut finder.report.notes, attempt)?
                {
                    break 'chosen (Backend::Optix, Box::new(engine));
                }
            }
            is_uploading.store(true, Ordering::Relaxed);
            let engine = finder.report.phases.time("upload", || cuda::CudaEngine::start(&resident))?;
            break 'chosen (Backend::Cuda, Box::new(engine));
        };
        let for_programs = if bundle.has_holes() { &cuda::CudaEngine } else { &*engine };
        let programs = Programs::load(&resident, (for_programs, backend), finder)?;
        let scratches = Scratches::new(context)?;
        (finder.report.backend, finder.report.device) = (chosen, context.device().name.clone());
        Ok(Parts {
            programs,
            programs_for_graphs: Lazy::default(),
            engine,
            resident,
            lanes: Lanes::default(),
            scratches,
        }
        .into())
    }

    fn programs(&self, is_captured: bool) -> Result<&Programs, Error> {
        if !is_captured || self.engine.scene().is_empty() || self.resident.bundle.has_holes() {
            return Ok(&self.programs);
        }
        let load = |finder: &mut PartFinder| {
            Programs::load(&self.resident, (&cuda::CudaEngine, Backend::Cuda), finder)
        };
        self.programs_for_graphs.get_or_make(|| self.resident.with_finder(load))
    }

    fn through<'a>(&'a self, filter: Option<&'a Filter>, needs_ids: bool) -> Result<Sifted<'a>, Error> {
        Ok(Sifted { gpu: self, filter, sieve: self.resident.sieve(filter, needs_ids)? })
    }
}

/// The scene under a filter.
struct Sifted<'a> {
    gpu: &'a Parts,
    filter: Option<&'a Filter>,
    sieve: DeviceSieve,
}

impl Target for Sifted<'_> {
    fn stream(&self) -> &Stream {
        &self.gpu.resident.stream
    }

    fn provide(&self, fields: FieldSet) -> Result<(), Error> {
        self.gpu.resident.provide(fields, self.filter)
    }

    unsafe fn enqueue(&self, order: Order) -> Result<(), Error> {
        // SAFETY: as the caller promised.
        unsafe { self.gpu.engine.enqueue(&self.gpu.resident, order, self.sieve) }
    }

    unsafe fn list_all(&self, order: Order, splits: Address, columns: Columns) -> Result<usize, Error> {
        let (crossings, tree) = (self.gpu.resident.crossings()?, self.gpu.resident.tree()?);
        // SAFETY: the BVH was verified or vouched for, and the caller vouches for the rest.
        unsafe { crossings.list_all(|order| tree.work(self.sieve, order), order, splits, columns) }
    }
}

impl Queueing for Gpu {
    fn context(&self) -> &Context {
        self.resident.stream.context()
    }

    fn program(&self, name: &str, is_captured: bool) -> Result<Ready, Error> {
        self.programs(is_captured)?.find(name)
    }

    fn with_scene(
        &self,
        stream: &Stream,
        (filters, fields): (&[&Filter], FieldSet),
        launch: Launching,
    ) -> Result<(), Error> {
        self.resident.note(stream);
        filters
            .iter()
            .copied()
            .map(Some)
            .chain([None])
            .try_for_each(|filter| self.resident.provide(fields, filter))?;
        let rules = filters.iter().map(|&filter| self.resident.rules(Some(filter)));
        launch(
            &self.programs(stream.is_captured())?.scene(self.resident.rules(None)?),
            &rules.collect::<Result<Vec<_>, _>>()?,
        )
    }

    unsafe fn enqueue(
        &self,
        query: DeviceQuery,
        filter: Option<&Filter>,
        stream: *mut c_void,
    ) -> Result<(), Error> {
        // SAFETY: the scratch is this stream's, and the caller vouches for the rest.
        unsafe {
            let stream = self.resident.borrow_stream(stream)?;
            let target = self.through(filter, query.wanted().needs(Needs::Ids))?;
            self.scratches.lend(&stream, |scratch| target.enqueue_query(query, &stream, scratch))
        }
    }

    unsafe fn list_all_in_place(
        &self,
        query: (DeviceQuery, u64),
        filter: Option<&Filter>,
        stream: *mut c_void,
        room: Room,
    ) -> Result<usize, Error> {
        // SAFETY: as the caller promised.
        unsafe {
            let stream = self.resident.borrow_stream(stream)?;
            self.through(filter, true)?.list_query(query, &stream, room)
        }
    }
}

impl Answering for Gpu {
    fn answer(&self, query: Query, filter: Option<&Filter>) -> Result<u64, Error> {
        self.lanes.trace(&self.through(filter, query.columns.wanted().needs(Needs::Ids))?, query)
    }

    fn list_all(
        &self,
        rays: &RaySource,
        fields: FieldSet,
        filter: Option<&Filter>,
    ) -> Result<AllHits, Error> {
        Ok(self.lanes.list_all(&self.through(filter, fields.needs(Needs::Ids))?, rays, fields)?.joined())
    }

    fn queueing(&self) -> Option<&dyn Queueing> {
        Some(self)
    }

    fn prepare(&self, filter: Option<&Filter>) -> Result<(), Error> {
        self.resident.prepare(filter)
    }

    fn cut_out(&self, holes: &Filter) -> Result<(), Error> {
        self.resident.cut_out(holes)
    }

    fn counters(&self) -> Counters {
        let Counters { compilations, builds } = self.engine.counters();
        Counters { compilations: compilations + Queueing::context(self).compilations(), builds }
    }
}
