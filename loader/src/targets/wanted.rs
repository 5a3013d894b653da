//! Which target parts a bundle needs on a GPU.

use raykiln_cache_format::parts::cuda_pipeline;
use raykiln_cache_format::parts::program::Compiled;
use raykiln_cache_format::{Key, Part};
use raykiln_kernels::cuda::{Context, Device};
use raykiln_kernels::{program, ptx};

use super::cuda::load_module;
use super::finder::PartFinder;
use crate::{Backend, Bundle, Error, Report};

type Make = Box<dyn Fn(&Context, PartFinder, &mut Report) -> Result<Option<Part>, Error>>;

/// A target part that need not exist yet.
pub struct TargetPart {
    /// Such as `cuda-pipeline`.
    pub kind: &'static str,
    /// Its name in a cache.
    pub key: Key,
    /// The architecture, or the GPU and driver, that it is tied to.
    pub machine: String,
    /// The first program of the file that it compiles, if that is a user's.
    pub program: Option<String>,
    /// For a `cuda-pipeline`, what it compiles.
    pub ptx: Option<String>,
    make: Make,
}

impl TargetPart {
    /// Restores it from where it is found, or else makes it. `None` where there can be none, or `auto` does without.
    pub fn make(
        &self,
        context: &Context,
        finder: PartFinder,
        report: &mut Report,
    ) -> Result<Option<Part>, Error> {
        (self.make)(context, finder, report)
    }
}

/// What a tracer of this back end would look for on this GPU. Listing them creates no context.
#[cfg_attr(not(feature = "optix"), expect(unused_variables))]
pub fn wanted(
    bundle: &Bundle,
    backend: Backend,
    device: &Device,
    report: &mut Report,
) -> Result<Vec<TargetPart>, Error> {
    let parts = wanted_for_cuda(bundle, device.architecture)?.into_iter();
    #[cfg(feature = "optix")]
    let parts = parts.chain(wanted_for_optix(bundle, backend, device, report)?);
    Ok(parts.collect())
}

/// The cubins of the tracer and of each file of programs, for any GPU of one architecture.
pub fn wanted_for_cuda(bundle: &Bundle, architecture: u32) -> Result<Vec<TargetPart>, Error> {
    let part = |file: Option<Compiled>| {
        let ptx = file.as_ref().map_or_else(|| ptx::TRACE.into(), program::cuda_ptx);
        TargetPart {
            kind: cuda_pipeline::KIND,
            key: cuda_pipeline::key(&ptx, architecture),
            machine: format!("sm_{architecture}"),
            program: file.as_ref().map(first_program),
            ptx: Some(ptx.clone()),
            make: Box::new(move |context, finder, report| {
                Ok(Some(load_module(&ptx, context, finder, report)?.1))
            }),
        }
    };
    Ok(files(bundle)?.map(part).collect())
}

#[cfg(feature = "optix")]
fn wanted_for_optix(
    bundle: &Bundle,
    backend: Backend,
    device: &Device,
    report: &mut Report,
) -> Result<Vec<TargetPart>, Error> {
    use std::cell::RefCell;
    use std::rc::Rc;

    use raykiln_cache_format::parts::optix_accel;
    use raykiln_kernels::optix::trace::{PROGRAMS, with_programs};
    use raykiln_kernels::optix::{self, Programs, Root, stored_pipeline};

    use super::optix::Setup;

    type Work = Box<dyn Fn(&Setup, &optix::Context, PartFinder, &mut Report) -> Result<Option<Part>, Error>>;
    const WITHOUT: &str = "baking without OptiX";
    fn linked<T>(file: &Option<Compiled>, work: impl FnOnce(&Programs) -> T) -> T {
        match file {
            Some(compiled) => with_programs(compiled, work),
            None => work(&PROGRAMS),
        }
    }

    let Some(setup) = backend.or_do(WITHOUT, &mut report.notes, Setup::if_chosen(bundle, backend, device))?
    else {
        return Ok(Vec::new());
    };
    // The parts share one context, which the first to be made starts. Once one has failed, the rest are not tried.
    let (setup, started) = (Rc::new(setup), Rc::new(RefCell::new(None::<Option<optix::Context>>)));
    let part = |kind, key, program, work: Work| {
        let (setup, started, machine) = (setup.clone(), started.clone(), setup.machine.0.clone());
        let attempt = move |cuda: &Context, finder: PartFinder, report: &mut Report| {
            let context = started.replace(Some(None)).map_or_else(|| setup.start(cuda, report), Ok)?;
            let Some(context) = context else { return Ok(None) };
            work(&setup, &context, finder, report).inspect(|_| drop(started.replace(Some(Some(context)))))
        };
        let make: Make = Box::new(move |cuda, finder, report| {
            let made = attempt(cuda, finder, report);
            backend.or_do(WITHOUT, &mut report.notes, made)
        });
        TargetPart { kind, key, machine, program, ptx: None, make }
    };
    let pipeline = |file: Option<Compiled>| {
        let key = linked(&file, |programs| stored_pipeline::key(programs, &setup.machine, setup.options));
        let program = file.as_ref().map(first_program);
        let work: Work = Box::new(move |setup, context, finder, report| {
            Ok(linked(&file, |programs| setup.pipeline(context, (programs, Root::Ias), finder, report))?.1)
        });
        part(stored_pipeline::KIND, key, program, work)
    };
    let build: Work =
        Box::new(|setup, context, finder, report| Ok(Some(setup.accel(context, finder, report)?.1)));
    Ok(files(bundle)?
        .map(pipeline)
        .chain([part(optix_accel::KIND, setup.recipe().key(), None, build)])
        .collect())
}

/// `None` for the tracer's own kernels, and then each file of programs.
fn files(bundle: &Bundle) -> Result<impl Iterator<Item = Option<Compiled>>, Error> {
    Ok([None].into_iter().chain(Compiled::all_in(bundle.entry())?.into_iter().map(Some)))
}

fn first_program(file: &Compiled) -> String {
    file.programs.first().map(|program| program.name.clone()).unwrap_or_default()
}
