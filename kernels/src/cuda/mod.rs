//! A thin layer over the CUDA driver, which is loaded at run time, and the built-in kernels.
//!
//! Every call makes its context current and then puts the caller's back, so these types work from any thread
//! and beside any other CUDA library.

pub mod build;
mod capture;
mod compile;
mod context;
pub mod crossings;
mod device;
mod driver;
mod error;
mod growing;
mod memory;
mod module;
mod occupancy;
pub mod points;
mod pool;
mod retiring;
mod scratch;
mod staging;
mod stream;
pub mod tiling;
pub mod trace;
mod tree;
mod turnstile;
pub mod world;

pub use capture::LentStream;
pub use compile::{blame_old_driver, compile, pipeline_part};
pub use context::{Context, Current};
pub use device::{Device, LEAST_ARCHITECTURE};
pub use driver::Address;
pub use error::Error;
pub use memory::{Buffer, PinnedBuffer};
pub use module::{Kernel, Module};
pub use occupancy::{BLOCK_SIZE, occupancy};
pub use retiring::{Retiring, Working, wait_for_retired};
pub use scratch::Scratches;
pub use stream::{Event, Stream};
pub use tree::{DeviceBvh, Tree};
pub use turnstile::Turnstile;
