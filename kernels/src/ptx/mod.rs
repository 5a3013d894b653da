//! PTX as text: the built-in modules, and all that reads or rewrites one. Nothing here needs a driver.

mod link;
mod read;
mod weave;

#[cfg(feature = "optix")]
pub use link::link_for_optix;
pub use link::{LAUNCH_NAME, as_cuda_source, link_for_cuda, link_for_world};
pub use read::{
    compiler_version, double_operations, kernel_names, own_variables, register_limit, suits_optix,
    takes_bare_hits, traces_unscoped, uses_attributes, uses_ids, uses_own_tree, uses_windings,
};
pub use weave::is_woven;

/// The GPU builder's kernels, from `cuda/build.cu`.
pub const BUILD: &str = include_str!("../../ptx/build.ptx");

/// The tracer's kernels, from `cuda/trace.cu`.
pub const TRACE: &str = include_str!("../../ptx/trace.ptx");

/// Its kernels for filtered rays, from `cuda/sift.cu`.
pub const SIFT: &str = include_str!("../../ptx/sift.ptx");

/// Its kernels for a scene with alpha, from `cuda/alpha.cu`.
pub const ALPHA: &str = include_str!("../../ptx/alpha.ptx");

/// Its kernels that count and list hits, from `cuda/crossings.cu`.
pub const CROSSINGS: &str = include_str!("../../ptx/crossings.ptx");

/// Its kernels for points, from `cuda/points.cu`.
pub const POINTS: &str = include_str!("../../ptx/points.ptx");
/// A world's kernels, from `cuda/world.cu`.
pub const WORLD: &str = include_str!("../../ptx/world.ptx");

/// Its kernels for any ray and filter, from `cuda/world_general.cu`.
pub const WORLD_GENERAL: &str = include_str!("../../ptx/world_general.ptx");

/// Its kernels that count and list hits, from `cuda/world_crossings.cu`.
pub const WORLD_CROSSINGS: &str = include_str!("../../ptx/world_crossings.ptx");

/// Its kernels for points, from `cuda/world_points.cu`.
pub const WORLD_POINTS: &str = include_str!("../../ptx/world_points.ptx");
/// Its kernels for one body alone, from `cuda/world_lone.cu`.
pub const WORLD_LONE: &str = include_str!("../../ptx/world_lone.ptx");

/// Its kernels for deformable bodies, from `cuda/refit.cu`.
pub const REFIT: &str = include_str!("../../ptx/refit.ptx");

/// The programs of the `optix` back end, from `cuda/optix_trace.cu`.
#[cfg(feature = "optix")]
pub const OPTIX_TRACE: &str = include_str!("../../ptx/optix_trace.ptx");

/// Those for a world, from `cuda/optix_world.cu`.
#[cfg(feature = "optix")]
pub const OPTIX_WORLD: &str = include_str!("../../ptx/optix_world.ptx");
