//! Knowing a file's key without reading it.

use std::path::Path;

use raykiln_cache_format::{Key, Store};

use crate::cache::memo;
use crate::import::{Fingerprint, ImportOptions};

/// What a cache remembers of the last reading of a scene file.
pub struct LastReading<'a> {
    store: &'a Store,
    memo: Key,
    fingerprint: Option<Fingerprint>,
    is_current: bool,
}

impl<'a> LastReading<'a> {
    pub fn of(store: &'a Store, path: &Path, options: &ImportOptions) -> Self {
        let memo = memo::key_for_file("raykiln fingerprint", path);
        let memo = memo.input(Fingerprint::conditions(options).as_bytes()).finish();
        let fingerprint: Option<Fingerprint> = memo::read(store, memo);
        let is_current = fingerprint.as_ref().is_some_and(|it| it.holds(path, options));
        LastReading { store, memo, fingerprint, is_current }
    }

    /// The file's fingerprint, unless it may have changed since.
    pub fn current(&self) -> Option<&Fingerprint> {
        self.fingerprint.as_ref().filter(|_| self.is_current)
    }

    pub fn keep(&self) {
        self.store.keep_memo(self.memo);
    }

    pub fn update(&self, fingerprint: &Fingerprint) {
        memo::update(self.store, self.memo, self.fingerprint.as_ref(), fingerprint);
    }
}
