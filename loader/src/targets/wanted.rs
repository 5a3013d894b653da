//! Which target parts a bundle needs on a GPU.

use raykiln_cache_format::parts::cuda_pipeline;
use raykiln_cache_format::parts::program::Compiled;
use raykiln_cache_format::{Key, Part};
use raykiln_kernels::cuda::{Context, Device};
use raykiln_kernels::{program, ptx};

use super::cuda::load_module;
use super::finder::PartFinder;
use crate::{Backend, Bundle, Error, Report};

type Make = Box<dyn Fn(&Context, &mut PartFinder) -> Result<Vec<Part>, Error>>;

/// A target part that need not exist yet.
pub struct TargetPart {
    /// Such as `cuda-pipeline`.
    pub kind: &'static str,
    /// Its name in a cache.
    pub key: Key,
    /// The architecture, or the GPU and driver, that it is tied to.
    pub machine: String,
    /// What it compiles, unless that is the tracer's kernels: the first program of a user's file, or `holes`.
    pub program: Option<String>,
    /// For a `cuda-pipeline`, what it compiles.
    pub ptx: Option<String>,
    companions: Box<dyn Fn() -> Vec<Key>>,
    make: Make,
}

impl TargetPart {
    /// The keys of the parts that it needs beside it, which other scenes may share.
    pub fn companions(&self) -> Vec<Key> {
        (self.companions)()
    }

    /// Restores it from where it is found, or else makes it, and gives its companions after it. It gives nothing where there
    /// can be no such part, or `auto` does without.
    pub fn make(&self, context: &Context, finder: &mut PartFinder) -> Result<Vec<Part>, Error> {
        (self.make)(context, finder)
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
    let part = |(program, ptx): (Option<String>, String)| TargetPart {
        kind: cuda_pipeline::KIND,
        key: cuda_pipeline::key(&ptx, architecture),
        machine: format!("sm_{architecture}"),
        program,
        ptx: Some(ptx.clone()),
        companions: Box::new(Vec::new),
        make: Box::new(move |context, finder| Ok(vec![load_module(&ptx, context, finder)?.1])),
    };
    let of_file = |file: Option<Compiled>| match file {
        Some(file) => (Some(first_program(&file)), program::cuda_ptx(&file, bundle.has_holes())),
        None => (None, ptx::TRACE.into()),
    };
    let for_holes = bundle.has_holes().then(|| (Some("holes".into()), ptx::ALPHA.into()));
    Ok(files(bundle)?.map(of_file).chain(for_holes).map(part).collect())
}

#[cfg(feature = "optix")]
fn wanted_for_optix(
    bundle: &Bundle,
    backend: Backend,
    device: &Device,
    report: &mut Report,
) -> Result<Vec<TargetPart>, Error> {
    use super::workshop::{Product, Workshop};

    let Some(workshop) = Workshop::if_chosen(bundle, backend, device, report)? else { return Ok(Vec::new()) };
    let part = |(program, product)| {
        let ((kind, key), machine) = (workshop.name_of(&product), workshop.setup.machine.0.clone());
        let own = std::rc::Rc::new((workshop.clone(), product));
        let same = own.clone();
        let make: Make =
            Box::new(move |context, finder| Ok(own.0.make(&own.1, context, finder)?.unwrap_or_default()));
        TargetPart {
            kind,
            key,
            machine,
            program,
            ptx: None,
            companions: Box::new(move || same.0.companions(&same.1)),
            make,
        }
    };
    // Programs meet holes on our own kernels.
    let is_for_optix =
        |file: &Compiled| !bundle.has_holes() && (backend != Backend::Auto || ptx::suits_optix(&file.ptx));
    let files = files(bundle)?.filter(|file| file.as_ref().is_none_or(is_for_optix));
    let pipelines = files.map(|file| (file.as_ref().map(first_program), Product::Pipeline(file)));
    Ok(pipelines.chain([(None, Product::Accel)]).map(part).collect())
}

/// `None` for the tracer's own kernels, and then each file of programs.
fn files(bundle: &Bundle) -> Result<impl Iterator<Item = Option<Compiled>>, Error> {
    Ok([None].into_iter().chain(Compiled::all_in(bundle.entry())?.into_iter().map(Some)))
}

fn first_program(file: &Compiled) -> String {
    file.programs.first().map(|program| program.name.clone()).unwrap_or_default()
}
