//! Starting OptiX without touching the user's own compile cache.

use std::sync::Mutex;
use std::{env, sync::PoisonError};

use raykiln_cache_format::parts::optix_modules::private_folder;
use raykiln_cache_format::parts::optix_options::Options;

use super::{Context, Error};
use crate::cuda;

const PATH_VARIABLE: &str = "OPTIX_CACHE_PATH";

/// Whether the application has left OptiX's variables to us. It is locked while a context starts.
static OWNS_VARIABLES: Mutex<bool> = Mutex::new(false);

/// Makes raykiln independent of `OPTIX_CACHE_PATH` and `OPTIX_CACHE_MAXSIZE`, by removing them from this process.
///
/// Without this, OptiX opens the user's compile cache as it starts, creating it if need be, although raykiln puts
/// nothing in it. And where those variables overrule the API, the pipeline is compiled at each start.
///
/// # Safety
/// No other thread may read the environment, except through `std::env`, during this call or while raykiln starts
/// OptiX: it sets `OPTIX_CACHE_PATH` for that moment.
pub unsafe fn take_over_cache_variables() {
    *OWNS_VARIABLES.lock().unwrap_or_else(PoisonError::into_inner) = true;
    // SAFETY: as the caller promised.
    unsafe {
        env::remove_var("OPTIX_CACHE_MAXSIZE");
        // Setting it once makes the environment's room for it now, before the driver has threads that might read
        // a list which is being moved.
        env::set_var(PATH_VARIABLE, "");
        env::remove_var(PATH_VARIABLE);
    }
}

/// A context whose compile cache is off.
pub fn start(cuda: &cuda::Context, options: Options) -> Result<Context, Error> {
    let owns_variables = OWNS_VARIABLES.lock().unwrap_or_else(PoisonError::into_inner);
    // Only the variable can keep a new context from opening the default folder.
    let context = match owns_variables.then(private_folder) {
        // SAFETY: the caller of `take_over_cache_variables` allowed it.
        Some(Ok(decoy)) => unsafe {
            let _changing = cuda::ENVIRONMENT.write();
            env::set_var(PATH_VARIABLE, decoy.path());
            let context = Context::new(cuda, options.debug);
            env::remove_var(PATH_VARIABLE);
            context
        },
        _ => Context::new(cuda, options.debug),
    }?;
    context.disable_cache()?;
    Ok(context)
}
