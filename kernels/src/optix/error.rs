//! What can go wrong with OptiX.

use crate::cuda;

/// Why OptiX cannot be used, or a call to it failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The driver's OptiX library cannot be loaded.
    #[error("OptiX is missing ({0}). {advice}", advice = where_optix_is(&kernel_release()))]
    NoLibrary(String),
    /// The driver's OptiX is older than 8.0.
    #[error("the NVIDIA driver is too old for OptiX 8.0; install driver 535 or later")]
    OldDriver,
    /// OptiX will not use structures that were built elsewhere.
    #[error("OptiX says that it was built for another GPU or driver")]
    Incompatible,
    /// Triangles or instances nest around a point at this many scales, which would make OptiX's tree too deep for its traversal.
    #[error(
        "triangles or instances nest through {0} powers of two, which can hang OptiX; use the cuda back end"
    )]
    TooDeep(usize),
    /// A mesh or the scene has a size at which OptiX finds no triangles.
    #[error(
        "OptiX cannot trace sizes beyond 2^-40 to 2^40, and the scene has one of {0}; use the cuda back end"
    )]
    OutOfRange(String),
    /// The scene is past one of OptiX's limits.
    #[error("OptiX takes at most {limit} {things}, and the scene needs {count}; use the cuda back end")]
    TooMany {
        /// What is limited.
        things: &'static str,
        /// How many there are.
        count: u64,
        /// How many there may be.
        limit: u32,
    },
    /// The scene lies so far from zero that OptiX would round its placements by more than a centimetre.
    #[error("the scene lies too far from zero for OptiX's f32 transforms")]
    TooFar,
    /// OptiX's disk cache cannot be put in a folder of our choice.
    #[error("OptiX's compile cache cannot be used: {0}")]
    Cache(String),
    /// CUDA failed.
    #[error(transparent)]
    Cuda(#[from] cuda::Error),
    /// Any other failure.
    #[error("OptiX cannot {action}: {cause}")]
    Call {
        /// What was asked of it.
        action: &'static str,
        /// Its own words.
        cause: String,
    },
}

fn kernel_release() -> String {
    std::fs::read_to_string("/proc/sys/kernel/osrelease").unwrap_or_default()
}

fn where_optix_is(kernel_release: &str) -> &'static str {
    match kernel_release.contains("microsoft") {
        true => "The NVIDIA driver does not bring it to WSL2; use the cuda back end",
        false => {
            "It comes with the NVIDIA driver; in a container, add `graphics` to NVIDIA_DRIVER_CAPABILITIES"
        }
    }
}

/// Why one of OptiX's parts cannot be made or restored.
#[derive(Debug, thiserror::Error)]
pub enum PartError {
    /// It is damaged, or the scene is.
    #[error(transparent)]
    File(#[from] raykiln_cache_format::Error),
    /// OptiX failed, or refused it.
    #[error(transparent)]
    Optix(#[from] Error),
}

impl From<cuda::Error> for PartError {
    fn from(error: cuda::Error) -> PartError {
        PartError::Optix(error.into())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn wsl_gets_no_advice_about_containers() {
        let advice = ["5.15.153.1-microsoft-standard-WSL2", "6.8.0-45-generic"].map(super::where_optix_is);
        assert_eq!(
            advice.map(|it| [it.contains("WSL2"), it.contains("container")]),
            [[true, false], [false, true]]
        );
    }
}
