//! The back ends of a world. Each keeps a [`Roster`](roster::Roster) of its bodies, and their poses where it traces.

mod asset;
mod cpu;
#[cfg(feature = "cuda")]
mod gpu;
mod roster;
mod seam;

pub use asset::{Asset, Baked};
pub use cpu::CpuWorld;
#[cfg(feature = "cuda")]
pub use gpu::GpuWorld;
pub use roster::Newcomer;
pub use seam::Arranging;
