//! Listing, pinning and evicting in a cache.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use pyo3::prelude::*;
use raykiln_baker::cache::{self, EntryInfo, Eviction};
use raykiln_loader::Cache;

use crate::error::{from_baker, from_loader};
use crate::threads::interruptible;

/// The fields of `raykiln.Entry`.
type Entry = (String, PathBuf, Option<PathBuf>, u64, SystemTime, Vec<String>, u64, bool);

#[pyfunction]
pub fn default_cache() -> PyResult<PathBuf> {
    Ok(Cache::open_default().map_err(from_loader)?.folder().to_owned())
}

/// The path of the entry that has this pin, or this start of a key.
#[pyfunction]
pub fn find(folder: PathBuf, name: &str) -> PyResult<PathBuf> {
    let cache = Cache::open(folder);
    Ok(cache.store().entry_path(cache.find(name).map_err(from_loader)?))
}

#[pyfunction]
pub fn pin(py: Python, folder: PathBuf, name: String, entry: String) -> PyResult<()> {
    let cache = Cache::open(folder);
    interruptible(py, move |_| cache.find(&entry).and_then(|key| cache.pin(&name, key)).map_err(from_loader))
}

#[pyfunction]
pub fn unpin(folder: PathBuf, name: &str) -> PyResult<()> {
    Cache::open(folder).unpin(name).map_err(from_loader)
}

#[pyfunction]
pub fn list_cache(py: Python, folder: PathBuf) -> PyResult<Vec<Entry>> {
    let listing = interruptible(py, |_| cache::list(&Cache::open(folder)).map_err(from_baker))?;
    let entry = |it: EntryInfo| {
        (
            it.key.to_string(),
            it.path,
            it.source,
            it.bytes,
            it.last_use,
            it.pins,
            it.own_bytes,
            it.is_superseded,
        )
    };
    Ok(listing.entries.into_iter().map(entry).collect())
}

/// Returns the keys that went.
#[pyfunction]
pub fn evict(
    py: Python,
    folder: PathBuf,
    names: Vec<String>,
    max_size: Option<u64>,
    older_than: Option<Duration>,
    selectors: (bool, bool, bool),
    dry_run: bool,
) -> PyResult<Vec<String>> {
    let (cache, mut eviction) = (Cache::open(folder), Eviction::default());
    let keys = names.iter().map(|name| cache.find(name).map_err(from_loader));
    eviction.entries = keys.collect::<PyResult<_>>()?;
    (eviction.max_size, eviction.older_than) = (max_size, older_than);
    ((eviction.superseded, eviction.stale, eviction.all), eviction.dry_run) = (selectors, dry_run);
    let evicted = interruptible(py, move |_| cache::evict(&cache, &eviction).map_err(from_baker))?;
    Ok(evicted.entries.iter().map(|entry| entry.key.to_string()).collect())
}
