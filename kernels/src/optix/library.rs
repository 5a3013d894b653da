//! Finding OptiX in the driver.

use std::ffi::CStr;
use std::mem::MaybeUninit;
use std::path::Path;
use std::ptr::null;
use std::sync::LazyLock;

use super::{Error, abi, installation};

static TABLE: LazyLock<Result<abi::Table, Error>> = LazyLock::new(|| read_table(&installation::library()));

/// Loads OptiX, once. It needs no CUDA context, so it can overlap with the start of one.
pub fn load() -> Result<(), Error> {
    table().map(drop)
}

pub(super) fn table() -> Result<&'static abi::Table, Error> {
    TABLE.as_ref().map_err(Clone::clone)
}

fn read_table(path: &Path) -> Result<abi::Table, Error> {
    let missing = |error: libloading::Error| {
        Error::NoLibrary(std::error::Error::source(&error).unwrap_or(&error).to_string())
    };
    let mut table = MaybeUninit::uninit();
    // SAFETY: loading runs only the library's own initialisers, and it is never unloaded. The symbol has this
    // type, and fills the whole table where it succeeds.
    unsafe {
        let library = Box::leak(Box::new(libloading::Library::new(path).map_err(missing)?));
        let query = library.get::<abi::QueryTable>("optixQueryFunctionTable").map_err(missing)?;
        check_query(query(abi::VERSION, 0, null(), null(), table.as_mut_ptr(), size_of::<abi::Table>()))?;
        Ok(table.assume_init())
    }
}

fn check_query(status: abi::Status) -> Result<(), Error> {
    match status {
        0 => Ok(()),
        abi::UNKNOWN_ABI => Err(Error::OldDriver),
        _ => Err(Error::NoLibrary(format!("its library does not start: error {status}"))),
    }
}

impl abi::Table {
    pub(super) fn describe(&self, status: abi::Status) -> String {
        // SAFETY: any status has a description, which is a constant string.
        unsafe { CStr::from_ptr((self.describe_status)(status)) }.to_string_lossy().into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_library_is_explained() {
        let message = read_table(Path::new("libraykiln-absent.so.1")).err().unwrap().to_string();
        assert!(message.contains("libraykiln-absent.so.1"), "{message}");
        assert!(message.contains("NVIDIA driver"), "{message}");
    }

    #[test]
    fn a_driver_that_lacks_our_abi_is_called_too_old() {
        assert!(check_query(abi::UNKNOWN_ABI).unwrap_err().to_string().contains("driver 535 or later"));
    }
}
