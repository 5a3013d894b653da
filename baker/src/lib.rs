//! Bakes glTF scenes into bundles, which `raykiln-loader` traces.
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

mod baked;
mod baker;
mod batch;
#[doc(hidden)]
pub mod bench;
mod build;
pub mod cache;
#[doc(hidden)]
pub mod depfile;
mod error;
#[doc(hidden)]
pub mod framing;
mod history;
pub mod import;
mod job;
mod memo;
#[cfg(feature = "optix")]
mod optix;
mod program;
mod reason;
#[cfg(feature = "object_store")]
mod remote;
pub mod scene;
mod scene_part;
mod step;
#[doc(hidden)]
pub mod tables;
#[doc(hidden)]
pub mod text;

pub use baked::{Baked, Outcome};
pub use baker::{Baker, Subject};
#[doc(hidden)]
pub use batch::scenes_in;
pub use error::Error;
pub use program::ProgramOptions;
#[doc(hidden)]
pub use raykiln_cache_format::Destination;
pub use reason::Reason;
#[cfg(feature = "object_store")]
pub use remote::Remote;
pub use step::InputKind;
