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

mod bake;
#[doc(hidden)]
pub mod bench;
mod build;
pub mod cache;
mod centring;
#[doc(hidden)]
pub mod depfile;
mod error;
#[doc(hidden)]
pub mod framing;
pub mod import;
#[doc(hidden)]
pub mod look;
pub mod scene;
mod scene_part;
mod step;
#[doc(hidden)]
pub mod tables;
#[doc(hidden)]
pub mod text;

#[doc(hidden)]
pub use bake::scenes_in;
pub use bake::{Baked, Baker, Bakes, Outcome, ProgramOptions, Subject};
pub use cache::reason::Reason;
#[cfg(feature = "object_store")]
pub use cache::remote::Remote;
pub use error::Error;
#[doc(hidden)]
pub use raykiln_cache_format::Destination;
pub use step::InputKind;
