//! Starting OptiX without adding to the user's own compile cache.

use raykiln_cache_format::parts::optix_options::Options;

use super::{Context, Error};
use crate::cuda;

/// Makes raykiln independent of `OPTIX_CACHE_PATH` and `OPTIX_CACHE_MAXSIZE`, by removing them from this process.
/// Where they overrule the API, the pipeline is compiled at each start.
///
/// # Safety
/// No other thread may read the environment during this call, except through `std::env`.
pub unsafe fn take_over_cache_variables() {
    for variable in ["OPTIX_CACHE_PATH", "OPTIX_CACHE_MAXSIZE"] {
        // SAFETY: as the caller promised.
        unsafe { std::env::remove_var(variable) };
    }
}

/// A context whose compile cache is off.
pub fn start(cuda: &cuda::Context, options: Options) -> Result<Context, Error> {
    let context = Context::new(cuda, options.debug)?;
    context.disable_cache().map(|()| context)
}
