//! A scene on a GPU: choosing its engine, and starting it.

use std::sync::atomic::{AtomicBool, Ordering};

use raykiln_kernels::cuda::{Context, Module, Retiring, Scratches, Working};
use raykiln_kernels::ptx;

use super::context::ContextChoice;
use super::cuda;
use super::engine::Engine;
use super::lanes::Lanes;
#[cfg(feature = "optix")]
use super::optix;
use super::programs::Programs;
use super::resident::Resident;
use crate::lazy::Lazy;
use crate::targets::{PartFinder, load_module};
use crate::{Backend, Bundle, Cache, Error, Report};

/// A scene on a GPU, ready for rays.
pub type Gpu = Retiring<GpuScene>;

pub struct GpuScene {
    programs: Programs,
    /// The same on our own kernels, where the engine is OptiX, which a graph cannot capture.
    programs_for_graphs: Lazy<Programs>,
    pub(super) engine: Box<dyn Engine>,
    pub(super) resident: Resident,
    pub(super) lanes: Lanes,
    pub(super) scratches: Scratches,
}

impl Working for GpuScene {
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

impl GpuScene {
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
            GpuScene::start_in(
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
        Ok(GpuScene {
            programs,
            programs_for_graphs: Lazy::default(),
            engine,
            resident,
            lanes: Lanes::default(),
            scratches,
        }
        .into())
    }

    pub(super) fn programs(&self, is_captured: bool) -> Result<&Programs, Error> {
        if !is_captured || self.engine.walks_own_tree() || self.resident.bundle.has_holes() {
            return Ok(&self.programs);
        }
        let load = |finder: &mut PartFinder| {
            Programs::load(&self.resident, (&cuda::CudaEngine, Backend::Cuda), finder)
        };
        self.programs_for_graphs.get_or_make(|| self.resident.with_finder(load))
    }
}
