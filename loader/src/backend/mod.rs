//! What answers queries: the CPU or a GPU, behind one seam.

mod cpu;
#[cfg(feature = "cuda")]
pub mod gpu;
mod seam;
pub mod world;

pub use cpu::Cpu;
pub use seam::Answering;
#[cfg(feature = "cuda")]
pub use seam::{Queueing, Room};
