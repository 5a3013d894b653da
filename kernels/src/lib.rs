//! The BVH's layout, its builder and traversal on the CPU and on CUDA, and thin layers over the CUDA driver and OptiX.
//!
//! This crate serves `raykiln-loader` and `raykiln-baker`. Applications depend on those.

#[cfg(feature = "build")]
pub mod build;
pub mod cpu;
#[cfg(feature = "cuda")]
pub mod cuda;
pub mod layout;
#[cfg(feature = "optix")]
pub mod optix;
#[cfg(feature = "cuda")]
pub mod program;
#[cfg(feature = "cuda")]
pub mod ptx;
mod ray;
pub mod validate;
pub mod view;

pub use ray::{Hit, Ray};
