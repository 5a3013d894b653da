//! A thin layer over OptiX, which comes with the driver and is loaded at run time, and the built-in programs.
//!
//! As in [`cuda`](crate::cuda), every call makes its context current and then puts the caller's back.

mod abi;
mod context;
mod error;
mod hit_record;
mod installation;
mod library;
mod log;
mod machine;
mod pipeline;
pub mod scene;
mod start;
pub mod stored_pipeline;
mod structure;
pub mod trace;
pub mod world;

pub use abi::{Instance, Relocation};
pub use context::{Context, check_cache_is_ours};
pub use error::{Error, PartError};
pub use hit_record::HitRecord;
pub use library::load;
pub use log::Activity;
pub use machine::Machine;
pub use pipeline::{BindingTable, Pipeline, Programs, Root};
pub use start::{start, take_over_cache_variables};
pub use structure::{AnyHit, Blueprint, BuildSizes, Handle, Region, TriangleRun};
