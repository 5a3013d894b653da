//! What answers queries: the CPU or a GPU, behind one seam.

#[cfg(feature = "cuda")]
mod code;
mod cpu;
#[cfg(feature = "cuda")]
pub mod gpu;
mod seam;
mod windings;
pub mod world;

#[cfg(feature = "cuda")]
pub use code::{Code, Ready};
pub use cpu::Cpu;
pub use seam::Answering;
#[cfg(feature = "cuda")]
pub use seam::{Launching, Queueing, Room};
