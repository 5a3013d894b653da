//! Finding damage, and dropping it.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use raykiln_cache_format::parts::MappedBvh;
use raykiln_cache_format::parts::packs::{self, LAYOUT, LAYOUT_KEY, PACK};
use raykiln_cache_format::parts::scene::SCENE;
use raykiln_cache_format::{Entry, Key, Part, Store, container};
use raykiln_loader::{Bundle, Cache, Field};
use rayon::prelude::*;

use super::damage::{self, is_damage};
use super::pins;
use super::plan::{Plan, listed};
use crate::Error;

/// What checking a cache or a file found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Verification {
    /// How many entries were checked.
    pub entries: usize,
    /// How many parts.
    pub parts: usize,
    /// The size of those parts.
    pub bytes: u64,
    /// What is wrong.
    pub damage: Vec<Damage>,
}

impl Verification {
    /// Counts another's findings in.
    pub fn add(&mut self, other: Verification) {
        (self.entries, self.parts, self.bytes) =
            (self.entries + other.entries, self.parts + other.parts, self.bytes + other.bytes);
        self.damage.extend(other.damage);
    }
}

/// A file that failed a check.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Damage {
    /// The file.
    pub path: PathBuf,
    /// What is wrong with it, in words that name it.
    pub message: String,
    /// The entries that need it. A damaged target part harms none.
    pub entries: Vec<Key>,
    /// Whether [`repair`] drops it. A file from a newer raykiln, or one that could not be read, stays.
    pub is_repairable: bool,
    culprit: Culprit,
}

#[derive(Clone, Debug)]
enum Culprit {
    Entry,
    Part(Key),
    Pin(String),
}

impl Damage {
    fn new(path: PathBuf, error: &raykiln_loader::Error, entries: Vec<Key>, culprit: Culprit) -> Damage {
        let is_repairable = matches!(error, raykiln_loader::Error::File(error) if is_damage(error));
        Damage { path, message: error.to_string(), entries, is_repairable, culprit }
    }
}

/// Checks a part's hashes, and that its trees stay within it.
pub(super) fn check_part(part: &Part) -> Result<(), raykiln_loader::Error> {
    part.verify()?;
    match part.kind() {
        LAYOUT | PACK => packs::check_trees(part)?,
        SCENE if !part.has(&LAYOUT_KEY) => {
            Bundle::from_parts(part.clone(), &[], Vec::new())?.catalog()?;
            MappedBvh::verified(part)?;
        }
        _ => {}
    }
    Ok(())
}

/// Checks that the parts of the bundle at `path` fit each other.
fn check_whole(path: &Path) -> Result<(), raykiln_loader::Error> {
    let bundle = Bundle::peek(path)?;
    let parts = &bundle.entry().portable;
    parts.iter().filter(|part| part.kind() == SCENE).try_for_each(|scene| packs::check_fit(scene, parts))?;
    bundle.catalog()?;
    bundle.ids()?;
    bundle.attributes_for(bundle.has_attributes().then_some(Field::Texcoord).into_iter().collect()).map(drop)
}

/// Checks every hash and the BVH of an exported bundle, or of an entry by its path.
pub fn verify_file(path: &Path) -> Verification {
    let mut found = Verification { entries: 1, ..Verification::default() };
    let mut check = || {
        let entry = Entry::open(path)?;
        container::open(path)?.iter().try_for_each(Part::verify)?;
        (found.parts, found.bytes) = (entry.parts().count(), entry.parts().map(Part::size).sum());
        entry.parts().try_for_each(check_part)?;
        check_whole(path)
    };
    if let Err(error) = check() {
        let damage = Damage::new(path.to_owned(), &error, Vec::new(), Culprit::Entry);
        found.damage.push(Damage { is_repairable: false, ..damage });
    }
    found
}

/// Checks every hash and BVH of these entries, or of the whole cache. It deletes nothing, and counts as no use.
pub fn verify(cache: &Cache, only: Option<&[Key]>) -> Result<Verification, Error> {
    let store = cache.store();
    let mut inventory = store.inventory()?;
    let mut damage = Vec::new();
    if let Some(only) = only {
        let only = BTreeSet::from_iter(only);
        inventory.entries.retain(|key, _| only.contains(key));
        let wanted = BTreeSet::from_iter(inventory.entries.values().flat_map(listed));
        inventory.parts.retain(|key, _| wanted.contains(key));
    } else {
        damage.extend(store.pin_names()?.into_iter().filter_map(|name| check_pin(store, name)));
    }

    let check = |&key: &Key| match store.part(key) {
        // It has been evicted meanwhile.
        Err(error) if error.is_not_found() => None,
        part => part.map_err(From::from).and_then(|part| check_part(&part)).err().map(|error| (key, error)),
    };
    let faults: Vec<_> = inventory.parts.par_iter().map(|(key, _)| key).filter_map(check).collect();
    let mut users = HashMap::<Key, Vec<Key>>::from_iter(faults.iter().map(|(part, _)| (*part, Vec::new())));
    for keys in inventory.entries.values().flat_map(|entry| &entry.parts) {
        keys.portable
            .iter()
            .for_each(|part| users.get_mut(part).into_iter().for_each(|users| users.push(keys.entry)));
    }
    let harmed = BTreeSet::from_iter(users.values().flatten().copied());
    for (part, error) in faults {
        damage.push(Damage::new(
            store.part_path(part),
            &error,
            users.remove(&part).unwrap_or_default(),
            Culprit::Part(part),
        ));
    }
    let entries = inventory.entries.par_iter().filter(|(key, _)| !harmed.contains(*key));
    damage.par_extend(entries.filter_map(|(&key, _)| check_entry(store, key)));

    let bytes = inventory.parts.values().map(|part| part.bytes).sum();
    Ok(Verification { entries: inventory.entries.len(), parts: inventory.parts.len(), bytes, damage })
}

fn check_entry(store: &Store, key: Key) -> Option<Damage> {
    let path = store.entry_path(key);
    let check = || store.part_keys(key).map_err(From::from).and_then(|_| check_whole(&path)).err();
    check()?;
    // Its parts may have gone because it was being evicted.
    let _lock = store.lock();
    let error = check().filter(|_| path.exists())?;
    Some(Damage::new(path, &error, vec![key], Culprit::Entry))
}

fn check_pin(store: &Store, name: String) -> Option<Damage> {
    pins::check(store, &name).err()?;
    // It may have been moving, or its entry being repaired.
    let _lock = store.lock();
    let error = pins::check(store, &name).err()?;
    Some(Damage::new(store.pin_path(&name)?, &error.into(), Vec::new(), Culprit::Pin(name)))
}

/// Drops the repairable damage that [`verify`] found, pinned or not, and any leftovers. The pin of a dropped entry
/// stays, and works again once its scene is baked.
pub fn repair(cache: &Cache, found: &Verification) -> Result<(), Error> {
    let store = cache.store();
    if !store.exists()? {
        return Ok(());
    }
    let _lock = store.lock()?;
    let most_bytes = store.counters().most_bytes;
    let inventory = store.inventory()?;
    let (mut plan, mut damaged_parts) = (Plan::new(&inventory), BTreeSet::new());
    for damage in found.damage.iter().filter(|damage| damage.is_repairable) {
        damage.entries.iter().for_each(|&key| plan.drop_entry(key));
        match &damage.culprit {
            Culprit::Entry => {}
            Culprit::Part(key) => drop(damaged_parts.insert(*key)),
            Culprit::Pin(name) if pins::check(store, name).is_err() => store.unpin(name)?,
            Culprit::Pin(_) => {}
        }
    }
    // Entries that were not checked may share a damaged part.
    let listed = inventory.entries.values().flat_map(|entry| &entry.parts);
    let sharing = listed.filter(|keys| keys.portable.iter().any(|key| damaged_parts.contains(key)));
    sharing.for_each(|keys| plan.drop_entry(keys.entry));
    damaged_parts.iter().for_each(|&key| plan.drop_part(key));
    plan.drop_leftovers(store);
    // The next bake wants the other packs of a large scene. If none comes, the next eviction sweeps them up.
    let is_sound_pack =
        |key: &&Key| !damaged_parts.contains(key) && store.part(**key).is_ok_and(|it| it.kind() == PACK);
    for keys in plan.entries.clone().iter().flat_map(|key| &inventory.entries[key].parts) {
        let packs = Vec::from_iter(keys.portable.iter().filter(is_sound_pack));
        packs.iter().filter(|_| packs.len() > 1).for_each(|&&key| plan.spare_part(key));
    }
    plan.carry_out(store, most_bytes)?;
    plan.entries.iter().chain(&damaged_parts).for_each(|&key| damage::note_damage(store, key));
    Ok(())
}
