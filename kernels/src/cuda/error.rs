//! What can go wrong with CUDA.

use std::ffi::CStr;

use super::driver::{Status, Table};

/// Why CUDA cannot be used, or a call to it failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The driver's library is not installed.
    #[error("no NVIDIA driver: its library (libcuda) is not on the library path")]
    NoDriver,
    /// The driver sees no GPU with this number.
    #[error("the NVIDIA driver sees no GPU {0}; check `nvidia-smi` and CUDA_VISIBLE_DEVICES")]
    NoDevice(u32),
    /// The driver cannot compile the kernels.
    #[error("the NVIDIA driver supports CUDA {0}.{1}, and 12.2 is needed; install driver 535 or later")]
    OldDriver(u32, u32),
    /// The GPU cannot run the kernels.
    #[error("the {name} is sm_{architecture}, and sm_70 (Volta) or later is needed")]
    OldDevice {
        /// What the GPU is called.
        name: String,
        /// Ten times its major compute capability, plus the minor.
        architecture: u32,
    },
    /// An allocation failed.
    #[error("the GPU is out of memory")]
    OutOfMemory,
    /// The driver refused some PTX.
    #[error("the driver cannot compile the kernels: {0}")]
    Compile(String),
    /// A program's PTX is from a later CUDA than the driver knows.
    #[error(
        "the NVIDIA driver is too old for this program: it supports CUDA {}.{}, and the program is from NVRTC {}.{}; \
         update the driver, or bake with an older NVRTC ({refusal})",
        driver.0, driver.1, compiler.0, compiler.1
    )]
    NewPtx {
        /// The major and minor version of what wrote the PTX.
        compiler: (u32, u32),
        /// The newest CUDA that the driver supports.
        driver: (u32, u32),
        /// What the driver said, in case the PTX has another fault too.
        refusal: String,
    },
    /// Any other failure.
    #[error("{call} failed: {cause}")]
    Driver {
        /// The driver's function.
        call: &'static str,
        /// The driver's own words.
        cause: String,
    },
}

pub(super) fn check(table: &Table, call: &'static str, status: Status) -> Result<(), Error> {
    const OUT_OF_MEMORY: Status = 2;
    const NO_DEVICE: Status = 100;
    match status {
        0 => Ok(()),
        OUT_OF_MEMORY => Err(Error::OutOfMemory),
        NO_DEVICE => Err(Error::NoDevice(0)),
        _ => Err(Error::Driver { call, cause: describe(table, status) }),
    }
}

fn describe(table: &Table, status: Status) -> String {
    let [words, name] = [table.cuGetErrorString, table.cuGetErrorName].map(|tell| {
        let mut text = std::ptr::null();
        // SAFETY: where the driver knows the status, it writes a pointer to a constant string.
        unsafe { (tell(status, &mut text) == 0).then(|| CStr::from_ptr(text).to_string_lossy()) }
    });
    let known = words.zip(name).map(|(words, name)| format!("{words} ({name})"));
    // A fault in a kernel or the hardware, or the watchdog's timeout.
    let ends_context = matches!(status, 214 | 220 | 226 | 700 | 702 | 710 | 714..=719 | 721);
    let consequence = "; that has ended the CUDA context, so the process must start again";
    known.unwrap_or_else(|| format!("error {status}")) + if ends_context { consequence } else { "" }
}
