//! A store's running totals: the one file that changes in place.

use std::io::{Read, Seek, Write};

use bytemuck::{Pod, Zeroable};

use super::Store;
use super::layout::MEMOS;
use crate::platform;

const NAME: &str = "counters";

/// What has happened in a store.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Counters {
    /// Bakes that found everything here.
    pub hits: u64,
    /// Bakes that fetched something, and built nothing.
    pub remote_hits: u64,
    /// The other bakes.
    pub misses: u64,
    /// How much sooner the hits were done than the bakes that made their entries.
    pub microseconds_saved: u64,
    /// No less than the size of the entries and parts, so that most bakes need not measure it.
    pub most_bytes: u64,
}

impl Counters {
    fn parse(bytes: &[u8]) -> Counters {
        let fresh = Counters { most_bytes: u64::MAX, ..Counters::zeroed() };
        bytemuck::try_pod_read_unaligned(bytes).unwrap_or(fresh)
    }
}

impl Store {
    /// Its totals.
    pub fn counters(&self) -> Counters {
        Counters::parse(&std::fs::read(self.path(MEMOS, NAME)).unwrap_or_default())
    }

    /// Changes its totals, where it can be written.
    pub fn count(&self, change: impl FnOnce(&mut Counters)) {
        let update = || -> std::io::Result<()> {
            let mut file = platform::open_or_create(&self.path(MEMOS, NAME))?;
            platform::lock(&file)?;
            let mut bytes = Vec::new();
            (&file).take(size_of::<Counters>() as u64).read_to_end(&mut bytes)?;
            let mut counters = Counters::parse(&bytes);
            change(&mut counters);
            file.rewind()?;
            file.write_all(bytemuck::bytes_of(&counters))?;
            file.set_len(size_of::<Counters>() as u64)?;
            platform::unlock(&file)
        };
        let _ = self.create(MEMOS).map(|_| update());
    }

    pub(super) fn count_written(&self, bytes: u64) {
        self.count(|counters| counters.most_bytes = counters.most_bytes.saturating_add(bytes));
    }
}
