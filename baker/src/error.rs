//! What can go wrong in a bake.

use std::path::PathBuf;

use raykiln_cache_format::inert;
use raykiln_kernels::cuda;
use raykiln_loader::{FileError, Key};

/// Ends the message for a fault in an image, or in anything else that only alpha needs.
pub const OPAQUE_ADVICE: &str = "to bake every surface as solid, and read no image, pass --opaque";

/// A failure to bake. Nothing half-made is left in the cache.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A scene's file was refused.
    #[error(transparent)]
    Import(#[from] ImportError),
    /// A file could not be read or written, or the GPU could not be used.
    #[error(transparent)]
    Loader(raykiln_loader::Error),
    /// The build needs more memory than the GPU has free.
    #[error("the GPU ran out of memory; bake with --backend cpu, which builds the same bundle")]
    OutOfGpuMemory,
    /// A [`Scene`](crate::scene::Scene) has an index or a number out of range, or a broken image.
    #[error("{0}")]
    BadScene(String),
    /// An option of the bake is out of range.
    #[error("{0}")]
    BadOption(String),
    /// A program's source cannot be read or compiled.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    Program {
        /// The file.
        path: PathBuf,
        /// What is wrong, with the compiler's log on the following lines.
        cause: String,
    },
    /// The compiler cannot be loaded, for this reason.
    #[error(
        "cannot load NVRTC 12 or 13 ({0}); install the CUDA toolkit or `pip install nvidia-cuda-nvrtc-cu12`, and \
         name the folder of libnvrtc with --nvrtc or RAYKILN_NVRTC"
    )]
    NoNvrtc(String),
    /// A pin could not be sent to a remote, or a bundle fetched from one by its name.
    #[error("{0}")]
    Remote(String),
    /// The caller has [stopped](crate::Baker::on_progress) the bake.
    #[error("the bake was cancelled")]
    Cancelled,
    /// An entry that was to be evicted is pinned.
    #[error("{key:.12} is pinned as {name:?}; run `raykiln unpin {name}` first")]
    #[non_exhaustive]
    Pinned {
        /// The entry.
        key: Key,
        /// One of its names.
        name: String,
    },
    /// A pin cannot be trusted, so any entry may be the one that it protects.
    #[error("nothing is evicted while a pin might name it: {0}")]
    DoubtfulPin(FileError),
    /// The scene has more of something than a bundle can hold.
    #[error("the scene has more than {limit} {what}; split it")]
    #[non_exhaustive]
    TooLarge {
        /// Such as "triangles in one mesh".
        what: &'static str,
        /// How many it may have.
        limit: usize,
    },
}

impl From<raykiln_loader::Error> for Error {
    fn from(error: raykiln_loader::Error) -> Error {
        match error {
            raykiln_loader::Error::Cuda(cuda::Error::OutOfMemory) => Error::OutOfGpuMemory,
            other => Error::Loader(other),
        }
    }
}

impl From<cuda::Error> for Error {
    fn from(error: cuda::Error) -> Error {
        raykiln_loader::Error::from(error).into()
    }
}

impl From<FileError> for Error {
    fn from(error: FileError) -> Error {
        Error::Loader(error.into())
    }
}

/// A file that cannot be imported. It prints the file, the place in it and the cause, on one line and with
/// no control characters.
#[derive(Debug, thiserror::Error)]
#[error("{}", inert(&format!("{}: {message}", file.display())))]
pub struct ImportError {
    pub(crate) file: PathBuf,
    pub(crate) kind: ErrorKind,
    pub(crate) message: String,
}

impl ImportError {
    /// The sort of problem.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What is wrong and where, without the file's name.
    pub fn cause(&self) -> String {
        inert(&self.message)
    }
}

/// The sorts of [`ImportError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The file, or a buffer or an image that it names, could not be read.
    Unreadable,
    /// The file is in no format that raykiln reads.
    NotGltf,
    /// It needs a version or a part of its format that raykiln lacks.
    Unsupported,
    /// It breaks a rule of its format that the bake depends on.
    Invalid,
    /// It names a file that raykiln will not open.
    Forbidden,
    /// It is past one of the importer's limits.
    TooLarge,
    /// It lacks the scene that was asked for.
    NoSuchScene,
    /// A pattern or an index matches none of its nodes.
    NoSuchNode,
}
