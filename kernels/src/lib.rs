//! The BVH's builder and traversal on the CPU and on CUDA, and thin layers over the CUDA driver and OptiX.
//!
//! This crate serves `raykiln-loader` and `raykiln-baker`. Applications depend on those.

pub mod batch;
pub mod build;
mod clustering;
pub mod cpu;
#[cfg(feature = "cuda")]
pub mod cuda;
mod dvec3;
pub mod field;
pub mod ids;
#[cfg(feature = "optix")]
pub mod optix;
mod phases;
#[cfg(feature = "cuda")]
pub mod program;
#[cfg(feature = "cuda")]
pub mod ptx;
mod ray;
pub mod refit;
pub mod sieve;
pub mod source;
pub mod surfaces;
mod thickening;
mod vec3;
pub mod windings;
pub mod world;

pub use phases::Phases;
pub use ray::{Detail, Grade, Hit, Kind, Ray, Ray64, Surface};
pub use thickening::thickened;
