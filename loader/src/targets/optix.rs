//! The target parts of the `optix` back end.

use raykiln_cache_format::parts::optix_options::Options;
use raykiln_cache_format::parts::{optix_accel, optix_modules};
use raykiln_cache_format::{Key, Part};
use raykiln_kernels::cuda::{self, Device};
use raykiln_kernels::optix::scene::{Accel, AccelInputs, REBUILD_FROM_TRIANGLES, check_structures};
use raykiln_kernels::optix::stored_pipeline::{self, KIND};
use raykiln_kernels::optix::{self, Context, Machine, Pipeline, Programs, Root};
use rayon::prelude::*;

use super::finder::{PartFinder, Shelves};
use crate::{Backend, Bundle, Error, PartOrigin, PartReport, Phases, Report};

/// All that a bundle's OptiX parts depend on.
pub struct Setup {
    pub bundle: Bundle,
    pub options: Options,
    pub machine: Machine,
    pub backend: Backend,
}

impl Setup {
    pub fn new(bundle: &Bundle, backend: Backend, device: &Device) -> Result<Setup, Error> {
        Ok(Setup {
            bundle: bundle.clone(),
            options: Options::of(bundle)?,
            machine: Machine::of(device),
            backend,
        })
    }

    /// `None` where `backend` does not come to OptiX.
    pub fn if_chosen(bundle: &Bundle, backend: Backend, device: &Device) -> Result<Option<Setup>, Error> {
        // Our own kernels trace every ray of a scene with holes.
        let is_chosen = !(backend == Backend::Auto && bundle.has_holes())
            && backend.tries_optix(device.architecture, bundle.bounds().unwrap_or_default())?;
        is_chosen.then(|| Setup::new(bundle, backend, device)).transpose()
    }

    /// `None` where `Auto` finds no RT cores.
    pub fn start(&self, cuda: &cuda::Context, report: &mut Report) -> Result<Option<Context>, Error> {
        let context = report.phases.time("optix context", || optix::start(cuda, self.options))?;
        Ok(self.backend.keeps_optix(&context)?.then_some(context))
    }

    pub fn accel_inputs(&self) -> AccelInputs<'_> {
        AccelInputs { scene: self.bundle.scene(), options: self.options, machine: &self.machine }
    }

    /// Restores the structures, and builds only those of which none are found that OptiX accepts. The parts are the accel and
    /// then its packs.
    pub fn accel(&self, context: &Context, finder: &mut PartFinder) -> Result<(Accel, Vec<Part>), Error> {
        let ([mut restoring, mut making], inputs) = (<[Phases; 2]>::default(), self.accel_inputs());
        let shelves = finder.shelves();
        let restore = |part: &Part| {
            let packs = restoring.time("optix check", || {
                check_structures(context, part)?;
                let packs = usable_packs(context, shelves, &optix_accel::packs_of(part));
                let packs: Option<Vec<Part>> = packs.into_iter().collect();
                Ok::<_, Error>(packs.ok_or_else(|| part.malformed("it lacks GASes that OptiX accepts"))?)
            })?;
            Ok((Accel::restore(context, (part, &packs), self.options, &mut restoring)?, packs))
        };
        let mut new_packs = Vec::new();
        let make = || {
            let found = usable_packs(context, shelves, &inputs.pack_keys()?);
            let (accel, mut packs) = inputs.make(context, (&found, REBUILD_FROM_TRIANGLES), &mut making)?;
            let part = packs.remove(0);
            new_packs
                .extend(packs.iter().zip(&found).filter(|(_, it)| it.is_none()).map(|(it, _)| it.clone()));
            Ok(((accel, packs), part))
        };
        let loaded = finder.obtain((optix_accel::KIND, inputs.key()), restore, make);
        finder.keep(optix_accel::PACK, &new_packs);
        restoring.iter().chain(making.iter()).for_each(|(name, time)| finder.report.phases.add(name, time));
        loaded.map(|((accel, packs), part)| (accel, [vec![part], packs].concat()))
    }
}

fn usable_packs(context: &Context, shelves: Shelves, keys: &[Key]) -> Vec<Option<Part>> {
    // Hashing is shared among threads, and calling OptiX is not.
    let first_whole =
        |&key: &Key| shelves.parts(key).find_map(|(_, part)| part.ok().filter(|it| it.verify().is_ok()));
    let whole: Vec<_> = keys.par_iter().map(first_whole).collect();
    let usable = |(whole, &key): (Option<Part>, &Key)| {
        let others = shelves.parts(key).filter_map(|(_, part)| part.ok());
        whole.into_iter().chain(others).find(|part| check_structures(context, part).is_ok())
    };
    whole.into_iter().zip(keys).map(usable).collect()
}

/// Creates a pipeline, compiling it only where it is not found. There is no part where OptiX's cache cannot be
/// put in a private folder; the report then says why.
pub fn pipeline(
    (context, options): (&Context, Options),
    (programs, root): (&Programs, Root),
    finder: &mut PartFinder,
) -> Result<(Pipeline, Option<Part>), Error> {
    let start = std::time::Instant::now();
    let folder = optix::check_cache_is_ours().map_err(Error::from);
    let loaded = match folder.and_then(|()| Ok(optix_modules::private_folder()?)) {
        Ok(empty) => {
            let (pipeline, part) = finder.obtain(
                (KIND, stored_pipeline::key(programs, &Machine::of(context.cuda().device()), options)),
                |part| Ok(stored_pipeline::restore(context, programs, root, part)?),
                || Ok(stored_pipeline::make(context, programs, options, root, empty.path())?),
            )?;
            (pipeline, Some(part))
        }
        Err(error) => {
            finder.report.notes.push(format!("the {KIND} is compiled afresh, and not kept: {error}"));
            finder.report.parts.push(PartReport { kind: KIND, origin: PartOrigin::Made });
            (Pipeline::new(context, programs, root)?, None)
        }
    };
    finder.report.phases.add("optix pipeline", start.elapsed());
    Ok(loaded)
}
