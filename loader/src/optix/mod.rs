//! OptiX scenes for programs that have their own pipeline.
//!
//! Such a program calls [`seed_compile_cache`] before it creates its modules, and [`Scene::restore`] in place of
//! building acceleration structures. `examples/own_pipeline` does both.

mod scene;
mod seed;

pub use raykiln_cache_format::parts::optix_accel::Instance;
pub use raykiln_cache_format::parts::optix_options::Options;
pub use raykiln_kernels::optix::{Activity, Error, HitRecord, take_over_cache_variables};
pub use raykiln_kernels::program::SURFACES_HEADER;
pub use scene::Scene;
pub use seed::{SeededCache, seed_compile_cache};
