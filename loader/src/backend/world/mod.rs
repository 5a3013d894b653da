//! The back ends of a world. Each keeps a [`Roster`] of its bodies, and their poses where it traces.

mod asset;
mod cpu;
#[cfg(feature = "cuda")]
mod gpu;
#[cfg(feature = "cuda")]
mod program_file;
mod roster;
mod seam;
#[cfg(feature = "cuda")]
mod uploads;

pub use asset::{Asset, SharedScene};
pub use cpu::CpuWorld;
#[cfg(feature = "cuda")]
pub use gpu::WorldOnGpu;
pub use roster::{Newcomer, Roster};
pub use seam::Arranging;
#[cfg(feature = "cuda")]
pub use seam::QueueingChanges;
