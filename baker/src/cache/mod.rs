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

pub(crate) mod damage;
mod evict;
pub(crate) mod history;
pub(crate) mod lineage;
mod list;
pub(crate) mod memo;
mod pins;
mod plan;
pub(crate) mod reason;
#[cfg(feature = "object_store")]
pub(crate) mod remote;
mod target;
mod verify;

pub(crate) use evict::evict_sparing;
pub use evict::{Evicted, EvictedEntry, Eviction, evict};
pub use lineage::Lineage;
pub(crate) use list::entries_by_scene;
pub use list::{EntryInfo, Listing, list};
pub use target::{TargetInfo, target_of};
pub use verify::{Damage, Verification, repair, verify, verify_file};
