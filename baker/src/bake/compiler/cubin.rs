//! Assembles PTX to a cubin with NVRTC, which needs no GPU, and tells of spills.

use raykiln_cache_format::Part;
use raykiln_cache_format::parts::cuda_pipeline::Resources;
use raykiln_kernels::{cuda, ptx};

use super::nvrtc::{Nvrtc, Product};
use crate::Error;

/// The pipeline part of a module of PTX, for one architecture.
pub fn assemble(nvrtc: &Nvrtc, module: &str, architecture: u32) -> Result<Part, Error> {
    let source = ptx::as_cuda_source(module);
    let flags = [format!("-arch=sm_{architecture}"), "-Xptxas=-v".into()];
    let (cubin, log) = nvrtc.compile(&[("assembly.cu", source.as_bytes())], &flags, Product::Cubin);
    let failed = || {
        Error::BadOption(format!(
            "NVRTC {nvrtc} cannot make a cubin for sm_{architecture}; it knows {:?}: {}",
            nvrtc.architectures,
            log.trim()
        ))
    };
    // A cubin is as good without its report.
    let untold = Resources { spilled_bytes: Resources::UNTOLD, ..bytemuck::Zeroable::zeroed() };
    cuda::pipeline_part(module, architecture, cubin.ok_or_else(failed)?, |kernel| {
        Ok(resources(&log, kernel).unwrap_or(untold))
    })
}

/// Reads the assembler's report on one kernel and the functions that it calls.
fn resources(log: &str, kernel: &str) -> Option<Resources> {
    let own =
        log.split("Compiling entry function '").find(|piece| piece.starts_with(&format!("{kernel}'")))?;
    let figures = |unit| own.split(unit).filter_map(|before| before.rsplit(' ').next()?.parse::<u32>().ok());
    Some(Resources {
        registers: figures(" registers").next()?,
        local_bytes: figures(" bytes stack frame").max().unwrap_or(0),
        shared_bytes: figures(" bytes smem").next().unwrap_or(0),
        spilled_bytes: figures(" bytes spill stores").sum(),
    })
}
