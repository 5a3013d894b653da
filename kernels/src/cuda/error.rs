//! What can go wrong with CUDA.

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
