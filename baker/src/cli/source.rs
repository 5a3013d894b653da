//! What a SOURCE argument names: a bundle file, a scene file, or an entry in the cache.

use std::path::{Path, PathBuf};

use anyhow::bail;
use raykiln_cache_format::Store;
use raykiln_loader::{FileError, Key};

use crate::cli::folders::FILE_EXTENSIONS;
use crate::cli::import_args::ImportArgs;
use crate::cli::options::Common;
use crate::extension::has_extension;
use crate::import::is_bundle;

pub enum Found {
    /// An exported bundle, or another cache's entry.
    File(PathBuf),
    /// An entry of the cache, with its path.
    Entry(Key, PathBuf),
    /// A file to import.
    Scene,
}

impl Found {
    /// A file comes before a pin, a pin before a key, and the cache before the remote. Nothing counts as used.
    pub fn find(name: &Path, common: &Common, import: &ImportArgs) -> anyhow::Result<Found> {
        Found::find_with(name, common, import, |word| common.fetch(word))
    }

    /// The same, but the remote is not asked.
    pub fn find_here(name: &Path, common: &Common, import: &ImportArgs) -> anyhow::Result<Found> {
        Found::find_with(name, common, import, |_| Ok(None))
    }

    fn find_with(
        name: &Path,
        common: &Common,
        import: &ImportArgs,
        fetch: impl Fn(&str) -> anyhow::Result<Option<Key>>,
    ) -> anyhow::Result<Found> {
        let cached = || common.cache().ok()?.store().entry_at(name);
        let source = match Found::find_entry(name, common, fetch)? {
            Some(entry) => entry,
            None if !is_bundle(name) => return Ok(Found::Scene),
            None => cached().map_or(Found::File(name.to_owned()), |key| Found::Entry(key, name.to_owned())),
        };
        import.refuse("this source is already baked").map(|()| source)
    }

    fn find_entry(
        name: &Path,
        common: &Common,
        fetch: impl Fn(&str) -> anyhow::Result<Option<Key>>,
    ) -> anyhow::Result<Option<Found>> {
        let could_be_entry = |word: &&str| Store::check_pin_name(word).is_ok() || Key::parse(word).is_some();
        let Some(word) = name.to_str().filter(|_| !name.is_file()).filter(could_be_entry) else {
            return Ok(None);
        };
        let cache = common.cache()?;
        // A folder's name may happen to be hexadecimal.
        if name.exists() && cache.store().pin_path(word).is_none() {
            return Ok(None);
        }
        let found = match cache.store().find(word) {
            Err(error @ FileError::NoSuchEntry { .. }) if !has_extension(name, FILE_EXTENSIONS) => {
                fetch(word)?.ok_or(error)
            }
            found => found,
        };
        match found {
            Ok(key) => Ok(Some(Found::Entry(key, cache.store().entry_path(key)))),
            // It was meant for a file, and the reader says best what is wrong with that.
            Err(FileError::NoSuchEntry { .. }) if name.extension().is_some() => Ok(None),
            Err(error @ FileError::NoSuchEntry { .. }) => bail!("there is no such file, and {error}"),
            Err(error) => Err(error.into()),
        }
    }

    /// The file to open, unless it must be baked first.
    pub fn bundle_path(&self) -> Option<&Path> {
        match self {
            Found::File(path) | Found::Entry(_, path) => Some(path),
            Found::Scene => None,
        }
    }
}
