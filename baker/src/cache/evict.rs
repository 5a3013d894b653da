//! Choosing what leaves a cache.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use raykiln_cache_format::{Inventory, Key, Store};
use raykiln_loader::Cache;

use super::lineage::Provenance;
use super::plan::Plan;
use super::{pins, target};
use crate::Error;

/// A bake that evicts from a larger cache makes room for a tenth of it, so that the next need not list it again.
const MANY_ENTRIES: usize = 50;

/// What to evict: all that any field selects, except pinned entries. The default selects only leftovers.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Eviction {
    /// These entries. A pinned one among them is an error, and then nothing goes.
    pub entries: Vec<Key>,
    /// The least recently used, until the cache has at most this many bytes.
    pub max_size: Option<u64>,
    /// Whatever has not been used for this long.
    pub older_than: Option<Duration>,
    /// The target parts that no GPU and driver of this machine can use, even those of pinned entries.
    pub stale: bool,
    /// The entries whose files have each given another since, with the same options.
    pub superseded: bool,
    /// Everything.
    pub all: bool,
    /// Only reports what would go.
    pub dry_run: bool,
}

/// What an eviction did, or would do.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Evicted {
    /// The entries that went, least recently used first.
    pub entries: Vec<EvictedEntry>,
    /// How many parts went, with or without an entry.
    pub parts: usize,
    /// By how much the cache shrank.
    pub bytes_freed: u64,
    /// Its size afterwards.
    pub bytes_left: u64,
    /// How many pinned entries it has.
    pub pinned: usize,
}

/// An entry that was evicted.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct EvictedEntry {
    /// Its key.
    #[serde(with = "crate::step::hex")]
    pub key: Key,
    /// The scene file that it was baked from, if any.
    pub source: Option<PathBuf>,
    /// The size of its file and its parts, shared ones included.
    pub bytes: u64,
}

/// Deletes from a cache. A process that has an evicted bundle open is not disturbed. While a pin is damaged, to
/// select any entry is an error.
pub fn evict(cache: &Cache, eviction: &Eviction) -> Result<Evicted, Error> {
    evict_sparing(cache.store(), eviction, None)
}

pub(crate) fn evict_sparing(
    store: &Store,
    eviction: &Eviction,
    spared: Option<Key>,
) -> Result<Evicted, Error> {
    // Asked first, as a driver is slow to start.
    let here = eviction.stale.then(target::all_here).transpose()?;
    let lock = (!eviction.dry_run && store.exists()?).then(|| store.lock()).transpose()?;
    let most_bytes = store.counters().most_bytes;
    let inventory = store.inventory()?;

    let plan = plan(store, &inventory, eviction, spared, here)?;
    let mut keys = Vec::from_iter(&plan.entries);
    keys.sort_by_key(|key| inventory.entries[key].file.last_use);
    let describe = |&key| EvictedEntry {
        key,
        source: Provenance::of(store, key).source.map(PathBuf::from),
        bytes: inventory.entry_bytes(&inventory.entries[&key]),
    };
    let evicted = Evicted {
        entries: keys.into_iter().map(describe).collect(),
        parts: plan.parts.len(),
        bytes_freed: inventory.bytes() - plan.bytes_left,
        bytes_left: plan.bytes_left,
        pinned: inventory.entries.values().filter(|entry| !entry.pins.is_empty()).count(),
    };
    if lock.is_some() {
        plan.carry_out(store, most_bytes)?;
    }
    Ok(evicted)
}

fn plan<'a>(
    store: &Store,
    inventory: &'a Inventory,
    eviction: &Eviction,
    spared: Option<Key>,
    here: Option<Vec<String>>,
) -> Result<Plan<'a>, Error> {
    let mut plan = Plan::new(inventory);
    plan.forgets = eviction.all;
    let is_long_to_list = spared.is_some() && inventory.entries.len() > MANY_ENTRIES;
    let max_size = eviction
        .max_size
        .map(|limit| if is_long_to_list && plan.bytes_left > limit { limit - limit / 10 } else { limit });
    for &key in &eviction.entries {
        if let Some(name) = inventory.entries.get(&key).and_then(|entry| entry.pins.first()) {
            return Err(Error::Pinned { key, name: name.clone() });
        }
        plan.drop_entry(key);
    }
    if let Some(here) = here {
        let targets = target::describe(store, inventory, || here);
        targets.values().filter(|part| !part.suits_this_machine).for_each(|part| plan.drop_part(part.key));
    }

    let unpinned =
        inventory.entries.iter().filter(|&(&key, entry)| entry.pins.is_empty() && Some(key) != spared);
    if eviction.superseded {
        let keys = unpinned.clone().map(|(&key, _)| key);
        keys.filter(|&key| Provenance::of(store, key).is_superseded(store, key))
            .for_each(|key| plan.drop_entry(key));
    }
    let mut queue: Vec<(SystemTime, Key)> =
        unpinned.map(|(&key, entry)| (entry.file.last_use, key)).collect();
    queue.extend(plan.drop_leftovers(store).into_iter().map(|key| (inventory.parts[&key].last_use, key)));
    queue.sort_unstable();
    for (last_use, key) in queue {
        let is_old =
            eviction.older_than.is_some_and(|limit| last_use.elapsed().is_ok_and(|age| age >= limit));
        if eviction.all || is_old || max_size.is_some_and(|limit| plan.bytes_left > limit) {
            if inventory.entries.contains_key(&key) { plan.drop_entry(key) } else { plan.drop_part(key) }
        }
    }
    if !plan.entries.is_empty() {
        for name in store.pin_names()? {
            pins::check(store, &name).map_err(Error::DoubtfulPin)?;
        }
    }
    Ok(plan)
}
