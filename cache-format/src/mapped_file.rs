//! A file that is used in place, and noticing that another program has written over it.

use std::collections::BTreeMap;
use std::fs::{File, Metadata};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use crate::manifest::{self, Header, hash_in_chunks};
use crate::{Error, Fault, Key, platform, pretends, stamp};

/// That of a store's parts, which alone have seals.
pub const PART_EXTENSION: &str = "rkp";

pub(crate) struct MappedFile {
    pub mapping: memmap2::Mmap,
    pub path: PathBuf,
    /// As it was when it was opened.
    pub metadata: Metadata,
    /// It is watched by name, since a process may have far more bundles mapped than files open.
    absolute_path: PathBuf,
    /// As it was mapped. Its hash covers all sections' hashes.
    header: Vec<u8>,
    /// The last under which the file was known to be as it was mapped.
    stamp: AtomicU64,
    /// Whether a section has failed its hash since the seal was last broken.
    is_damaged: AtomicBool,
    /// Whether the mapping is now of a copy. It is locked while that is made.
    is_copied: Mutex<bool>,
}

fn short_stamp(metadata: &Metadata) -> u64 {
    stamp::of(metadata).map_or(0, |Key(bytes)| bytemuck::pod_read_unaligned(&bytes[..8]))
}

impl MappedFile {
    pub fn new(file: &File, path: &Path) -> Result<MappedFile, Error> {
        let metadata = file.metadata().map_err(Error::io("open", path))?;
        // SAFETY: raykiln never changes a published file: it renames a new one over it, which leaves mappings as
        // they were. What is read while another program does otherwise is dropped, once `has_changed` tells.
        let mapping = unsafe { memmap2::Mmap::map(file) }.map_err(Error::io("map", path))?;
        Ok(MappedFile {
            header: mapping[..mapping.len().min(size_of::<Header>())].to_vec(),
            stamp: short_stamp(&metadata).into(),
            is_damaged: false.into(),
            is_copied: false.into(),
            absolute_path: std::path::absolute(path).map_err(Error::io("open", path))?,
            path: path.to_owned(),
            mapping,
            metadata,
        })
    }

    /// Makes sure that the bytes stay, even if another machine deletes the file.
    pub fn secure(&self) -> Result<(), Error> {
        if self.is_on_network() { self.copy() } else { Ok(()) }
    }

    fn is_on_network(&self) -> bool {
        /// By device, since asking takes a trip to the server.
        static KNOWN: Mutex<BTreeMap<Option<u64>, bool>> = Mutex::new(BTreeMap::new());
        let ask = || {
            let real = self.absolute_path.canonicalize().unwrap_or_else(|_| self.absolute_path.clone());
            pretends("nfs") || real.parent().is_some_and(platform::is_on_network)
        };
        let device = platform::inode(&self.metadata).map(|inode| inode.id[0]);
        *KNOWN.lock().unwrap_or_else(PoisonError::into_inner).entry(device).or_insert_with(ask)
    }

    fn copy(&self) -> Result<(), Error> {
        let mut is_copied = self.is_copied.lock().unwrap_or_else(PoisonError::into_inner);
        if !*is_copied {
            platform::replace_by_copy(&self.mapping).map_err(|cause| match cause.kind() {
                std::io::ErrorKind::OutOfMemory => Error::io("read", &self.path)(cause),
                _ => Fault::ChangedInUse.at(&self.path),
            })?;
            *is_copied = true;
        }
        Ok(())
    }

    /// The file's metadata, if it has a new stamp. The mapping is not read.
    pub fn touched(&self) -> Option<Metadata> {
        let id = |metadata| platform::inode(metadata).map(|inode| inode.id);
        let now = self.absolute_path.metadata().ok()?;
        let is_new =
            id(&now) == id(&self.metadata) && short_stamp(&now) != self.stamp.load(Ordering::Relaxed);
        is_new.then_some(now)
    }

    /// Whether the bytes are no longer those that were opened.
    pub fn has_changed(&self) -> bool {
        // Readers ask after their work, and may then keep the mapping for long.
        self.break_seal_if_damaged();
        let touched = self.touched();
        // The length comes first: reading beyond a file's end is a bus error.
        let is_resized = touched.as_ref().is_some_and(|now| now.len() != self.metadata.len());
        if is_resized || !self.mapping.starts_with(&self.header) {
            return true;
        }
        let Some(now) = touched else { return false };
        // `touch`, `chmod` and `ln` change a stamp too, so the hashes decide. A write that has only just begun has
        // moved the stamp and no byte yet.
        let is_settled = platform::inode(&now).is_some_and(|inode| stamp::is_long_ago(inode.changed));
        let is_whole = manifest::sections(&self.mapping).is_ok_and(|sections| {
            sections.into_iter().all(|(record, range)| hash_in_chunks(&self.mapping[range]) == record.hash)
        });
        if is_whole && is_settled {
            self.stamp.store(short_stamp(&now), Ordering::Relaxed);
        }
        !is_whole
    }

    /// Notes that the bytes have failed their hash. It touches no file.
    pub fn note_damage(&self) {
        self.is_damaged.store(true, Ordering::Relaxed);
    }

    /// A disk can lose bits and leave a file's times alone. Touching a store's part makes the next bake check it.
    fn break_seal_if_damaged(&self) {
        let is_part = || self.path.extension().is_some_and(|extension| extension == PART_EXTENSION);
        // A bake may have put a whole file in its place by now.
        let is_as_mapped = |now: Metadata| short_stamp(&now) == self.stamp.load(Ordering::Relaxed);
        if self.is_damaged.swap(false, Ordering::Relaxed)
            && is_part()
            && self.absolute_path.metadata().is_ok_and(is_as_mapped)
            && platform::touch(&self.absolute_path).is_ok()
        {
            // Our own touch is no change.
            self.touched().inspect(|now| self.stamp.store(short_stamp(now), Ordering::Relaxed));
        }
    }
}

impl Drop for MappedFile {
    fn drop(&mut self) {
        self.break_seal_if_damaged();
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_copy_outlives_its_files_pages_and_a_late_one_is_an_error() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(file.path(), [7; 20_000]).unwrap();
        let [early, late] = [(); 2].map(|()| MappedFile::new(file.as_file(), file.path()).unwrap());
        early.copy().unwrap();
        file.as_file().set_len(0).unwrap();
        assert!(early.mapping[..] == [7; 20_000]);
        assert!(matches!(late.copy(), Err(Error::Unusable { fault: Fault::ChangedInUse, .. })));
    }
}
