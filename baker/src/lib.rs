//! Bakes glTF, OBJ, PLY and STL scenes into bundles, which `raykiln-loader` traces.
//!
//! ```
//! use raykiln_baker::{Baker, Outcome, import::ImportOptions};
//! use raykiln_loader::Cache;
//!
//! # let folder = tempfile::tempdir()?;
//! # std::env::set_current_dir(&folder)?;
//! # std::fs::copy(raykiln_fixtures::path("cube.glb"), "cube.glb")?;
//! let (baker, options) = (Baker::new(Cache::open("cache")), ImportOptions::default());
//! baker.bake_gltf("cube.glb", &options)?.export("cube.rkb")?;
//! assert_eq!(baker.bake_gltf("cube.glb", &options)?.outcome, Outcome::Hit);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bake;
#[cfg(feature = "bench")]
pub mod bench;
pub mod cache;
#[cfg(feature = "cli")]
pub mod cli;
pub mod depfile;
mod error;
mod extension;
pub mod import;
mod repeats;
pub mod scene;
mod step;
#[cfg(feature = "bench")]
pub mod view;

pub use bake::{
    BakeOptions, Baked, Baker, Bakes, BuiltMesh, Finder, Forecast, Outcome, ProgramOptions, Subject, Work,
};
pub use cache::reason::{Cause, Reason};
#[cfg(feature = "object_store")]
pub use cache::remote::Remote;
pub use error::Error;
pub use step::InputKind;
