//! Tracing on an NVIDIA GPU, by one of two engines.

mod annex;
mod context;
mod cuda;
mod engine;
mod ids;
mod lane;
mod lanes;
#[cfg(feature = "optix")]
mod optix;
mod programs;
mod queries;
mod resident;
mod rules;
mod scene;
mod target;

pub use self::context::ContextChoice;
pub use self::cuda::Kernels;
pub use self::ids::UploadedIds;
pub use self::lanes::Lanes;
pub use self::rules::UploadedRules;
pub use self::scene::GpuScene;
pub use self::target::{Columns, Target};
