//! Reading and publishing entries. An entry's modification time is its last use.

use std::collections::HashMap;
use std::path::Path;
use std::sync::OnceLock;

use rayon::prelude::*;

use super::Store;
use super::layout::ENTRIES;
use crate::{Entry, Error, Fault, Key, Part, PartKeys, container, platform};

/// What a store held under an entry's key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryState {
    /// That entry.
    Present,
    /// Nothing.
    Absent,
    /// A file that could not be used.
    Damaged,
}

impl Entry {
    /// Maps an exported file, or an entry's file and the parts in the store around it.
    /// A target part that cannot be opened is left out.
    pub fn open(path: &Path) -> Result<Entry, Error> {
        Ok(Self::open_with_store(path)?.0)
    }

    /// The same, but an entry in a store counts as used.
    pub fn open_for_use(path: &Path) -> Result<Entry, Error> {
        let (entry, store) = Self::open_with_store(path)?;
        store.inspect(|store| store.mark_used(entry.key));
        Ok(entry)
    }

    fn open_with_store(path: &Path) -> Result<(Entry, Option<Store>), Error> {
        let in_file = container::open(path)?;
        let keys = PartKeys::among(&in_file, path)?;

        let store = OnceLock::new();
        let around = || {
            let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
            Store::at(real.ancestors().nth(2).unwrap_or(&real))
        };
        let in_file: HashMap<Key, Part> = in_file.into_iter().map(|part| (part.key, part)).collect();
        let find = |&key: &Key| match in_file.get(&key) {
            Some(part) => Ok(part.clone()),
            None => store.get_or_init(around).part(key),
        };
        let find_portable = |key| {
            find(key).map_err(|error| if error.is_not_found() { Fault::PartsMissing.at(path) } else { error })
        };
        let entry = Entry {
            key: keys.entry,
            portable: match keys.portable.len().saturating_sub(in_file.len()) {
                ..=Store::MANY_PARTS => keys.portable.iter().map(find_portable).collect::<Result<_, _>>(),
                _ => keys.portable.par_iter().map(find_portable).collect(),
            }?,
            targets: keys.targets.iter().filter_map(|key| find(key).ok()).collect(),
        };
        Ok((entry, store.into_inner()))
    }
}

impl Store {
    /// The keys of all entries, in order.
    pub fn entry_keys(&self) -> Result<Vec<Key>, Error> {
        Ok(self.list_keys(ENTRIES)?.into_keys().collect())
    }

    /// The key of the entry whose file is at `path`, if that is one of this store's.
    pub fn entry_at(&self, path: &Path) -> Option<Key> {
        let real = path.canonicalize().ok()?;
        let key = Key::parse(real.file_stem()?.to_str()?)?;
        (self.entry_path(key).canonicalize().ok()? == real).then_some(key)
    }

    /// What an entry lists. No part is opened.
    pub fn part_keys(&self, key: Key) -> Result<PartKeys, Error> {
        let path = self.entry_path(key);
        let listed = PartKeys::among(&container::open(&path)?, &path)?;
        listed.named(key, &path)
    }

    /// Makes the store hold `entry`, and any of its parts that it lacks, and counts that as a use. Target parts
    /// that were listed for other machines stay. Where all is there already, the store need not be writable.
    pub fn put_entry(&self, entry: &Entry) -> Result<EntryState, Error> {
        let has_part = |key: Key| self.part_path(key).exists();
        let is_complete = |listed: PartKeys| {
            entry.targets.iter().all(|part| listed.targets.contains(&part.key))
                && entry.parts().all(|part| has_part(part.key))
        };
        if self.part_keys(entry.key).is_ok_and(is_complete) {
            self.mark_used(entry.key);
            return Ok(EntryState::Present);
        }

        let _lock = self.lock()?;
        self.write_entry(entry)
    }

    /// Hold the [lock](Store::lock).
    pub(super) fn write_entry(&self, entry: &Entry) -> Result<EntryState, Error> {
        let has_part = |key: Key| self.part_path(key).exists();
        // Until an entry lists them, an eviction may take parts for leftovers.
        entry.parts().filter(|part| !has_part(part.key)).try_for_each(|part| self.put_part(part))?;
        let mut keys = entry.part_keys();
        let state = match self.part_keys(entry.key) {
            Ok(PartKeys { mut targets, .. }) => {
                targets.retain(|&key| !keys.targets.contains(&key) && has_part(key));
                keys.targets.splice(..0, targets);
                EntryState::Present
            }
            Err(error) if error.is_not_found() => EntryState::Absent,
            Err(_) => EntryState::Damaged,
        };
        let mut file = self.draft(ENTRIES, entry.key)?;
        self.count_written(container::write(&mut file, &[keys.to_part()])?);
        file.publish()?;
        Ok(state)
    }

    fn mark_used(&self, key: Key) {
        // A read-only cache keeps no times.
        let _ = platform::touch(&self.entry_path(key));
    }

    /// Deletes an entry, but not its parts. Hold the [lock](Store::lock).
    pub fn remove_entry(&self, key: Key) -> Result<(), Error> {
        self.remove(ENTRIES, key)?;
        self.remove_memo(key).map(drop)
    }
}
