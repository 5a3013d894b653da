//! A world on a GPU.

mod assets;
mod changes;
#[cfg(feature = "optix")]
mod optix;
mod programs;
mod queries;
mod table;
mod turns;

pub use turns::WorldOnGpu;
