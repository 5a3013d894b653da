//! An orderly end for a process whose mapped file is cut short or written over while it is being read.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};
use std::{fs, io, panic};

use crate::mapped_file::MappedFile;
use crate::{Error, Fault, platform};

struct Watch {
    report: fn(Error),
    mappings: Vec<Weak<MappedFile>>,
    drafts: Vec<PathBuf>,
}

static WATCH: OnceLock<Mutex<Watch>> = OnceLock::new();

fn watch() -> Option<MutexGuard<'static, Watch>> {
    Some(WATCH.get()?.lock().unwrap_or_else(PoisonError::into_inner))
}

/// From now on a bus error, or a panic while a mapped file has changed, calls `report`, deletes the unfinished
/// outputs and exits with status 1. It takes over the process's handler of `SIGBUS`, so it is for `main` alone.
pub fn explain_crashes(report: fn(Error)) {
    WATCH.get_or_init(|| Mutex::new(Watch { report, mappings: Vec::new(), drafts: Vec::new() }));
    platform::on_bus_error(|address| {
        let Some(watch) = watch() else { return };
        let has_address = |file: &Arc<MappedFile>| file.mapping.as_ptr_range().contains(&address);
        let unreadable = || Error::Io {
            action: "read",
            path: watch.files().find(has_address).map_or("a mapped file".into(), |file| file.path.clone()),
            cause: io::Error::other("a bus error; it was cut short, or its disk or server has failed"),
        };
        watch.exit(watch.change().unwrap_or_else(unreadable));
    });
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if let Some(watch) = watch()
            && let Some(error) = watch.change()
        {
            watch.exit(error);
        }
        usual(panic);
    }));
}

impl Watch {
    fn files(&self) -> impl Iterator<Item = Arc<MappedFile>> {
        self.mappings.iter().filter_map(Weak::upgrade)
    }

    fn change(&self) -> Option<Error> {
        self.files().find(|file| file.touched().is_some()).map(|file| Fault::ChangedInUse.at(&file.path))
    }

    /// Other threads that crash meanwhile wait for the lock, so the error is told once.
    fn exit(&self, error: Error) -> ! {
        self.drafts.iter().for_each(|draft| drop(fs::remove_file(draft)));
        (self.report)(error);
        platform::exit_at_once(1)
    }
}

pub(crate) fn watch_mapping(file: &Arc<MappedFile>) {
    if let Some(mut watch) = watch() {
        make_room(&mut watch.mappings, |mapping| mapping.strong_count() > 0);
        watch.mappings.push(Arc::downgrade(file));
    }
}

pub(crate) fn watch_draft(path: &Path) {
    if let Some(mut watch) = watch() {
        make_room(&mut watch.drafts, |draft| draft.exists());
        watch.drafts.push(path.to_owned());
    }
}

/// Forgets what has gone, each time that a list would otherwise grow.
fn make_room<T>(list: &mut Vec<T>, is_there: impl FnMut(&T) -> bool) {
    if list.len() == list.capacity() {
        list.retain(is_there);
        list.reserve(list.len());
    }
}
