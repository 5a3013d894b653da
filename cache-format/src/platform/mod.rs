//! All that raykiln asks of an operating system and not of the standard library. Both have the same functions.

mod inode;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::fs::File;
use std::io;

#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

/// Waits until a file is on its disk. A file system that has no such thing is no error.
pub fn flush_to_disk(file: &File) -> io::Result<()> {
    use io::ErrorKind::{InvalidInput, Unsupported};
    file.sync_all()
        .or_else(|error| matches!(error.kind(), InvalidInput | Unsupported).then_some(()).ok_or(error))
}

/// The same for the renames in a folder, where it may be opened.
pub fn flush_names(folder: &std::path::Path) {
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
}
