//! A world on a GPU, which our own kernels trace.

mod changes;
mod queries;
mod table;
mod turns;

pub use turns::GpuWorld;
