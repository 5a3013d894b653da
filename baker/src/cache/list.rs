//! What a cache holds.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use raykiln_cache_format::{Entry, Key, Store, StoredEntry};
use raykiln_loader::{Bundle, Cache};
use rayon::prelude::*;

use super::history::Provenance;
use super::memo;
use super::target::{self, TargetInfo};
use crate::Error;

/// A cache's contents and totals.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Listing {
    /// The most recently used first.
    pub entries: Vec<EntryInfo>,
    /// The target parts that no entry lists: those that a loader or the GPU builder made for itself.
    pub loose_parts: Vec<TargetInfo>,
    /// The size of all entries and parts, each counted once. Size limits apply to this.
    pub bytes: u64,
    /// How many bakes found everything here.
    pub hits: u64,
    /// How many fetched what was lacking from a remote.
    pub remote_hits: u64,
    /// How many had to make something.
    pub misses: u64,
    /// How much sooner the hits were done than the bakes that made their entries.
    pub time_saved: Duration,
    /// What stood in the way of a full answer.
    pub warnings: Vec<String>,
}

/// One entry of a cache.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EntryInfo {
    /// Its key.
    pub key: Key,
    /// Its file, which [`Bundle::open`] takes.
    pub path: PathBuf,
    /// The glTF file that it was baked from, if any.
    pub source: Option<PathBuf>,
    /// The size of its file and its parts, shared ones included.
    pub bytes: u64,
    /// When a bake or a loader last used it.
    pub last_use: SystemTime,
    /// Its pinned names.
    pub pins: Vec<String>,
    /// Its target parts.
    pub targets: Vec<TargetInfo>,
    /// How many triangles it places; zero if it cannot be opened.
    pub triangles: u64,
    /// How many instances it has; zero if it cannot be opened.
    pub instances: u64,
    /// Why it cannot be opened. Only [`verify`](super::verify) finds all damage.
    pub fault: Option<String>,
}

/// Lists a cache. It writes nothing, and counts as no use.
pub fn list(cache: &Cache) -> Result<Listing, Error> {
    let store = cache.store();
    let (inventory, mut warnings) = (store.inventory()?, Vec::new());
    let here = || {
        let warn = |error: &Error| warnings.push(format!("no target part suits this machine: {error}"));
        target::all_here().inspect_err(warn).unwrap_or_default()
    };
    let targets = target::describe(store, &inventory, here);

    let describe = |(&key, entry): (&Key, &StoredEntry)| {
        let path = store.entry_path(key);
        let opened = match &entry.parts {
            Ok(_) => Bundle::peek(&path).map_err(|error| error.to_string()),
            Err(error) => Err(error.to_string()),
        };
        let listed = entry.parts.iter().flat_map(|keys| &keys.targets);
        // It may have been evicted meanwhile.
        (opened.is_ok() || path.exists()).then(|| EntryInfo {
            key,
            path,
            source: source_of(store, key),
            bytes: inventory.entry_bytes(entry),
            last_use: entry.file.last_use,
            pins: entry.pins.clone(),
            targets: listed.filter_map(|key| targets.get(key)).cloned().collect(),
            triangles: opened.as_ref().map_or(0, Bundle::triangle_count),
            instances: opened.as_ref().map_or(0, Bundle::instance_count),
            fault: opened.err(),
        })
    };
    let mut entries: Vec<EntryInfo> = inventory.entries.par_iter().filter_map(describe).collect();
    entries.sort_by_key(|entry| Reverse(entry.last_use));
    let listed: HashSet<Key> = entries.iter().flat_map(|entry| &entry.targets).map(|part| part.key).collect();

    let counters = store.counters();
    Ok(Listing {
        entries,
        loose_parts: targets.into_values().filter(|part| !listed.contains(&part.key)).collect(),
        bytes: inventory.bytes(),
        hits: counters.hits,
        remote_hits: counters.remote_hits,
        misses: counters.misses,
        time_saved: Duration::from_micros(counters.microseconds_saved),
        warnings,
    })
}

pub(super) fn source_of(store: &Store, entry: Key) -> Option<PathBuf> {
    memo::read::<Provenance>(store, entry)?.source.map(PathBuf::from)
}

/// The entries whose scene part has this key. They differ in their programs and OptiX options.
pub fn entries_with_scene(cache: &Cache, scene: Key) -> Result<Vec<Key>, Error> {
    let store = cache.store();
    // The key tells even where the entry's file is damaged.
    let plain = Entry::key_for([scene]);
    let mut keys = store.entry_keys()?;
    keys.retain(|&key| key == plain || store.part_keys(key).is_ok_and(|keys| keys.portable.contains(&scene)));
    Ok(keys)
}
