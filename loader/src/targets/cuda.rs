//! The target parts of the `cuda` back end.

use raykiln_cache_format::Part;
use raykiln_cache_format::parts::cuda_pipeline::{self, CUBIN, KIND};
use raykiln_kernels::cuda::{self, Context, Module};

use super::finder::PartFinder;
use crate::Error;

/// Loads the cubin of `ptx` for the context's GPU, compiling it only where none is found that loads.
pub fn load_module(ptx: &str, context: &Context, finder: &mut PartFinder) -> Result<(Module, Part), Error> {
    let (start, architecture) = (std::time::Instant::now(), context.device().architecture);
    // SAFETY: the hash shows that these are all the bytes that the driver gave.
    let restore = |part: &Part| Ok(unsafe { Module::load(context, &part.records(&CUBIN)?)? });
    let make = || {
        let cubin = cuda::compile(context, ptx)?;
        // SAFETY: the driver has just given these bytes.
        let module = unsafe { Module::load(context, &cubin)? };
        let part = cuda::pipeline_part(ptx, architecture, cubin, |name| module.kernel(name)?.resources())?;
        Ok((module, part))
    };
    let loaded = finder.obtain((KIND, cuda_pipeline::key(ptx, architecture)), restore, make);
    finder.report.phases.add("pipeline", start.elapsed());
    loaded
}
