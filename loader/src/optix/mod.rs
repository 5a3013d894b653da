//! OptiX: the `optix` back end, and scenes for programs that have their own pipeline.
//!
//! Such a program calls [`seed_compile_cache`] before it creates its modules, and [`Scene::restore`] in place of
//! building acceleration structures. `examples/own_pipeline` does both.

#[doc(hidden)]
pub mod accel;
#[doc(hidden)]
pub mod build;
#[doc(hidden)]
pub mod compile_cache;
#[doc(hidden)]
pub mod context;
pub(crate) mod engine;
#[doc(hidden)]
pub mod limits;
#[doc(hidden)]
pub mod machine;
mod options;
#[doc(hidden)]
pub mod pipeline;
#[doc(hidden)]
pub mod plan;
mod scene;
mod seams;
mod streams;

pub use compile_cache::{SeededCache, seed_compile_cache};
pub use context::take_over_cache_variables;
pub use options::Options;
pub use plan::Instance;
pub use raykiln_kernels::optix::{Activity, Error, HitRecord};
pub use scene::Scene;
