//! An application's own compiled modules.

use std::ffi::c_void;

use raykiln_cache_format::parts::optix_modules::{KIND, unpack};
use raykiln_kernels::cuda;
use raykiln_kernels::optix::Context;
use tempfile::TempDir;

use crate::{Bundle, Error};

/// A private copy of a bundle's compiled modules. Keep it until the pipelines are created; dropping it deletes it.
#[derive(Debug)]
#[must_use]
pub struct SeededCache {
    _folder: TempDir,
}

/// Points the application's OptiX context at the modules that `raykiln bake --optix-cache` stored, so that creating
/// them compiles nothing. On another GPU or driver OptiX simply compiles them. `None` if the bundle has none.
///
/// It fails, leaving the context as it was, while `OPTIX_CACHE_PATH` or `OPTIX_CACHE_MAXSIZE=0` is set.
///
/// # Safety
/// `cuda_context` must be a `CUcontext`, and `optix_context` an `OptixDeviceContext` of it.
pub unsafe fn seed_compile_cache(
    bundle: &Bundle,
    cuda_context: *mut c_void,
    optix_context: *mut c_void,
) -> Result<Option<SeededCache>, Error> {
    let Some(part) = bundle.entry().portable_part(KIND) else { return Ok(None) };
    let folder = unpack(part)?;
    // SAFETY: as the caller promised.
    unsafe { Context::borrowed(&cuda::Context::borrowed(cuda_context)?, optix_context)? }
        .open_cache(folder.path())?;
    Ok(Some(SeededCache { _folder: folder }))
}
