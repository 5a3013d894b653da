//! Telling that a file is unchanged without reading it.

use std::fs::{File, Metadata};
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::{Key, platform};

/// The coarsest clock of any file system. Within it, a file can change again and keep its times.
pub(crate) const SETTLING_TIME: Duration = Duration::from_secs(2);

/// A hash of a file's device, inode, size, mtime and ctime, where the platform has them all.
pub(crate) fn of(metadata: &Metadata) -> Option<Key> {
    let inode = platform::inode(metadata)?;
    let nanoseconds = |time: SystemTime| match time.duration_since(UNIX_EPOCH) {
        Ok(after) => after.as_nanos() as u64,
        Err(before) => (before.duration().as_nanos() as u64).wrapping_neg(),
    };
    let ([device, number], modified) = (inode.id, metadata.modified().ok()?);
    let words = [device, number, metadata.len(), nanoseconds(modified), nanoseconds(inode.changed)];
    Some(Key::builder("raykiln stamp").input(bytemuck::bytes_of(&words)).finish())
}

pub(crate) fn is_long_ago(time: SystemTime) -> bool {
    time.elapsed().is_ok_and(|age| age >= SETTLING_TIME)
}

/// The same, unless the file changed in the last two seconds.
pub(crate) fn settled(metadata: &Metadata) -> Option<Key> {
    let latest = metadata.modified().ok()?.max(platform::inode(metadata)?.changed);
    of(metadata).filter(|_| is_long_ago(latest))
}

/// A value that any later change to the file will change, if there is one. Take it before reading the file.
pub fn before_reading(file: &File) -> Option<Key> {
    // A store through a mapping moves the file's times only if its page was clean. A flush makes them all so.
    of_source(file).filter(|_| !platform::lives_in_memory(file) && platform::flush_to_disk(file).is_ok())
}

/// What [`before_reading`] gave for the regular file at `path`, if that has not changed since.
pub fn current(path: &Path) -> Option<Key> {
    // NFS answers `stat` from a cache, but asks its server on `open`.
    of_source(&File::open(path).ok()?)
}

/// It differs from the bare stamps in the memos of 0.1, which were taken with no flush.
fn of_source(file: &File) -> Option<Key> {
    Some(Key::builder("raykiln source stamp").input(settled(&file.metadata().ok()?)?.0).finish())
}
