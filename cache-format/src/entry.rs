//! The parts of one bake, gathered from one exported file or from a store.

use std::cell::OnceCell;
use std::path::Path;
use std::slice;

use crate::{Error, Fault, Key, Part, PendingFile, Section, SectionFormat, Store, container};

const KIND: &str = "entry";
/// The keys of the parts that every machine needs.
const PORTABLE: SectionFormat<[u8; 32]> = SectionFormat::required("portable-parts", 1);
/// The keys of the parts that are only shortcuts, for some GPU or driver.
const TARGETS: SectionFormat<[u8; 32]> = SectionFormat::required("target-parts", 1);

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

    /// An entry with no target parts yet.
    pub fn new(portable: Vec<Part>) -> Entry {
        Entry { key: Self::key_for(portable.iter().map(Part::key)), portable, targets: Vec::new() }
    }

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

        let store = OnceCell::new();
        let around = || Store::around_entry(&path.canonicalize().unwrap_or_else(|_| path.to_owned()));
        let find = |&key: &Key| match in_file.iter().find(|part| part.key == key) {
            Some(part) => Ok(part.clone()),
            None => store.get_or_init(around).part(key),
        };
        let find_portable = |key| {
            find(key).map_err(|error| if error.is_not_found() { Fault::PartsMissing.at(path) } else { error })
        };
        let entry = Entry {
            key: keys.entry,
            portable: keys.portable.iter().map(find_portable).collect::<Result<_, _>>()?,
            targets: keys.targets.iter().filter_map(|key| find(key).ok()).collect(),
        };
        Ok((entry, store.into_inner()))
    }

    /// The portable parts, then the target parts.
    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        self.portable.iter().chain(&self.targets)
    }

    /// The size of its files in a store.
    pub fn stored_bytes(&self) -> u64 {
        self.parts()
            .chain([&self.part_keys().to_part()])
            .map(|part| container::length(slice::from_ref(part)))
            .sum()
    }

    /// Writes one self-contained file, and returns its length. It replaces nothing but a bundle.
    pub fn export(&self, path: &Path) -> Result<u64, Error> {
        let parts: Vec<Part> =
            [self.part_keys().to_part()].into_iter().chain(self.parts().cloned()).collect();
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
        let keys = |format| list.records(format).map(|keys| keys.iter().copied().map(Key).collect());
        Ok(PartKeys { entry: list.key, portable: keys(&PORTABLE)?, targets: keys(&TARGETS)? })
    }

    /// The portable parts' keys, then the target parts'.
    pub fn all(&self) -> impl Iterator<Item = Key> {
        self.portable.iter().chain(&self.targets).copied()
    }

    /// The part that names the others.
    pub fn to_part(&self) -> Part {
        let section = |format, keys: &[Key]| Section::new(format, keys.iter().map(|key| key.0).collect());
        Part::new(
            KIND,
            self.entry,
            vec![section(&PORTABLE, &self.portable), section(&TARGETS, &self.targets)],
        )
    }
}
