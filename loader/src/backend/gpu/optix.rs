//! The `optix` engine: our programs, on structures that OptiX built.

use raykiln_cache_format::parts::optix_accel;
use raykiln_cache_format::parts::program::Compiled;
use raykiln_kernels::cuda::trace::Order;
use raykiln_kernels::cuda::{self, Stream};
use raykiln_kernels::optix::scene::Accel;
use raykiln_kernels::optix::trace::{PROGRAMS, Traversal, with_programs};
use raykiln_kernels::optix::{BindingTable, Context, Pipeline};
use raykiln_kernels::program::LaunchConstant;
use raykiln_kernels::sieve::DeviceSieve;
use rayon::prelude::*;

use super::engine::Engine;
use super::resident::Resident;
use crate::backend::Code;
use crate::targets::PartFinder;
use crate::targets::optix::{Setup, pipeline};
use crate::{Backend, Bundle, Counters, Error};

pub struct OptixEngine {
    traversal: Traversal,
    accel: Accel,
    context: Context,
    setup: Setup,
}

/// Does ahead what needs no CUDA context. Whatever fails here fails again in the start, which reports it.
pub fn warm_up(bundle: &Bundle) {
    let parts = bundle
        .entry()
        .targets
        .par_iter()
        .filter(|part| [optix_accel::KIND, optix_accel::PACK].contains(&part.kind()));
    let _ = rayon::join(raykiln_kernels::optix::load, || parts.for_each(|part| drop(part.verify())));
}

impl OptixEngine {
    /// `None` where `backend` does not come to OptiX.
    pub fn start(
        backend: Backend,
        resident: &Resident,
        finder: &mut PartFinder,
    ) -> Result<Option<OptixEngine>, Error> {
        let Resident { bundle, stream, .. } = resident;
        let Some(setup) = Setup::if_chosen(bundle, backend, stream.context().device())? else {
            return Ok(None);
        };
        let Some(context) = setup.start(stream.context(), finder.report)? else { return Ok(None) };
        if setup.options.debug {
            finder.report.notes.push("baked with --debug: OptiX's validation slows every launch".into());
        }
        let (accel, _) = setup.accel(&context, finder)?;
        let scene = accel.for_device(bundle.bounds().unwrap_or_default());
        let (pipeline, _) = pipeline((&context, setup.options), (&PROGRAMS, scene.root_kind()), finder)?;
        let traversal = finder
            .report
            .phases
            .time("optix records", || Traversal::new(pipeline, stream, scene, &accel.hit_records))?;
        finder.report.optix = Some(context.activity());
        Ok(Some(OptixEngine { traversal, accel, context, setup }))
    }
}

impl Engine for OptixEngine {
    /// Our own kernels answer what OptiX cannot, or not exactly.
    unsafe fn enqueue(&self, resident: &Resident, order: Order, sieve: DeviceSieve) -> Result<(), Error> {
        let Order { stream, kind, batch, .. } = order;
        if order.suits_optix() && sieve.rules == 0 {
            // SAFETY: `self` keeps the scene's memory, and the caller vouches for the batch's.
            return Ok(unsafe { self.traversal.enqueue(stream, kind, batch, sieve.ids) }?);
        }
        // SAFETY: the BVH was verified or vouched for, and the caller vouches for the rest.
        unsafe { resident.enqueue(order, sieve) }
    }

    fn load(
        &self,
        (file, _): (&Compiled, &Bundle),
        stream: &Stream,
        finder: &mut PartFinder,
    ) -> Result<Box<dyn Code>, Error> {
        let scene = &self.traversal.scene;
        let (pipeline, _) = with_programs(Some(file), |programs| {
            pipeline((&self.context, self.setup.options), (programs, scene.root_kind()), finder)
        })?;
        finder.report.optix = Some(self.context.activity());
        let records = scene.bind(&pipeline, stream, &self.accel.hit_records)?;
        Ok(Box::new(BoundPipeline(pipeline, records)))
    }

    fn scene(&self) -> &[u8] {
        bytemuck::bytes_of(&self.traversal.scene)
    }

    fn counters(&self) -> Counters {
        let activity = self.context.activity();
        Counters { compilations: activity.modules_compiled, builds: activity.structures_built }
    }
}

struct BoundPipeline(Pipeline, BindingTable);

impl Code for BoundPipeline {
    fn wait(&self) -> Result<(), cuda::Error> {
        self.0.wait()
    }

    unsafe fn enqueue(&self, stream: &Stream, index: usize, constant: &LaunchConstant) -> Result<(), Error> {
        let extent = constant.extent.map(|length| length as u32);
        // SAFETY: the constant is the programs' parameter, and the caller vouches for its memory.
        Ok(unsafe { self.0.launch(stream, (&self.1, index), extent, *constant) }?)
    }
}
