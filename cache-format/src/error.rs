//! What can be wrong with a bundle or a cache.

use std::io;
use std::path::{Path, PathBuf};

/// A failure to read or write a bundle or a cache.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The operating system refused.
    #[error("cannot {action} {}: {cause}", path.display())]
    Io {
        /// What was tried.
        action: &'static str,
        /// On which file or folder.
        path: PathBuf,
        /// The refusal.
        cause: io::Error,
    },
    /// A file was read, and is not a bundle that this version can use.
    #[error("{}: {fault}", path.display())]
    Unusable {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        fault: Fault,
    },
    /// No entry has this name, or a key that starts with it.
    #[error("the cache in {} has no entry {name:?}; `raykiln inspect` lists what it has", cache.display())]
    NoSuchEntry {
        /// The cache's folder.
        cache: PathBuf,
        /// What was asked for.
        name: String,
    },
    /// Several entries' keys start with these digits.
    #[error("{count} keys start with {prefix}; give more digits")]
    AmbiguousPrefix {
        /// What was asked for.
        prefix: String,
        /// How many entries match.
        count: usize,
    },
    /// Nothing is pinned under this name.
    #[error("the cache in {} has no pin {name:?}; `raykiln inspect` lists what it has", cache.display())]
    NoSuchPin {
        /// The cache's folder.
        cache: PathBuf,
        /// What was asked for.
        name: String,
    },
    /// The entry that has this name was damaged or deleted.
    #[error("the entry that is pinned as {0:?} is gone; bake its scene again, or unpin it")]
    PinnedEntryGone(String),
    /// This cannot be a pin's name.
    #[error(
        "{0:?} cannot name a pin: start with a letter or a digit, go on with those or . _ - + @ for at most 200 \
         bytes, and do not spell a whole key"
    )]
    BadPinName(String),
    /// One of a cache's own folders is a file or a link.
    #[error("{} is a link or a file, where the cache needs a folder; move it, or use another cache", .0.display())]
    NotAFolder(PathBuf),
    /// An output would take the place of something that must stay.
    #[error("{} {reason}; name another file for the output", path.display())]
    #[non_exhaustive]
    Irreplaceable {
        /// The output, as it was named.
        path: PathBuf,
        /// Such as "is an input".
        reason: &'static str,
    },
    /// The default cache's folder belongs to someone else.
    #[error("the default cache {} is another user's; set RAYKILN_CACHE_DIR to share it, or to use another", .0.display())]
    ForeignCache(PathBuf),
    /// The platform names no cache folder for this user.
    #[error("this user has no cache folder; set RAYKILN_CACHE_DIR")]
    NoCacheFolder,
}

/// Why a file is not a usable bundle.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// It does not begin as bundles do.
    #[error("not a raykiln bundle; `raykiln bake` makes one")]
    NotABundle,
    /// Its length is not the one that it was written with.
    #[error("it has {found} bytes of {expected}; copy or bake it again")]
    WrongLength {
        /// Its length now.
        found: u64,
        /// The length that it should have.
        expected: u64,
    },
    /// Bytes do not match their hash.
    #[error("its {0} is damaged; copy or bake it again")]
    Damaged(String),
    /// Its hashes hold, but what it says is impossible.
    #[error("malformed bundle: {0}; bake it again")]
    Malformed(String),
    /// It is a cache entry, and the files that it lists are not around it.
    #[error("a cache entry whose parts are gone; bake it again (`bake -o` writes a file that can be moved)")]
    PartsMissing,
    /// It is a pin, and holds no key.
    #[error("the pin is damaged; pin the name again, or unpin it")]
    DamagedPin,
    /// It is a pin, and no entry has the key that it holds.
    #[error("the pin is damaged, or its entry was deleted; pin the name again, or unpin it")]
    DanglingPin,
    /// Another program has written over it since it was mapped.
    #[error("it changed while in use; open it again, and replace a bundle with `mv` rather than `cp`")]
    ChangedInUse,
    /// It needs something that this version does not know.
    #[error("written by a newer raykiln ({0}); upgrade, or bake it again with this version")]
    Newer(String),
}

impl Error {
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Error {
        move |cause| Error::Io { action, path: path.to_owned(), cause }
    }

    /// Whether a file or a folder may not be written.
    pub fn is_forbidden(&self) -> bool {
        use io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem};
        matches!(self, Error::Io { cause, .. } if matches!(cause.kind(), PermissionDenied | ReadOnlyFilesystem))
    }

    /// Whether that stopped a change to something within this folder.
    pub fn is_refused_change_in(&self, folder: &Path) -> bool {
        let is_change = |action| matches!(action, "lock" | "create" | "write");
        self.is_forbidden()
            && matches!(self, Error::Io { action, path, .. } if is_change(*action) && path.starts_with(folder))
    }

    /// Whether a file simply is not there.
    pub fn is_not_found(&self) -> bool {
        matches!(self, Error::Io { cause, .. } if cause.kind() == io::ErrorKind::NotFound)
    }
}

impl Fault {
    pub(crate) fn at(self, path: &Path) -> Error {
        Error::Unusable { path: path.to_owned(), fault: self }
    }
}
