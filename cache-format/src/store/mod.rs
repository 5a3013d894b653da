//! The cache's folder: one immutable file for each part, and a small one for each entry.
//!
//! Every file appears by a rename and goes by an unlink, so readers take no lock. Entries, pins and deletions
//! change under the store's one lock, which keeps each entry's portable parts in place.

mod counters;
mod entries;
mod inventory;
mod layout;
mod memos;
mod parts;
mod pins;

use std::path::PathBuf;

pub use counters::Counters;
pub use entries::EntryState;
pub use inventory::{Inventory, StoredEntry, StoredFile};
pub use layout::Store;
pub use parts::PartDraft;

use self::layout::{ENTRIES, LOCKS, PARTS};
use crate::{Error, Key, Lock};

/// With fewer, a mistyped word could well start some key.
const LEAST_DIGITS: usize = 4;

impl Store {
    /// Where the entry with this key is, or would be.
    pub fn entry_path(&self, key: Key) -> PathBuf {
        self.path(ENTRIES, key)
    }

    /// Where the part with this key is, or would be.
    pub fn part_path(&self, key: Key) -> PathBuf {
        self.path(PARTS, key)
    }

    /// Waits until no other process or thread is making the part with this key, and keeps them waiting in turn.
    pub fn claim(&self, key: Key) -> Result<Lock, Error> {
        self.create(LOCKS)?;
        let path = self.path(LOCKS, key);
        Lock::wait(&path).map_err(Error::io("lock", &path))
    }

    /// Waits for the store's one lock.
    pub fn lock(&self) -> Result<Lock, Error> {
        self.claim(Key([0; 32]))
    }

    /// The entry that is pinned as `name`, else the one whose key starts with those four or more digits.
    pub fn find(&self, name: &str) -> Result<Key, Error> {
        if let Some(key) = self.pinned(name)? {
            let is_there = self.entry_path(key).exists();
            return is_there.then_some(key).ok_or_else(|| Error::PinnedEntryGone(name.to_owned()));
        }
        if let Some(key) = Key::parse(name).filter(|&key| self.entry_path(key).exists()) {
            return Ok(key);
        }
        let digits = name.to_ascii_lowercase();
        let mut keys = self.entry_keys()?;
        keys.retain(|key| digits.len() >= LEAST_DIGITS && key.to_string().starts_with(&digits));
        match keys[..] {
            [key] => Ok(key),
            [] => Err(Error::NoSuchEntry { cache: self.root().into(), name: name.to_owned() }),
            _ => Err(Error::AmbiguousPrefix { prefix: digits, count: keys.len() }),
        }
    }
}
