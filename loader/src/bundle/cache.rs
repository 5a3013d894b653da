//! The folder that bakes are kept in.

use std::path::{Path, PathBuf};

use raykiln_cache_format::Store;

use crate::{Bundle, Error, Key};

/// A folder of baked bundles. It need not exist yet, nor be writable.
#[derive(Clone, Debug)]
pub struct Cache(Store);

impl Cache {
    /// The cache in `folder`.
    pub fn open(folder: impl Into<PathBuf>) -> Cache {
        Cache(Store::at(folder))
    }

    /// The cache in `RAYKILN_CACHE_DIR`, else in the platform's cache folder.
    pub fn open_default() -> Result<Cache, Error> {
        Ok(Cache(Store::at_default()?))
    }

    /// Its folder.
    pub fn folder(&self) -> &Path {
        self.0.root()
    }

    /// Opens the bundle that is pinned as `name`, else the only one whose key starts with those four or
    /// more digits.
    pub fn get(&self, name: &str) -> Result<Bundle, Error> {
        Bundle::open(self.0.entry_path(self.find(name)?))
    }

    /// The key of the bundle that [`Cache::get`] would open.
    pub fn find(&self, name: &str) -> Result<Key, Error> {
        Ok(self.0.find(name)?)
    }

    /// Names the entry with this key for [`Cache::get`], and protects it from eviction. A name that is in use
    /// moves to it.
    pub fn pin(&self, name: &str, key: Key) -> Result<(), Error> {
        Ok(self.0.pin(name, key)?)
    }

    /// Takes a name away. Its entry stays until it is evicted.
    pub fn unpin(&self, name: &str) -> Result<(), Error> {
        Ok(self.0.unpin(name)?)
    }

    /// Its files, as `raykiln-cache-format` reads and writes them.
    pub fn store(&self) -> &Store {
        &self.0
    }
}
