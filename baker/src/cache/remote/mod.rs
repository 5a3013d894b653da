//! The shared tier: a store of parts that many machines read through and write back to.
//!
//! It has a cache's own layout, so a cache's folder can be served as one, and a folder can be evicted as one.

mod address;
mod attempts;
mod connection;
mod failure;
mod marker;
mod pins;
mod transport;

use std::collections::HashSet;
use std::fmt;
use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use raykiln_cache_format::{Entry, Key, Part, PartDraft, PartKeys, Store, container};

use self::address::Address;
use self::attempts::{Direction, Rests};
use self::connection::Connection;
use self::failure::Failure;
use super::verify::check_part;
use crate::Error;
use crate::repeats::without_repeats;

/// How many parts are asked for, or sent, at a time.
const AT_ONCE: usize = 16;

/// A store with no folder, whose paths are names in a remote.
static NOWHERE: LazyLock<Store> = LazyLock::new(|| Store::at(""));

/// A cache that machines share. Bundles hold GPU code: trust a remote as you trust executables.
///
/// It prints without credentials.
pub struct Remote {
    address: Address,
    is_read_only: bool,
    connection: OnceLock<Connection>,
    rests: Rests,
    has_marker: OnceLock<()>,
    /// The parts of which its copies were of no use.
    damaged: Mutex<HashSet<Key>>,
}

impl Remote {
    /// The remote at an `s3://`, `gs://`, `az://`, `http(s)://` or `file://` URL, or in a folder. Nothing is
    /// contacted until the local cache lacks something. A cloud's settings and credentials come from its `AWS_*`,
    /// `GOOGLE_*` or `AZURE_*` variables.
    pub fn new(location: &str) -> Result<Remote, Error> {
        let address =
            Address::parse(location).map_err(|cause| Error::BadOption(format!("bad remote: {cause}")))?;
        Ok(Remote {
            address,
            is_read_only: false,
            connection: OnceLock::new(),
            rests: Rests::default(),
            has_marker: OnceLock::new(),
            damaged: Mutex::default(),
        })
    }

    /// Whether to send it nothing. HTTP is read-only in any case.
    #[must_use]
    pub fn read_only(self, is_read_only: bool) -> Remote {
        Remote { is_read_only, ..self }
    }

    /// Whether it is sent what is built.
    pub fn is_writable(&self) -> bool {
        !self.is_read_only && self.address.can_write()
    }

    /// Downloads parts, and publishes each in `store` if it is whole, sound and the one that was asked for. It also gives the
    /// first failure.
    pub(crate) fn fetch(&self, keys: &[Key], store: &Store) -> (Vec<Option<Part>>, Option<Failure>) {
        let download = |connection: &Connection, key: Key| {
            let Some(draft) = self.download(connection, (&name_of(NOWHERE.part_path(key)), key), store)?
            else {
                return Ok(None);
            };
            let part = draft.verified().map_err(From::from).and_then(|part| check_part(&part).map(|()| part));
            let part = part.map_err(|error| Failure::of_download(key, error))?;
            draft.publish()?;
            // Publishing gave the file a new stamp, which the first mapping would take for a change.
            Ok(Some(store.part(key).unwrap_or(part)))
        };
        let results =
            at_once(keys, |&key| self.attempt(Direction::Read, |connection| download(connection, key)));
        let unusable =
            keys.iter().zip(&results).filter(|(_, result)| matches!(result, Err(Failure::Other(_))));
        self.damaged().extend(unusable.map(|(key, _)| key));
        let (parts, failures): (Vec<_>, Vec<_>) = results
            .into_iter()
            .map(|it| it.map_or_else(|failure| (None, Some(failure)), |part| (part.flatten(), None)))
            .unzip();
        (parts, failures.into_iter().flatten().next())
    }

    pub(crate) fn memo(&self, key: Key) -> Result<Option<Vec<u8>>, Failure> {
        let file = self.attempt(Direction::Read, |connection| {
            self.get_small(connection, &name_of(NOWHERE.memo_path(key)))
        })?;
        Ok(file.flatten().and_then(|file| Store::memo_in_file(&file).map(Vec::from)))
    }

    /// Uploads the parts that the remote lacks, has damaged or is `forced` to take, then the entry, and last a memo that leads to it.
    pub(crate) fn send(
        &self,
        (entry, store): (&Entry, &Store),
        forced: &HashSet<Key>,
        memo: Option<(Key, Vec<u8>)>,
    ) -> Result<(), Failure> {
        let parts = Vec::from_iter(entry.parts());
        let upload = |connection: &Connection, part: &Part| {
            let name = name_of(NOWHERE.part_path(part.key()));
            // Asking in any case finds a dead remote before a long upload.
            let is_there = match connection.has(&name) {
                Err(Failure::Refused) => false,
                answer => answer?,
            };
            if !is_there || forced.contains(&part.key()) || self.damaged().contains(&part.key()) {
                connection.put(&name, part, parts.len().min(AT_ONCE))?;
                self.damaged().remove(&part.key());
            }
            Ok(())
        };
        let results =
            at_once(&parts, |part| self.attempt(Direction::Write, |connection| upload(connection, part)));
        let sent: Option<Vec<()>> = results.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().collect();
        sent.ok_or_else(Failure::resting)?;
        self.insist(Direction::Write, |connection| {
            // Other machines' target parts stay listed, as in a cache.
            let (mut keys, listed) =
                (entry.part_keys(), self.part_keys(connection, entry.key, store).ok().flatten());
            keys.targets =
                without_repeats(listed.into_iter().flat_map(|keys| keys.targets).chain(keys.targets));
            connection.put(&name_of(NOWHERE.entry_path(entry.key)), &keys.to_part(), 1)?;
            self.leave_marker(connection);
            memo.iter().try_for_each(|(key, memo)| {
                connection.put_small(&name_of(NOWHERE.memo_path(*key)), Store::file_of_memo(memo))
            })
        })
    }

    fn connection(&self) -> Result<&Connection, Failure> {
        match self.connection.get() {
            Some(connection) => Ok(connection),
            None => Connection::open(&self.address, self.is_writable())
                .map(|new| self.connection.get_or_init(|| new)),
        }
    }

    fn insist<T>(
        &self,
        direction: Direction,
        work: impl Fn(&Connection) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        self.attempt(direction, work)?.ok_or_else(Failure::resting)
    }

    /// `None` while the remote rests.
    fn attempt<T>(
        &self,
        direction: Direction,
        work: impl Fn(&Connection) -> Result<T, Failure>,
    ) -> Result<Option<T>, Failure> {
        self.rests.attempt(direction, || self.connection().and_then(&work))
    }

    fn damaged(&self) -> std::sync::MutexGuard<'_, HashSet<Key>> {
        self.damaged.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn get_small(&self, connection: &Connection, name: &[String]) -> Result<Option<Vec<u8>>, Failure> {
        self.or_missing(connection, connection.get_small(name))
    }

    fn part_keys(
        &self,
        connection: &Connection,
        key: Key,
        store: &Store,
    ) -> Result<Option<PartKeys>, Failure> {
        let path = NOWHERE.entry_path(key);
        let Some(draft) = self.download(connection, (&name_of(path.clone()), key), store)? else {
            return Ok(None);
        };
        let keys = draft
            .verified()
            .and_then(|list| PartKeys::among(std::slice::from_ref(&list), &path)?.named(key, &path));
        keys.map(Some).map_err(|error| Failure::of_download(key, error.into()))
    }

    /// Streams a file into the draft of a part, if there is one. Its header is checked before the rest is taken.
    fn download<'a>(
        &self,
        connection: &Connection,
        (name, key): (&[String], Key),
        store: &'a Store,
    ) -> Result<Option<PartDraft<'a>>, Failure> {
        let (mut draft, mut start) = (store.draft_part(key)?, Vec::new());
        let write = |bytes: &[u8], length| {
            if let lacking @ 1.. = container::START_BYTES - start.len() {
                start.extend(bytes.iter().take(lacking));
                if bytes.len() >= lacking {
                    container::check_start(&start, length).map_err(|fault| Failure::of_part(key, fault))?;
                }
            }
            Ok(draft.write_all(bytes)?)
        };
        let is_there = connection.get(name, write);
        self.or_missing(connection, is_there.map(|is_there| is_there.then_some(draft)))
    }
}

/// A file's path within a cache, from the one that [`NOWHERE`] gives.
fn name_of(path: PathBuf) -> Vec<String> {
    path.iter().map(|name| name.to_string_lossy().into_owned()).collect()
}

/// Maps items on [`AT_ONCE`] threads. They are not rayon's, as they mostly wait.
fn at_once<T: Sync, U: Send + Sync>(items: &[T], work: impl Fn(&T) -> U + Sync) -> Vec<U> {
    let (results, next) = (Vec::from_iter(items.iter().map(|_| OnceLock::new())), AtomicUsize::new(0));
    let work_off = || {
        let turns = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        turns
            .take_while(|&index| index < items.len())
            .for_each(|index| _ = results[index].set(work(&items[index])));
    };
    std::thread::scope(|scope| (0..items.len().min(AT_ONCE)).for_each(|_| _ = scope.spawn(work_off)));
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}

impl fmt::Display for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.address.fmt(f)
    }
}

impl fmt::Debug for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Remote({self})")
    }
}
