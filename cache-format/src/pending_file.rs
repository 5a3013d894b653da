//! Files that appear whole or not at all.

use std::fs::{File, Metadata};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::{Destination, Error, Lock, crash, draft_names, platform};

const NO_INPUTS: &[&Path] = &[];

/// A file being written beside its destination. Until it is published the destination stays as it was, and
/// dropping it leaves nothing behind.
pub struct PendingFile {
    file: File,
    name: PathBuf,
    route: Route,
    is_durable: bool,
}

/// How what was written reaches its destination.
enum Route {
    Rename {
        draft: TempPath,
        to: PathBuf,
        replaced: Option<Box<Metadata>>,
    },
    /// Into a descriptor, which may be unable to seek, and may hold what others wrote.
    Copy(File),
    /// A device or a pipe is written directly.
    Direct,
}

impl PendingFile {
    /// Starts a file that a user named, unless a scene or a bundle is there. Links are followed, a replaced file's
    /// mode is kept, and `/dev/null` stays a device.
    pub fn create(name: &Path) -> Result<PendingFile, Error> {
        Destination::check(name, NO_INPUTS)?;
        Self::start_output(name).map_err(Error::io("write", name))
    }

    /// The same for a bundle.
    pub(crate) fn create_bundle(name: &Path) -> Result<PendingFile, Error> {
        Destination::check_for_bundle(name, NO_INPUTS)?;
        Self::start_output(name).map_err(Error::io("write", name))
    }

    fn start_output(name: &Path) -> io::Result<PendingFile> {
        let (file, route) = match Destination::of(name)? {
            Destination::File(to) => {
                let (folder, replaced) = (to.with_file_name(""), to.metadata().ok().map(Box::new));
                sweep(&folder);
                let (file, draft) = draft_in(&folder, replaced.is_some())?;
                (file, Route::Rename { draft, to, replaced })
            }
            Destination::Descriptor(number) => {
                let stream = platform::duplicate(number)?;
                (tempfile::tempfile()?, Route::Copy(stream))
            }
            Destination::Device(_) => (File::create(name)?, Route::Direct),
        };
        Ok(PendingFile { file, name: name.to_owned(), route, is_durable: true })
    }

    /// Starts a file in `folder` that will take the place of whatever is at `path`, a link included.
    pub(crate) fn replacing(path: &Path, folder: &Path) -> Result<PendingFile, Error> {
        let (file, draft) = draft_in(folder, false).map_err(Error::io("write", path))?;
        let route = Route::Rename { draft, to: path.to_owned(), replaced: None };
        Ok(PendingFile { file, name: path.to_owned(), route, is_durable: false })
    }

    /// Makes it outlast a power cut, as an output does.
    pub(crate) fn durable(self) -> PendingFile {
        PendingFile { is_durable: true, ..self }
    }

    /// Where the file will appear.
    pub fn path(&self) -> &Path {
        &self.name
    }

    /// What is being written.
    pub fn file(&self) -> &File {
        &self.file
    }

    /// Puts the file in place, in one step.
    pub fn publish(self) -> Result<(), Error> {
        PendingFile::publish_all([self])
    }

    /// Writes all of a small file, and puts it in place.
    pub fn publish_bytes(mut self, bytes: &[u8]) -> Result<(), Error> {
        self.write_all(bytes).map_err(Error::io("write", &self.name))?;
        self.publish()
    }

    /// Puts files in place, once the disk has taken them all.
    pub fn publish_all(files: impl IntoIterator<Item = PendingFile>) -> Result<(), Error> {
        let files = Vec::from_iter(files);
        files.iter().try_for_each(|file| file.complete().map_err(Error::io("write", &file.name)))?;
        files.into_iter().try_for_each(|file| {
            let name = file.name.clone();
            file.deliver().map_err(Error::io("write", &name))
        })
    }

    pub(crate) fn complete(&self) -> io::Result<()> {
        let Route::Rename { replaced, .. } = &self.route else { return Ok(()) };
        replaced.iter().for_each(|replaced| platform::copy_access(replaced, &self.file));
        if self.is_durable {
            platform::flush_to_disk(&self.file)?;
        }
        // NFS reports a full disk at any close, and closing a copy keeps the lock.
        platform::close(self.file.try_clone()?)
    }

    pub(crate) fn deliver(mut self) -> io::Result<()> {
        match self.route {
            Route::Rename { mut draft, to, .. } => {
                platform::replace(&draft, &to)?;
                draft.disable_cleanup(true);
                let _ = platform::unlock(&self.file);
                if self.is_durable {
                    platform::flush_names(&to.with_file_name("."));
                }
                Ok(())
            }
            Route::Copy(mut stream) => {
                self.file.rewind()?;
                io::copy(&mut self.file, &mut stream)?;
                platform::close(stream)
            }
            Route::Direct => platform::close(self.file),
        }
    }
}

fn draft_in(folder: &Path, is_private: bool) -> io::Result<(File, TempPath)> {
    // Opened here, as `tempfile` would always make the file private to its owner.
    let (file, draft) =
        draft_names::builder().make_in(folder, |path| create_locked(path, is_private))?.into_parts();
    crash::watch_draft(&draft);
    Ok((file, draft))
}

/// Deletes the half-written files that killed processes have left in a folder, where it may.
pub(crate) fn sweep(folder: &Path) {
    let paths = folder.read_dir().into_iter().flatten().flatten().map(|file| file.path());
    paths.filter(|path| draft_names::is_draft(path)).for_each(|path| drop(Lock::abandoned(&path)));
}

/// The lock tells a sweep that the writer lives. A file system that has no locks has no sweeps either.
fn create_locked(path: &Path, is_private: bool) -> io::Result<File> {
    let file = platform::create_new(path, is_private)?;
    let is_swept = platform::lock(&file).is_ok() && !platform::is_at(&file, path);
    // This error makes `tempfile` try another name.
    if is_swept { Err(io::ErrorKind::AlreadyExists.into()) } else { Ok(file) }
}

impl Write for PendingFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn write_vectored(&mut self, slices: &[io::IoSlice]) -> io::Result<usize> {
        self.file.write_vectored(slices)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
