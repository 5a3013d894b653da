//! The CUDA kernels, compiled for this machine.

mod bundle;
mod launches;
mod world;

pub use bundle::Emulated;
pub use world::EmulatedWorld;
