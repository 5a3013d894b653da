//! What is to leave a cache. A part goes with the last entry that lists it.

use std::collections::{BTreeSet, HashMap};

use raykiln_cache_format::{Inventory, Key, Store, StoredEntry};

use super::damage::is_damage;
use super::target::target_of;
use crate::Error;

/// The entries and parts to delete.
pub struct Plan<'a> {
    inventory: &'a Inventory,
    /// How many of the entries that stay list each part.
    users: HashMap<Key, usize>,
    pub entries: BTreeSet<Key>,
    pub parts: BTreeSet<Key>,
    pub bytes_left: u64,
    /// Whether what is remembered of sources goes too.
    pub forgets: bool,
}

pub fn listed(entry: &StoredEntry) -> impl Iterator<Item = Key> {
    entry.parts.iter().flat_map(|keys| keys.all())
}

/// How many entries list each part.
pub fn users_of_parts(inventory: &Inventory) -> HashMap<Key, usize> {
    let mut users = HashMap::new();
    inventory.entries.values().flat_map(listed).for_each(|key| *users.entry(key).or_default() += 1);
    users
}

impl<'a> Plan<'a> {
    /// A plan to delete nothing.
    pub fn new(inventory: &'a Inventory) -> Plan<'a> {
        let (users, bytes_left) = (users_of_parts(inventory), inventory.bytes());
        Plan {
            inventory,
            users,
            entries: BTreeSet::new(),
            parts: BTreeSet::new(),
            bytes_left,
            forgets: false,
        }
    }

    pub fn drop_entry(&mut self, key: Key) {
        let Some(entry) = self.inventory.entries.get(&key).filter(|_| self.entries.insert(key)) else {
            return;
        };
        self.bytes_left -= entry.file.bytes;
        for part in listed(entry) {
            if *self.users.entry(part).and_modify(|users| *users -= 1).or_default() == 0 {
                self.drop_part(part);
            }
        }
    }

    pub fn drop_part(&mut self, key: Key) {
        let file = self.inventory.parts.get(&key).filter(|_| self.parts.insert(key));
        self.bytes_left -= file.map_or(0, |file| file.bytes);
    }

    pub fn spare_part(&mut self, key: Key) {
        let file = self.inventory.parts.get(&key).filter(|_| self.parts.remove(&key));
        self.bytes_left += file.map_or(0, |file| file.bytes);
    }

    /// Drops what a killed bake or eviction left, and returns the target parts that no entry ever needed.
    pub fn drop_leftovers(&mut self, store: &Store) -> Vec<Key> {
        let is_opaque = |(key, entry): (&Key, &StoredEntry)| {
            entry.parts.as_ref().is_err_and(|error| !is_damage(error)) && !self.entries.contains(key)
        };
        // An entry that we cannot read may need any part.
        if self.inventory.entries.iter().any(is_opaque) {
            return Vec::new();
        }
        let unlisted = self.inventory.parts.keys().copied().filter(|key| !self.users.contains_key(key));
        let (loose, leftovers): (Vec<Key>, Vec<Key>) =
            unlisted.partition(|&key| store.part(key).is_ok_and(|part| target_of(&part).is_some()));
        leftovers.into_iter().for_each(|key| self.drop_part(key));
        loose
    }

    /// Deletes, under the lock that the inventory was taken under. Entries go first, so none is ever half there.
    pub fn carry_out(&self, store: &Store, most_bytes_before: u64) -> Result<(), Error> {
        store.sweep();
        self.entries.iter().try_for_each(|&key| store.remove_entry(key))?;
        // One that cannot be deleted keeps no other.
        let failures = Vec::from_iter(self.parts.iter().filter_map(|&key| store.remove_part(key).err()));
        failures.into_iter().try_for_each(Err)?;
        // An empty memo may be a note that a pinned entry was damaged, or is yet to be sent.
        let keeps_notes = self.forgets && !store.pin_names()?.is_empty();
        let is_note = |key| store.memo(key).is_some_and(|memo| memo.is_empty());
        store.remove_loose_memos(self.inventory, |key| self.forgets && !(keeps_notes && is_note(key)))?;
        store.count(|counters| {
            // Parts are published without the lock.
            let written_meanwhile = counters.most_bytes.saturating_sub(most_bytes_before);
            counters.most_bytes = self.bytes_left.saturating_add(written_meanwhile);
        });
        Ok(())
    }
}
