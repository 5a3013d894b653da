//! What a cache holds.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use raykiln_cache_format::parts::packs::LAYOUT_KEY;
use raykiln_cache_format::parts::scene::{SUMMARY, Summary, UNDERSTOOD};
use raykiln_cache_format::{Inventory, Key, Store, StoredEntry};
use raykiln_loader::{Bundle, Cache};
use rayon::prelude::*;

use super::lineage::Provenance;
use super::plan::{listed, users_of_parts};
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
    /// The scene file that it was baked from, if any.
    pub source: Option<PathBuf>,
    /// The size of its file and its parts, shared ones included.
    pub bytes: u64,
    /// What evicting it alone would free: its file, and the parts that no other entry lists.
    pub own_bytes: u64,
    /// Whether each file that it was baked from has since given another entry, with the same options.
    pub is_superseded: bool,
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

    let users = users_of_parts(&inventory);
    let describe = |(&key, entry): (&Key, &StoredEntry)| {
        let (path, summary, provenance) =
            (store.entry_path(key), summary(store, &inventory, key), Provenance::of(store, key));
        let own = listed(entry).filter(|part| users[part] == 1).filter_map(|part| inventory.parts.get(&part));
        let listed = entry.parts.iter().flat_map(|keys| &keys.targets);
        // It may have been evicted meanwhile.
        (summary.is_ok() || path.exists()).then(|| EntryInfo {
            key,
            path,
            is_superseded: provenance.is_superseded(store, key),
            source: provenance.source.map(PathBuf::from),
            bytes: inventory.entry_bytes(entry),
            own_bytes: entry.file.bytes + own.map(|part| part.bytes).sum::<u64>(),
            last_use: entry.file.last_use,
            pins: entry.pins.clone(),
            targets: listed.filter_map(|key| targets.get(key)).cloned().collect(),
            triangles: summary.as_ref().map_or(0, |summary| summary.triangles),
            instances: summary.as_ref().map_or(0, |summary| summary.instances),
            fault: summary.err(),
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

/// An entry's, or why it cannot be opened. Where all looks well, no pack is opened, since many entries may share it.
fn summary(store: &Store, inventory: &Inventory, key: Key) -> Result<Summary, String> {
    let keys = inventory.entries[&key].parts.as_ref().map_err(ToString::to_string)?;
    let scene =
        keys.portable.first().filter(|_| keys.portable.iter().all(|part| inventory.parts.contains_key(part)));
    let scene = scene.and_then(|&scene| store.part(scene).ok());
    let scene =
        match scene.filter(|scene| scene.require_only(&[UNDERSTOOD, &[LAYOUT_KEY.id()]].concat()).is_ok()) {
            Some(scene) => scene,
            None => Bundle::peek(&store.entry_path(key)).map_err(|error| error.to_string())?.scene().clone(),
        };
    scene.record(&SUMMARY).map_err(|error| error.to_string())
}

/// For the key of each scene part, the entries that have it. They differ in their programs and OptiX options.
pub fn entries_by_scene(cache: &Cache) -> Result<HashMap<Key, Vec<Key>>, Error> {
    let (store, mut by_scene) = (cache.store(), HashMap::<_, Vec<_>>::new());
    for keys in store.entry_keys()?.into_iter().filter_map(|key| store.part_keys(key).ok()) {
        keys.portable.first().inspect(|&&scene| by_scene.entry(scene).or_default().push(keys.entry));
    }
    Ok(by_scene)
}
