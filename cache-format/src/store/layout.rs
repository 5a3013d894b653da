//! A store's folder, and the names of its files. Nothing with another name is ever listed, and so nothing else is
//! deleted.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs::{self, DirEntry};
use std::io;
use std::path::{Path, PathBuf};

use crate::{Error, Key, PendingFile, draft_names, mapped_file, platform};

/// One sort of file, and the folder that it lies in.
#[derive(Clone, Copy)]
pub struct Shelf {
    folder: &'static str,
    pub extension: &'static str,
}

pub const ENTRIES: Shelf = Shelf { folder: "entries", extension: "rkb" };
pub const PARTS: Shelf = Shelf { folder: "parts", extension: mapped_file::PART_EXTENSION };
pub const PINS: Shelf = Shelf { folder: "pins", extension: "rkpin" };
pub const MEMOS: Shelf = Shelf { folder: "memos", extension: "rkm" };
pub const LOCKS: Shelf = Shelf { folder: "pending", extension: "rklock" };
pub const DRAFTS: Shelf = Shelf { folder: LOCKS.folder, extension: draft_names::EXTENSION };

/// Tells backup tools to pass over a folder: <https://bford.info/cachedir/>.
const TAG_NAME: &str = "CACHEDIR.TAG";
const TAG: &str = "Signature: 8a477f597d28d172789f06886806bc55\n# raykiln can bake all of this again.\n";

/// A cache folder. It is created by the first write, so a read-only one can be read.
#[derive(Clone, Debug)]
pub struct Store {
    root: PathBuf,
    /// Whether it is in the platform's cache folder, where nobody has chosen who may read it.
    is_private: bool,
}

fn platform_folder() -> Option<PathBuf> {
    Some(directories::ProjectDirs::from("", "", "raykiln")?.cache_dir().to_owned())
}

impl Store {
    /// The store in `root`.
    pub fn at(root: impl Into<PathBuf>) -> Store {
        let root = root.into();
        Store { is_private: Some(&root) == platform_folder().as_ref(), root }
    }

    /// The store in `RAYKILN_CACHE_DIR`, else in the platform's cache folder.
    pub fn at_default() -> Result<Store, Error> {
        let named = std::env::var_os("RAYKILN_CACHE_DIR").filter(|name| !name.is_empty());
        named.map(PathBuf::from).or_else(platform_folder).map(Store::at).ok_or(Error::NoCacheFolder)
    }

    /// This user's own among the temporary files, for bakes that their cache cannot take.
    pub fn temporary() -> Result<Store, Error> {
        platform::own_temporary_folder()
            .map(Store::at)
            .map_err(Error::io("create a folder in", &std::env::temp_dir()))
    }

    /// Its folder.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub(super) fn folder(&self, shelf: Shelf) -> PathBuf {
        self.root.join(shelf.folder)
    }

    pub(super) fn path(&self, shelf: Shelf, name: impl Display) -> PathBuf {
        self.folder(shelf).join(format!("{name}.{}", shelf.extension))
    }

    /// Whether a shelf's folder exists. A link is refused: what lies beyond it may not be ours.
    pub(super) fn has(&self, shelf: Shelf) -> Result<bool, Error> {
        let folder = self.folder(shelf);
        match folder.symlink_metadata().map_err(Error::io("open", &folder)) {
            Ok(metadata) if metadata.is_dir() => Ok(true),
            Ok(_) => Err(Error::NotAFolder(folder)),
            Err(error) if error.is_not_found() => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// Whether anything has been written to it.
    pub fn exists(&self) -> Result<bool, Error> {
        Ok(self.has(ENTRIES)? || self.has(PARTS)? || self.has(DRAFTS)?)
    }

    /// Makes sure that a shelf's folder exists.
    pub(super) fn create(&self, shelf: Shelf) -> Result<PathBuf, Error> {
        if self.is_private
            && !platform::make_private_folder(&self.root).map_err(Error::io("create", &self.root))?
        {
            return Err(Error::ForeignCache(self.root.clone()));
        }
        let folder = self.folder(shelf);
        if !self.has(shelf)? {
            fs::create_dir_all(&folder).map_err(Error::io("create", &folder))?;
            // A tag on a home folder would keep all of it out of backups.
            let tagged = if self.holds_only_shelves() { &self.root } else { &folder };
            // A cache works without it, and a full disk must not stop an eviction.
            let _ = self.tag(tagged);
        }
        Ok(folder)
    }

    fn holds_only_shelves(&self) -> bool {
        let known =
            [ENTRIES.folder, PARTS.folder, PINS.folder, MEMOS.folder, LOCKS.folder, TAG_NAME, "lost+found"];
        let is_known = |file: io::Result<DirEntry>| {
            file.is_ok_and(|file| known.iter().any(|&it| file.file_name() == it))
        };
        self.root.read_dir().is_ok_and(|mut files| files.all(is_known))
    }

    fn tag(&self, folder: &Path) -> Result<(), Error> {
        let path = folder.join(TAG_NAME);
        if path.symlink_metadata().is_ok() {
            return Ok(());
        }
        PendingFile::replacing(&path, &self.create(DRAFTS)?)?.publish_bytes(TAG.as_bytes())
    }

    /// Starts a file of a shelf.
    pub(super) fn draft(&self, shelf: Shelf, name: impl Display) -> Result<PendingFile, Error> {
        self.create(shelf)?;
        PendingFile::replacing(&self.path(shelf, name), &self.create(DRAFTS)?)
    }

    /// Starts a file that comes from another store, with its path there. It is for a remote, so no folder is tagged.
    pub fn receive(&self, name: &Path) -> Result<PendingFile, Error> {
        let (path, drafts) = (self.root.join(name), self.folder(DRAFTS));
        for folder in path.parent().into_iter().chain([&*drafts]) {
            fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
        }
        PendingFile::replacing(&path, &drafts)
    }

    /// Deletes a file of a shelf, and says whether it was there.
    pub(super) fn remove(&self, shelf: Shelf, name: impl Display) -> Result<bool, Error> {
        let path = self.path(shelf, name);
        if !self.has(shelf)? {
            return Ok(false);
        }
        match platform::remove(&path, &self.folder(DRAFTS)).map_err(Error::io("delete", &path)) {
            Err(error) if error.is_not_found() => Ok(false),
            removed => removed.map(|()| true),
        }
    }

    /// The files of a shelf whose names `parse` accepts, less their extensions.
    pub(super) fn list<T: Ord>(
        &self,
        shelf: Shelf,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<BTreeMap<T, DirEntry>, Error> {
        if !self.has(shelf)? {
            return Ok(BTreeMap::new());
        }
        let folder = self.folder(shelf);
        let ours = |file: DirEntry| {
            let name = parse(file.file_name().to_str()?.strip_suffix(shelf.extension)?.strip_suffix('.')?)?;
            (!file.file_type().ok()?.is_dir()).then_some((name, file))
        };
        let files =
            folder.read_dir().and_then(|files| files.filter_map(|file| file.map(ours).transpose()).collect());
        files.map_err(Error::io("list", &folder))
    }

    /// The files of a shelf that are named by a key, as it prints.
    pub(super) fn list_keys(&self, shelf: Shelf) -> Result<BTreeMap<Key, DirEntry>, Error> {
        self.list(shelf, |name| Key::parse(name).filter(|_| !name.contains(char::is_uppercase)))
    }
}
