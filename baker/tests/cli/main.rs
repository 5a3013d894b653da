//! The `raykiln` binary, from the shell.

mod backends;
mod bake;
mod clouds;
mod compiling;
#[cfg(target_os = "linux")]
mod drivers;
mod filters;
#[path = "../import/support.rs"]
#[allow(dead_code, reason = "the importer's suite uses the rest")]
mod gltf;
mod gltf_options;
mod golden;
mod gpu_cache;
mod inspect;
mod launch;
#[cfg(target_os = "linux")]
mod memory;
mod mesh_files;
mod misuse;
mod names;
mod nearest;
#[cfg(feature = "optix")]
mod optix;
#[cfg(unix)]
mod pipes;
mod queries;
mod refusals;
mod released;
mod render;
mod scan;
mod shell;
mod sight;
mod surfaces;
mod trace;
