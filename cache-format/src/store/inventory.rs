//! Taking stock of a store, and sweeping up what is no longer part of it.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use rayon::prelude::*;

use super::Store;
use super::layout::{DRAFTS, ENTRIES, LOCKS, MEMOS, PARTS, Shelf};
use crate::{Error, Key, Lock, PartKeys, pending_file};

/// How long a memo outlives its last use, unless it belongs to an entry or a part.
const MEMO_LIFE: Duration = Duration::from_secs(90 * 24 * 60 * 60);

/// The size and last use of a file in a store.
#[derive(Clone, Copy, Debug)]
pub struct StoredFile {
    /// Its length.
    pub bytes: u64,
    /// When it was last written or used.
    pub last_use: SystemTime,
}

/// An entry in a store.
#[derive(Debug)]
pub struct StoredEntry {
    /// Its own file.
    pub file: StoredFile,
    /// What it lists.
    pub parts: Result<PartKeys, Error>,
    /// Its names, in order.
    pub pins: Vec<String>,
}

/// Everything in a store. Only under its [lock](Store::lock) is this sure to stay true.
#[derive(Debug)]
pub struct Inventory {
    /// By key.
    pub entries: BTreeMap<Key, StoredEntry>,
    /// By key.
    pub parts: BTreeMap<Key, StoredFile>,
    /// The memos of no entry or part, with their last use.
    loose_memos: Vec<(Key, SystemTime)>,
}

impl Inventory {
    /// The size of an entry's file and of the parts that it lists.
    pub fn entry_bytes(&self, entry: &StoredEntry) -> u64 {
        let parts = entry.parts.iter().flat_map(PartKeys::all).filter_map(|key| self.parts.get(&key));
        entry.file.bytes + parts.map(|part| part.bytes).sum::<u64>()
    }

    /// The size of all entries and parts.
    pub fn bytes(&self) -> u64 {
        self.entries.values().map(|entry| &entry.file).chain(self.parts.values()).map(|file| file.bytes).sum()
    }
}

impl Store {
    /// Lists its files, and reads its entries and pins. No part is opened.
    pub fn inventory(&self) -> Result<Inventory, Error> {
        let read = |(key, file)| match self.part_keys(key) {
            Err(error) if error.is_not_found() => None,
            parts => Some((key, StoredEntry { file, parts, pins: Vec::new() })),
        };
        let mut entries: BTreeMap<_, _> = self.files(ENTRIES)?.into_par_iter().filter_map(read).collect();
        for name in self.pin_names()? {
            let key = match self.pinned(&name) {
                Err(Error::Unusable { .. }) => None,
                key => key?,
            };
            if let Some(entry) = key.and_then(|key| entries.get_mut(&key)) {
                entry.pins.push(name);
            }
        }

        let (mut parts, mut loose_memos) = (self.files(PARTS)?, Vec::new());
        for (key, memo) in self.files(MEMOS)? {
            if let Some(part) = parts.get_mut(&key) {
                part.last_use = part.last_use.max(memo.last_use);
            } else if !entries.contains_key(&key) {
                loose_memos.push((key, memo.last_use));
            }
        }
        Ok(Inventory { entries, parts, loose_memos })
    }

    /// A file that goes meanwhile is left out.
    fn files(&self, shelf: Shelf) -> Result<BTreeMap<Key, StoredFile>, Error> {
        let describe = |(key, file): (Key, std::fs::DirEntry)| {
            let metadata = file.metadata().ok()?;
            Some((key, StoredFile { bytes: metadata.len(), last_use: metadata.modified().ok()? }))
        };
        Ok(self.list_keys(shelf)?.into_par_iter().filter_map(describe).collect())
    }

    /// Deletes the memos of no entry or part that nothing has used for months, and any others that are `unwanted`.
    pub fn remove_loose_memos(
        &self,
        inventory: &Inventory,
        unwanted: impl Fn(Key) -> bool,
    ) -> Result<(), Error> {
        let goes = |(key, last_use): &&(Key, SystemTime)| {
            unwanted(*key) || last_use.elapsed().is_ok_and(|age| age > MEMO_LIFE)
        };
        inventory.loose_memos.iter().filter(goes).try_for_each(|&(key, _)| self.remove_memo(key).map(drop))
    }

    /// Deletes the half-written files and the locks of processes that have died, where it may.
    pub fn sweep(&self) {
        if self.has(DRAFTS).unwrap_or(false) {
            pending_file::sweep(&self.folder(DRAFTS));
        }
        let locks = self.list_keys(LOCKS).into_iter().flatten();
        locks.for_each(|(_, file)| drop(Lock::abandoned(&file.path())));
    }
}
