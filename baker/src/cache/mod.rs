//! Looking after a cache: [`list`], [`evict`] and [`verify`]. Each may run beside any bake or loader.
//!
//! ```
//! use raykiln_baker::cache::{self, Eviction};
//!
//! # let folder = tempfile::tempdir()?;
//! # let cache = raykiln_loader::Cache::open(folder.path());
//! # raykiln_baker::Baker::new(cache.clone()).bake_gltf(raykiln_fixtures::path("cube.glb"), &Default::default())?;
//! let mut eviction = Eviction::default();
//! eviction.max_size = Some(cache::list(&cache)?.bytes / 2);
//! assert_eq!(cache::evict(&cache, &eviction)?.entries.len(), 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod evict;
mod list;
mod pins;
mod plan;
mod target;
mod verify;

pub(crate) use evict::evict_sparing;
pub use evict::{
    Evicted, EvictedEntry, Eviction, entries_of, entries_with_scene, evict, files_of, last_entry_of,
};
pub use list::{EntryInfo, Listing, list};
#[doc(hidden)]
pub use target::Target;
pub use target::TargetInfo;
#[cfg(feature = "object_store")]
pub(crate) use verify::check_part;
pub use verify::{Damage, Verification, repair, verify, verify_file};
