//! Errors and panics, as a status and a message.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use raykiln_loader::CudaError::{NewPtx, NoDevice, NoDriver, OldDevice, OldDriver, OutOfMemory};
use raykiln_loader::{Error, Fault, FileError, optix};

/// How a call ended. After a failure, `raykiln_last_error` says why. Later releases may add failures.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RaykilnStatus {
    /// It succeeded.
    Ok = 0,
    /// An argument is null, out of range, or does not fit the others.
    BadArgument = 1,
    /// A bundle or a cache cannot be read, or is damaged.
    BadFile = 2,
    /// A call to CUDA or OptiX failed.
    GpuFailure = 3,
    /// A fault in raykiln itself.
    Internal = 4,
    /// There is no such file, or the cache has no such entry.
    NotFound = 5,
    /// A newer raykiln wrote the bundle.
    TooNew = 6,
    /// This machine lacks the GPU, the driver or the OptiX that is needed.
    Unavailable = 7,
    /// The GPU is out of memory.
    OutOfMemory = 8,
    /// An older raykiln wrote the bundle, without what the call needs. Bake it again.
    TooOld = 9,
    /// There are more hits than the query has `room` for. All but its outputs have been written.
    NoRoom = 10,
}

pub struct Failure(RaykilnStatus, String);

impl Failure {
    pub fn argument(message: String) -> Failure {
        Failure(RaykilnStatus::BadArgument, message)
    }

    pub fn no_room(hits: usize, room: usize) -> Failure {
        let message = format!("the rays have {hits} hits, and there is room for {room}; ask again with more");
        Failure(RaykilnStatus::NoRoom, message)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        let status = match &error {
            Error::File(error) if error.is_not_found() => RaykilnStatus::NotFound,
            Error::File(FileError::NoSuchEntry { .. } | FileError::PinnedEntryGone(_)) => {
                RaykilnStatus::NotFound
            }
            Error::File(FileError::Unusable { fault: Fault::Newer(_), .. }) => RaykilnStatus::TooNew,
            Error::File(_) => RaykilnStatus::BadFile,
            Error::Cuda(NoDriver | NoDevice(_) | OldDriver(..) | OldDevice { .. } | NewPtx { .. })
            | Error::Optix(optix::Error::NoLibrary(_) | optix::Error::OldDriver) => {
                RaykilnStatus::Unavailable
            }
            Error::Cuda(OutOfMemory) => RaykilnStatus::OutOfMemory,
            Error::Cuda(_) | Error::Optix(_) => RaykilnStatus::GpuFailure,
            Error::BadQuery(_) | Error::BadFilter(_) | Error::BadLaunch(_) => RaykilnStatus::BadArgument,
            Error::OldBundle(_) => RaykilnStatus::TooOld,
            _ => RaykilnStatus::Internal,
        };
        Failure(status, error.to_string())
    }
}

thread_local! {
    static MESSAGE: RefCell<CString> = RefCell::default();
}

/// Runs the body of an exported function.
pub fn guard(body: impl FnOnce() -> Result<(), Failure>) -> RaykilnStatus {
    let Failure(status, message) = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => return RaykilnStatus::Ok,
        Ok(Err(failure)) => failure,
        Err(panic) => {
            let words = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            Failure(RaykilnStatus::Internal, format!("a bug in raykiln: {}", words.unwrap_or("it panicked")))
        }
    };
    // The thread's storage is gone where a C++ destructor calls at exit.
    let _ =
        MESSAGE.try_with(|last| last.replace(CString::new(message.replace('\0', "\\0")).unwrap_or_default()));
    status
}

/// Why this thread's last failed call failed, in UTF-8. It is never null, and lasts until the next failure.
#[unsafe(no_mangle)]
pub extern "C" fn raykiln_last_error() -> *const c_char {
    MESSAGE.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status_and_a_message() {
        assert_eq!(guard(|| panic!("out of\0 range")), RaykilnStatus::Internal);
        assert_eq!(MESSAGE.take(), c"a bug in raykiln: out of\\0 range");
    }
}
