//! An OptiX device context: our own, or the application's.

use std::ffi::{CString, c_void};
use std::path::Path;
use std::ptr::null_mut;
use std::sync::Arc;

use super::log::{self, Activity, Log};
use super::{Error, abi, library};
use crate::cuda;

/// An OptiX device context. Clones share it.
#[derive(Clone)]
pub struct Context(Arc<Shared>);

struct Shared {
    table: &'static abi::Table,
    handle: abi::Object,
    cuda: cuda::Context,
    /// Boxed, as OptiX keeps its address.
    log: Box<Log>,
    is_owned: bool,
    is_validating: bool,
}

// SAFETY: any thread may use a device context, and the calls that we share it for are thread-safe.
unsafe impl Send for Shared {}
// SAFETY: as above.
unsafe impl Sync for Shared {}

impl Context {
    /// A new context, which opens the user's compile cache. If it `is_validating`, OptiX checks every call and
    /// launch, slowly.
    pub fn new(cuda: &cuda::Context, is_validating: bool) -> Result<Context, Error> {
        let (table, log) = (library::table()?, Box::<Log>::default());
        let options = abi::ContextOptions {
            listener: log::listen,
            listener_data: (&raw const *log).cast(),
            verbosity: log::VERBOSITY,
            validation: if is_validating { u32::MAX } else { 0 },
        };
        let mut shared =
            Shared { table, handle: null_mut(), cuda: cuda.clone(), log, is_owned: false, is_validating };
        let _current = cuda.enter()?;
        // SAFETY: the CUDA context and the log outlive the result, and OptiX writes one handle.
        let status = unsafe { (table.create_context)(cuda.handle(), &options, &mut shared.handle) };
        shared.check("start", status)?;
        shared.is_owned = true;
        Ok(Context(Arc::new(shared)))
    }

    /// Borrows the application's context. Its log stays the application's.
    ///
    /// # Safety
    /// `handle` must be an `OptixDeviceContext` of `cuda` that outlives the result.
    pub unsafe fn borrowed(cuda: &cuda::Context, handle: *mut c_void) -> Result<Context, Error> {
        let (table, cuda, log) = (library::table()?, cuda.clone(), Box::default());
        Ok(Context(Arc::new(Shared { table, handle, cuda, log, is_owned: false, is_validating: false })))
    }

    /// The CUDA context that it works in.
    pub fn cuda(&self) -> &cuda::Context {
        &self.0.cuda
    }

    /// The `OptixDeviceContext`.
    pub fn handle(&self) -> *mut c_void {
        self.0.handle
    }

    /// What it has done so far.
    pub fn activity(&self) -> Activity {
        self.log().lock().activity.clone()
    }

    /// Whether the GPU traces rays in hardware.
    pub fn has_rt_cores(&self) -> Result<bool, Error> {
        Ok(self.property(abi::RT_CORE_GENERATION)? > 0)
    }

    /// Fails where there are more `things` than the limit with this number allows. OptiX itself may not notice.
    pub(super) fn check_limit(&self, limit: u32, count: u64, things: &'static str) -> Result<(), Error> {
        let limit = self.property(limit)?;
        if count > limit.into() { Err(Error::TooMany { things, count, limit }) } else { Ok(()) }
    }

    fn property(&self, number: u32) -> Result<u32, Error> {
        let mut value = 0;
        // SAFETY: each property is one `u32`.
        self.call("describe the GPU", |table, context| unsafe {
            (table.read_property)(context, number, &mut value, size_of::<u32>())
        })?;
        Ok(value)
    }

    /// Makes OptiX keep compiled modules in `folder`. It fails, and opens nothing, where the environment names
    /// another folder.
    pub fn open_cache(&self, folder: &Path) -> Result<(), Error> {
        let name = CString::new(folder.as_os_str().as_encoded_bytes()).unwrap_or_default();
        check_cache_is_ours()?;
        // SAFETY: the name ends in a zero, and OptiX copies it.
        self.call("move its cache", |table, context| unsafe { (table.move_cache)(context, name.as_ptr()) })?;
        // SAFETY: the context is alive.
        self.call("open its cache", |table, context| unsafe { (table.enable_cache)(context, 1) })
    }

    /// Stops OptiX from reading or adding to its compile cache.
    pub fn disable_cache(&self) -> Result<(), Error> {
        // SAFETY: the context is alive.
        self.call("turn off its cache", |table, context| unsafe { (table.enable_cache)(context, 0) })
    }

    pub(super) fn is_validating(&self) -> bool {
        self.0.is_validating
    }

    pub(super) fn log(&self) -> &Log {
        &self.0.log
    }

    /// Makes one call with the CUDA context current. `action` completes "OptiX cannot".
    pub(super) fn call(
        &self,
        action: &'static str,
        call: impl FnOnce(&abi::Table, abi::Object) -> abi::Status,
    ) -> Result<(), Error> {
        let _current = self.0.cuda.enter()?;
        self.0.log.lock().complaint = None;
        self.0.check(action, call(self.0.table, self.0.handle))
    }
}

/// Fails where the environment overrides [`Context::open_cache`].
pub fn check_cache_is_ours() -> Result<(), Error> {
    match overriding_variable(|variable| Some(std::env::var_os(variable)?.to_string_lossy().into_owned())) {
        Some(variable) => Err(Error::Cache(format!("{variable} overrides its settings; unset that"))),
        None => Ok(()),
    }
}

fn overriding_variable(value_of: impl Fn(&str) -> Option<String>) -> Option<&'static str> {
    if value_of("OPTIX_CACHE_PATH").is_some() {
        return Some("OPTIX_CACHE_PATH");
    }
    value_of("OPTIX_CACHE_MAXSIZE")
        .filter(|size| size.trim().parse() == Ok(0u64))
        .map(|_| "OPTIX_CACHE_MAXSIZE=0")
}

impl Shared {
    fn check(&self, action: &'static str, status: abi::Status) -> Result<(), Error> {
        match status {
            0 => Ok(()),
            abi::OUT_OF_DEVICE_MEMORY => Err(cuda::Error::OutOfMemory.into()),
            _ => {
                let cause = self.log.lock().complaint.take().unwrap_or_else(|| self.table.describe(status));
                Err(Error::Call { action, cause: format!("{cause} (error {status})") })
            }
        }
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        if self.is_owned {
            // SAFETY: the context is ours, and all that was made in it held a clone of it.
            self.cuda.release(|| unsafe { (self.table.destroy_context)(self.handle) });
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_path_or_a_size_of_zero_overrides_our_cache() {
        let with =
            |name, value: &str| super::overriding_variable(|asked| (asked == name).then(|| value.into()));
        assert_eq!(with("OPTIX_CACHE_PATH", "/mine"), Some("OPTIX_CACHE_PATH"));
        assert_eq!(with("OPTIX_CACHE_MAXSIZE", "0"), Some("OPTIX_CACHE_MAXSIZE=0"));
        assert_eq!(with("OPTIX_CACHE_MAXSIZE", "1000000000"), None);
    }
}
