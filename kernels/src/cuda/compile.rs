//! Compiling PTX with the driver.

use std::ffi::{CStr, c_void};
use std::ptr::{null_mut, without_provenance_mut};

use raykiln_cache_format::parts::cuda_pipeline::{self, KernelRecord, Resources};
use raykiln_cache_format::{Name, Part};

use super::driver::{self, driver};
use super::{Context, Error};
use crate::ptx;

/// The error to give for PTX that a driver for this version of CUDA has refused, if a later compiler wrote it.
pub fn blame_old_driver(ptx: &str, driver: (u32, u32), refusal: &impl ToString) -> Option<Error> {
    let compiler = ptx::compiler_version(ptx)?;
    (compiler > driver).then(|| Error::NewPtx { compiler, driver, refusal: refusal.to_string() })
}

/// Compiles PTX to a cubin for the context's GPU, with the driver alone.
pub fn compile(context: &Context, ptx: &str) -> Result<Vec<u8>, Error> {
    let _current = context.enter()?;
    context.count_compilation();
    let mut text = [ptx.as_bytes(), b"\0"].concat();
    let mut log = [0u8; 4096];
    let mut options = vec![driver::JIT_ERROR_LOG, driver::JIT_ERROR_LOG_BYTES];
    let mut values: Vec<*mut c_void> = vec![log.as_mut_ptr().cast(), without_provenance_mut(log.len())];
    // The linker compiles each function apart, and refuses one that has more registers than its caller may.
    if let Some(limit) = ptx::register_limit(ptx) {
        options.push(driver::JIT_MAX_REGISTERS);
        values.push(without_provenance_mut(limit));
    }
    let (mut link, mut cubin, mut size) = (null_mut(), null_mut(), 0);
    let kind = driver::JIT_INPUT_PTX;

    // SAFETY: the options and the log outlive the link, and the cubin is copied before the link frees it.
    let compiled = unsafe {
        driver!(cuLinkCreate_v2(options.len() as u32, options.as_mut_ptr(), values.as_mut_ptr(), &mut link))?;
        let (start, name) = (text.as_mut_ptr().cast(), c"raykiln".as_ptr());
        let compiled =
            driver!(cuLinkAddData_v2(link, kind, start, text.len(), name, 0, null_mut(), null_mut()))
                .and_then(|()| driver!(cuLinkComplete(link, &mut cubin, &mut size)))
                .map(|()| std::slice::from_raw_parts(cubin.cast::<u8>(), size).to_vec());
        let _ = driver!(cuLinkDestroy(link));
        compiled
    };
    compiled.map_err(|error| {
        let log = CStr::from_bytes_until_nul(&log).ok().filter(|log| !log.is_empty());
        let error = log.map_or(error, |log| Error::Compile(log.to_string_lossy().into_owned()));
        blame_old_driver(ptx, context.device().cuda_version, &error).unwrap_or(error)
    })
}

/// The part of a cubin of `ptx`. `resources` tells what a kernel of it uses.
pub fn pipeline_part<E>(
    ptx: &str,
    architecture: u32,
    cubin: Vec<u8>,
    resources: impl Fn(&str) -> Result<Resources, E>,
) -> Result<Part, E> {
    // A kernel whose name does not fit is no program, and is never launched.
    let symbols = crate::ptx::kernel_names(ptx).filter_map(Name::new);
    let kernels = symbols.map(|symbol| Ok(KernelRecord { symbol, resources: resources(symbol.as_str())? }));
    Ok(cuda_pipeline::part(ptx, architecture, cubin, kernels.collect::<Result<_, E>>()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_driver_is_blamed_only_where_it_is_older_than_the_compiler() {
        assert_eq!(blame_old_driver(ptx::TRACE, (12, 2), &"line 9"), None);
        let newer = ptx::TRACE.replace("release 12.2", "release 13.0");
        let message = blame_old_driver(&newer, (12, 4), &"line 9").unwrap().to_string();
        assert!(["CUDA 12.4", "NVRTC 13.0", "line 9"].iter().all(|it| message.contains(it)), "{message}");
    }
}
