//! Locks between processes. The kernel holds them, so they end with their holder however that ends.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::platform;

/// An exclusive lock, held until it is dropped. Its file exists only while it is wanted.
#[must_use]
pub struct Lock {
    file: File,
    path: PathBuf,
}

impl Lock {
    /// Waits for the lock at `path`.
    pub(crate) fn wait(path: &Path) -> io::Result<Lock> {
        loop {
            let file = platform::open_or_create(path)?;
            platform::lock(&file)?;
            if platform::is_at(&file, path) {
                return Ok(Lock { file, path: path.to_owned() });
            }
        }
    }

    /// The lock on a file that exists, and that no living process holds.
    pub(crate) fn abandoned(path: &Path) -> Option<Lock> {
        let file = File::options().read(true).write(true).open(path).ok()?;
        (platform::try_lock(&file) && platform::is_at(&file, path))
            .then(|| Lock { file, path: path.to_owned() })
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Removed while it is held, so that whoever waits on it sees that it is gone, and starts again.
        let _ = fs::remove_file(&self.path);
        // Closing would not do, where a forked child shares the file.
        let _ = platform::unlock(&self.file);
    }
}
