//! The shared tier: a store of parts that many machines read through and write back to.
//!
//! It has a cache's own layout, so a cache's folder can be served as one, and a folder can be evicted as one.

mod address;
mod connection;
mod failure;
mod transport;

use std::fmt;
use std::io::Write;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use raykiln_cache_format::{Entry, Key, Part, Store};

use self::address::Address;
use self::connection::Connection;
use self::failure::Failure;
use super::verify::check_part;
use crate::Error;

/// How long a remote that gave no answer is left alone, so that a batch waits for it once.
const REST: Duration = Duration::from_secs(300);

/// A cache that machines share. Bundles hold GPU code: trust a remote as you trust executables.
///
/// It prints without credentials.
pub struct Remote {
    address: Address,
    is_read_only: bool,
    connection: OnceLock<Connection>,
    /// When reading, and when writing, last got no answer.
    silent_since: [Mutex<Option<Instant>>; 2],
}

#[derive(Clone, Copy)]
enum Direction {
    Read,
    Write,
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
            silent_since: Default::default(),
        })
    }

    /// Whether to send it nothing. HTTP is read-only in any case.
    #[must_use]
    pub fn read_only(self, is_read_only: bool) -> Remote {
        Remote { is_read_only, ..self }
    }

    pub(crate) fn is_writable(&self) -> bool {
        !self.is_read_only && self.address.can_write()
    }

    /// Downloads a part, and publishes it in `store` if it is whole, sound and the one that was asked for.
    pub(crate) fn fetch(&self, key: Key, store: &Store) -> Result<Option<Part>, Failure> {
        let download = |connection: &Connection| {
            let mut draft = store.draft_part(key)?;
            if !connection.get(&name_of(Store::part_path, key), &mut |bytes| draft.write_all(bytes))? {
                return Ok(None);
            }
            let part = draft.verified().map_err(From::from).and_then(|part| check_part(&part).map(|()| part));
            let part = part.map_err(|error| Failure::of_download(key, error))?;
            draft.publish()?;
            // Publishing gave the file a new stamp, which the first mapping would take for a change.
            Ok(Some(store.part(key).unwrap_or(part)))
        };
        Ok(self.attempt(Direction::Read, download)?.flatten())
    }

    /// Uploads the parts that were `made`, any others that the remote lacks, and last the entry.
    pub(crate) fn send(&self, entry: &Entry, made: &[Key]) -> Result<(), Failure> {
        let upload = |connection: &Connection| {
            for part in entry.parts() {
                let name = name_of(Store::part_path, part.key());
                // What was made may replace a damaged copy. Asking anyway finds a dead remote before a long upload.
                let is_there = match connection.has(&name) {
                    Err(Failure::Refused) => false,
                    answer => answer?,
                };
                if !is_there || made.contains(&part.key()) {
                    connection.put(&name, part)?;
                }
            }
            connection.put(&name_of(Store::entry_path, entry.key), &entry.part_keys().to_part())
        };
        self.attempt(Direction::Write, upload)?
            .ok_or_else(|| Failure::Unreachable("it has just failed, and is left alone for now".into()))
    }

    fn connection(&self) -> Result<&Connection, Failure> {
        match self.connection.get() {
            Some(connection) => Ok(connection),
            None => Connection::open(&self.address, self.is_writable())
                .map(|new| self.connection.get_or_init(|| new)),
        }
    }

    /// `None` while the remote rests.
    fn attempt<T>(
        &self,
        direction: Direction,
        work: impl FnOnce(&Connection) -> Result<T, Failure>,
    ) -> Result<Option<T>, Failure> {
        let since = |direction: Direction| {
            self.silent_since[direction as usize].lock().unwrap_or_else(PoisonError::into_inner)
        };
        let rests = |direction| since(direction).is_some_and(|since| since.elapsed() < REST);
        if rests(Direction::Read) || rests(direction) {
            return Ok(None);
        }
        let result = self.connection().and_then(work);
        if let Err(Failure::Unreachable(_)) = result {
            *since(direction) = Some(Instant::now());
        }
        result.map(Some)
    }
}

/// A file's path within a cache.
fn name_of(path: fn(&Store, Key) -> std::path::PathBuf, key: Key) -> Vec<String> {
    path(&Store::at(""), key).iter().map(|name| name.to_string_lossy().into_owned()).collect()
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
