//! The parts of one bake, gathered from one exported file or from a store.

use std::path::Path;
use std::slice;

use crate::{Destination, Error, Fault, Key, Part, PendingFile, Section, SectionFormat, container};

const KIND: &str = "entry";
/// The keys of the parts that every machine needs.
const PORTABLE: SectionFormat<Key> = SectionFormat::required("portable-parts", 1);
/// The keys of the parts that are only shortcuts, for some GPU or driver.
const TARGETS: SectionFormat<Key> = SectionFormat::required("target-parts", 1);

/// The parts of one bake.
#[derive(Clone)]
pub struct Entry {
    /// Its name in a store. Target parts do not change it.
    pub key: Key,
    /// The parts that every machine needs.
    pub portable: Vec<Part>,
    /// The parts that a loader can make again from the portable ones.
    pub targets: Vec<Part>,
}

/// What an entry's file says: the keys of its parts.
#[derive(Clone, Debug)]
pub struct PartKeys {
    /// The entry's own key.
    pub entry: Key,
    /// See [`Entry::portable`].
    pub portable: Vec<Key>,
    /// See [`Entry::targets`].
    pub targets: Vec<Key>,
}

impl Entry {
    /// The key of the entry whose portable parts have these keys.
    pub fn key_for(portable: impl IntoIterator<Item = Key>) -> Key {
        portable.into_iter().fold(Key::builder("raykiln entry"), |key, part| key.input(part.0)).finish()
    }

    /// Copies into memory those of its files that another machine could take away: the ones on NFS or SMB.
    pub fn secure(&self) -> Result<(), Error> {
        self.parts()
            .filter_map(|part| part.sections.first()?.storage.file())
            .try_for_each(|file| file.secure())
    }

    /// An entry with no target parts yet.
    pub fn new(portable: Vec<Part>) -> Entry {
        Entry { key: Self::key_for(portable.iter().map(Part::key)), portable, targets: Vec::new() }
    }

    /// The portable parts, then the target parts.
    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        self.portable.iter().chain(&self.targets)
    }

    /// The first portable part of this kind.
    pub fn portable_part(&self, kind: &str) -> Option<&Part> {
        self.portable.iter().find(|part| part.kind == kind)
    }

    /// The size of its files in a store.
    pub fn stored_bytes(&self) -> u64 {
        self.parts()
            .chain([&self.part_keys().to_part()])
            .map(|part| container::length(slice::from_ref(part)))
            .sum()
    }

    fn exported_parts(&self) -> Vec<Part> {
        [self.part_keys().to_part()].into_iter().chain(self.parts().cloned()).collect()
    }

    /// Whether the file at `path` has the very bytes that [`Entry::export`] would write.
    pub fn is_exported_at(&self, path: &Path) -> bool {
        let is_file = matches!(Destination::of(path), Ok(Destination::File(_)));
        is_file && container::holds(path, &self.exported_parts())
    }

    /// Writes one self-contained file, and returns its length. It replaces nothing but a bundle, and leaves alone one that
    /// would not change.
    pub fn export(&self, path: &Path) -> Result<u64, Error> {
        let parts = self.exported_parts();
        if self.is_exported_at(path) {
            return Ok(container::length(&parts));
        }
        let mut file = PendingFile::create_bundle(path)?;
        let length = container::write(&mut file, &parts)?;
        file.publish().map(|()| length)
    }

    /// The keys of its parts.
    pub fn part_keys(&self) -> PartKeys {
        let keys = |parts: &[Part]| parts.iter().map(Part::key).collect();
        PartKeys { entry: self.key, portable: keys(&self.portable), targets: keys(&self.targets) }
    }
}

impl PartKeys {
    /// Reads the list among the parts of the file at `path`.
    pub fn among(parts: &[Part], path: &Path) -> Result<PartKeys, Error> {
        let list = parts.iter().find(|part| part.kind == KIND).ok_or_else(|| {
            Fault::Malformed("it is one part of a bundle, with no entry that lists the rest".into()).at(path)
        })?;
        list.require_only(&[PORTABLE.id(), TARGETS.id()])?;
        let keys = |format| list.records(format).map(|keys| keys.to_vec());
        Ok(PartKeys { entry: list.key, portable: keys(&PORTABLE)?, targets: keys(&TARGETS)? })
    }

    /// Fails unless they are those of the entry with this key, as the file at `path` claims.
    pub fn named(self, key: Key, path: &Path) -> Result<PartKeys, Error> {
        match self.entry == key && Entry::key_for(self.portable.iter().copied()) == key {
            true => Ok(self),
            false => Err(Fault::Malformed("it holds another entry than its name says".into()).at(path)),
        }
    }

    /// The portable parts' keys, then the target parts'.
    pub fn all(&self) -> impl Iterator<Item = Key> {
        self.portable.iter().chain(&self.targets).copied()
    }

    /// The part that names the others.
    pub fn to_part(&self) -> Part {
        let section = |format, keys: &[Key]| Section::new(format, keys.to_vec());
        Part::new(
            KIND,
            self.entry,
            vec![section(&PORTABLE, &self.portable), section(&TARGETS, &self.targets)],
        )
    }
}
