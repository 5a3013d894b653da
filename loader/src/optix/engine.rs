//! The `optix` back end.

use raykiln_kernels::batch::Batch;
use raykiln_kernels::cuda::Stream;
use raykiln_kernels::optix::trace::{PROGRAMS, Scene, Traversal};
use raykiln_kernels::optix::{BindingTable, Context, Pipeline, Programs, Root};

use super::accel::{self, Accel, Recipe};
use super::machine::{Machine, may_have_rt_cores};
use super::{Options, context, pipeline};
use crate::gpu::target::Sources;
use crate::{Backend, Bundle, Error, Kind, Report};

/// The built-in programs, and the structures that they trace.
pub struct Engine {
    // Dropped first, which waits for the launches that read the rest.
    traversal: Traversal,
    accel: Accel,
    options: Options,
    pub scene: Scene,
    pub context: Context,
}

/// Does ahead what needs no CUDA context. Whatever fails here fails again in [`Engine::start`], which reports it.
pub fn warm_up(bundle: &Bundle) {
    let parts = bundle.entry().targets.iter().filter(|part| part.kind() == accel::KIND);
    let _ = rayon::join(raykiln_kernels::optix::load, || parts.for_each(|part| drop(part.verify())));
}

impl Engine {
    /// `None` where another back end is to trace.
    pub fn start_if_chosen(
        backend: Backend,
        stream: &Stream,
        bundle: &Bundle,
        sources: Sources,
        report: &mut Report,
    ) -> Result<Option<Engine>, Error> {
        let architecture = stream.context().device().architecture;
        choose(backend, architecture, report, |report| {
            if backend == Backend::Auto {
                super::limits::check_nearness(bundle)?;
            }
            Engine::start(backend, stream, bundle, sources, report)
        })
    }

    /// `None` where `Auto` finds no RT cores.
    fn start(
        backend: Backend,
        stream: &Stream,
        bundle: &Bundle,
        sources: Sources,
        report: &mut Report,
    ) -> Result<Option<Engine>, Error> {
        let device = stream.context().device();
        let (options, machine) = (Options::of(bundle)?, Machine::of(device));
        let context = report.phases.time("optix context", || context::start(stream.context(), options))?;
        if backend == Backend::Auto && !context.has_rt_cores()? {
            return Ok(None);
        }
        if options.debug {
            report.notes.push("baked with --debug: OptiX's validation slows every launch".into());
        }

        let recipe = Recipe { scene: bundle.scene(), options, machine: &machine };
        let (accel, _) = recipe.load(&context, sources, report)?;
        let (root, handle) = match *accel.instances {
            [only] => (Root::Gas, accel.gases[only.gas as usize]),
            _ => (Root::Ias, accel.root),
        };
        let (pipeline, _) = pipeline::load(&context, &PROGRAMS, options, root, sources, report)?;
        let (centre, radius) = ball_around(bundle.bounds().unwrap_or_default());
        let scene = Scene {
            root: handle,
            placements: accel.placements.address(),
            remainders: accel.remainders.as_ref().map_or(0, |remainders| remainders.address()),
            centre,
            radius,
            longest_edge: accel.longest_edge,
            unused: 0,
            ray_types: options.ray_types,
            is_root_a_gas: (root == Root::Gas).into(),
        };
        let traversal = report
            .phases
            .time("optix records", || Traversal::new(pipeline, stream, scene, &accel.hit_records))?;
        report.optix = Some(context.activity());
        Ok(Some(Engine { traversal, accel, options, scene, context }))
    }

    /// Creates the pipeline of a user's programs, and binds it to the scene.
    pub fn load(
        &self,
        programs: &Programs,
        stream: &Stream,
        sources: Sources,
        report: &mut Report,
    ) -> Result<(Pipeline, BindingTable), Error> {
        let root = if self.scene.is_root_a_gas == 1 { Root::Gas } else { Root::Ias };
        let (pipeline, _) = pipeline::load(&self.context, programs, self.options, root, sources, report)?;
        report.optix = Some(self.context.activity());
        let records = self.scene.bind(&pipeline, stream, &self.accel.hit_records)?;
        Ok((pipeline, records))
    }

    /// # Safety
    /// The batch's memory must be as it describes until the work has run.
    pub unsafe fn enqueue(&self, stream: &Stream, kind: Kind, batch: Batch) -> Result<(), Error> {
        // SAFETY: `self` keeps the scene's memory, and the caller vouches for the batch's.
        unsafe { self.traversal.enqueue(stream, kind, batch) }.map_err(Error::from)
    }
}

/// Asked for by name, OptiX starts or fails. `Auto` tries it where there may be RT cores, and can do without.
fn choose<T>(
    backend: Backend,
    architecture: u32,
    report: &mut Report,
    start: impl FnOnce(&mut Report) -> Result<Option<T>, Error>,
) -> Result<Option<T>, Error> {
    match backend {
        Backend::Optix => start(report),
        Backend::Auto if may_have_rt_cores(architecture) => Ok(start(report).unwrap_or_else(|error| {
            report.notes.push(format!("tracing without OptiX: {error}"));
            None
        })),
        _ => Ok(None),
    }
}

/// The radius is the box's whole diagonal, with room for the rounding of a far-away centre.
fn ball_around([low, high]: [[f64; 3]; 2]) -> ([f32; 3], f32) {
    let length = |vector: [f64; 3]| vector.into_iter().fold(0.0, f64::hypot);
    let centre = [0, 1, 2].map(|axis| (low[axis] + high[axis]) / 2.0);
    let diagonal = length([0, 1, 2].map(|axis| high[axis] - low[axis]));
    (centre.map(|x| x as f32), (diagonal + 4.0 * f64::from(f32::EPSILON) * length(centre)) as f32)
}

#[cfg(test)]
mod tests {
    use raykiln_kernels::optix::Error::OldDriver;

    use super::*;

    #[test]
    fn auto_takes_optix_only_where_there_may_be_rt_cores() {
        let takes = |backend, architecture| {
            choose(backend, architecture, &mut Report::default(), |_| Ok(Some(()))).unwrap().is_some()
        };
        assert!(takes(Backend::Auto, 89) && takes(Backend::Optix, 90));
        assert!(!takes(Backend::Auto, 90) && !takes(Backend::Cuda, 89));
    }

    #[test]
    fn only_auto_falls_back_and_it_says_why() {
        let mut report = Report::default();
        let mut start = |backend| choose::<()>(backend, 89, &mut report, |_| Err(OldDriver.into()));
        assert!(matches!(start(Backend::Optix), Err(Error::Optix(OldDriver))));
        assert!(matches!(start(Backend::Auto), Ok(None)));
        assert_eq!(report.notes, [format!("tracing without OptiX: {OldDriver}")]);
    }
}
