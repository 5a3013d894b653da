//! What can go wrong.

#[cfg(feature = "optix")]
use raykiln_kernels::optix;

use crate::{Backend, FileError, Ray};

/// A failure to open a bundle, start a tracer or trace.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A bundle or a cache cannot be read, or is damaged.
    #[error(transparent)]
    File(#[from] FileError),
    /// CUDA cannot be used, or a call to it failed.
    #[cfg(feature = "cuda")]
    #[error(transparent)]
    Cuda(#[from] crate::CudaError),
    /// OptiX cannot be used, or a call to it failed.
    #[cfg(feature = "optix")]
    #[error(transparent)]
    Optix(optix::Error),
    /// The back end that was asked for is left out of this build.
    #[error("this build of raykiln has no {0} back end: its cargo feature is off")]
    NotBuiltIn(Backend),
    /// The arguments of a query, or of a change to a world, do not fit each other or what they are given to.
    #[error("{0}")]
    BadQuery(String),
    /// A filter names a node, a material or an instance that the bundle does not have.
    #[error("{0}")]
    BadFilter(String),
    /// The bundle is from 0.1, which did not record what the call needs.
    #[error("the bundle lacks {0}, which raykiln 0.1 did not record; bake it again from its source")]
    OldBundle(&'static str),
    /// A program cannot be launched here, or not with these arguments.
    #[error("{0}")]
    BadLaunch(String),
    /// A program that was baked for debugging has traced a ray that is not [valid](Ray::is_valid).
    #[error("launch index {index:?} traced an invalid ray, one of {count}: {ray:?}")]
    #[non_exhaustive]
    InvalidRay {
        /// The run of the program that made it.
        index: [u64; 3],
        /// The ray.
        ray: Ray,
        /// How many there were before the launch was stopped.
        count: u64,
    },
    /// The caller has stopped a launch.
    #[error("the launch was cancelled")]
    Cancelled,
}

#[cfg(feature = "optix")]
impl From<optix::Error> for Error {
    fn from(error: optix::Error) -> Error {
        match error {
            optix::Error::Cuda(error) => Error::Cuda(error),
            other => Error::Optix(other),
        }
    }
}

#[cfg(feature = "optix")]
impl From<optix::PartError> for Error {
    fn from(error: optix::PartError) -> Error {
        match error {
            optix::PartError::File(error) => error.into(),
            optix::PartError::Optix(error) => error.into(),
        }
    }
}
