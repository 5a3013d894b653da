//! Blocking transfers to and from an object store, none of which waits for long.

use std::slice;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use futures_util::TryStreamExt;
use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt, WriteMultipart};
use raykiln_cache_format::{Part, PendingFile, Store, container};
use tokio::runtime::{Builder, Runtime};

use super::address::Address;
use super::failure::{Failure, known_cause};

/// How long a remote may be silent.
const PATIENCE: Duration = Duration::from_secs(4);
/// How long one that has just answered may take to store something.
const PATIENCE_TO_STORE: Duration = Duration::from_secs(20);
/// An upload shows no progress, so it is also given as long as it would take at this many bytes a second.
const SLOWEST_UPLOAD: u64 = 250_000;
/// A download is given up once it falls [`PATIENCE`] behind this many bytes a second.
const SLOWEST_DOWNLOAD: f64 = 16_000.0;
/// A larger file goes up in pieces of at least this size.
const PIECE_BYTES: u64 = 8 << 20;
/// What S3 and GCS allow.
const MAX_PIECES: u64 = 10_000;
const PIECES_AT_ONCE: usize = 4;
const SMALL_BYTES: u64 = 1 << 16;

pub struct Connection {
    store: Box<dyn ObjectStore>,
    root: Path,
    /// A folder is written as a cache is, so that what a killed upload leaves is swept up.
    folder: Option<Store>,
    is_swept: AtomicBool,
    /// `None` only while it is dropped.
    runtime: Option<Runtime>,
}

impl Connection {
    pub fn open(address: &Address, may_create: bool) -> Result<Connection, Failure> {
        // It fails only where the application has installed a provider of its own.
        #[allow(
            deprecated,
            reason = "it lacks post-quantum key exchange, but builds with a C compiler alone"
        )]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let (store, root) = address.open(may_create)?;
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let folder = if let Address::Folder(path) = address { Some(Store::at(path)) } else { None };
        Ok(Connection { store, root, folder, is_swept: false.into(), runtime: Some(runtime) })
    }

    fn path(&self, name: &[String]) -> Path {
        self.root.parts().chain(name.iter().map(|segment| segment.as_str().into())).collect()
    }

    /// Runs on a thread of its own, since the caller's may belong to another runtime.
    fn wait<T: Send>(&self, work: impl Future<Output = T> + Send) -> T {
        let runtime = self.runtime.as_ref().expect("the connection is not being dropped");
        let done = std::thread::scope(|scope| scope.spawn(|| runtime.block_on(work)).join());
        done.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    pub fn has(&self, name: &[String]) -> Result<bool, Failure> {
        let path = self.path(name);
        Ok(self.wait(answer(PATIENCE, found(self.store.head(&path))))?.is_some())
    }

    /// Streams a file to `write`, which is also told its length, and says whether there is one.
    pub fn get(
        &self,
        name: &[String],
        mut write: impl FnMut(&[u8], u64) -> Result<(), Failure> + Send,
    ) -> Result<bool, Failure> {
        let path = self.path(name);
        self.wait(async {
            let Some(file) = answer(PATIENCE, found(self.store.get(&path))).await? else { return Ok(false) };
            let (length, mut stream, mut received, mut waited) =
                (file.meta.size, file.into_stream(), 0, Duration::ZERO);
            loop {
                let start = Instant::now();
                let Some(bytes) = answer(PATIENCE, stream.try_next()).await? else { return Ok(true) };
                (received, waited) = (received + bytes.len() as u64, waited + start.elapsed());
                if received > length {
                    return Err(Failure::Other("it sends more than it has announced".into()));
                }
                if waited > PATIENCE + Duration::from_secs_f64(received as f64 / SLOWEST_DOWNLOAD) {
                    return Err(Failure::Unreachable(format!(
                        "it sends too slowly: {received} bytes in {waited:.0?}"
                    )));
                }
                write(&bytes, length)?;
            }
        })
    }

    /// A file that should be a few lines long.
    pub fn get_small(&self, name: &[String]) -> Result<Option<Vec<u8>>, Failure> {
        let mut file = Vec::new();
        let append = |bytes: &[u8], length| {
            (length <= SMALL_BYTES)
                .then(|| file.extend(bytes))
                .ok_or_else(|| Failure::Other(format!("it gives {length} bytes for a memo or a pin")))
        };
        Ok(self.get(name, append)?.then_some(file))
    }

    pub fn put_small(&self, name: &[String], file: Vec<u8>) -> Result<(), Failure> {
        if let Some(folder) = &self.folder {
            return self
                .put_in_folder((folder, name), time_to_store(0), move |draft| draft.publish_bytes(&file));
        }
        let path = self.path(name);
        self.wait(answer(time_to_store(0), self.store.put(&path, file.into()))).map(drop)
    }

    fn put_in_folder(
        &self,
        (folder, name): (&Store, &[String]),
        limit: Duration,
        write: impl FnOnce(PendingFile) -> Result<(), raykiln_cache_format::Error> + Send + 'static,
    ) -> Result<(), Failure> {
        let (folder, name) = (folder.clone(), std::path::PathBuf::from_iter(name));
        let is_swept = self.is_swept.swap(true, Ordering::Relaxed);
        let work = move || {
            if !is_swept {
                folder.sweep();
            }
            write(folder.receive(&name)?)
        };
        // A mount that hangs keeps that thread.
        let written = self.wait(answer(limit, async { Ok(tokio::task::spawn_blocking(work).await?) }))?;
        written.map_err(|error| if error.is_forbidden() { Failure::Refused } else { error.into() })
    }

    /// Writes the file of one part, as one of so many uploads that share the line. It appears whole or not at all.
    pub fn put(&self, name: &[String], part: &Part, uploads: usize) -> Result<(), Failure> {
        let time_to_store = |bytes: u64| time_to_store(bytes * uploads as u64);
        let (path, parts) = (self.path(name), slice::from_ref(part));
        let length = container::length(parts);
        if let Some(folder) = &self.folder {
            let parts = [part.clone()];
            let write = move |mut draft| container::write(&mut draft, &parts).and_then(|_| draft.publish());
            return self.put_in_folder((folder, name), time_to_store(length), write);
        }
        let contents = container::pieces(parts)?;
        self.wait(async {
            if length <= PIECE_BYTES {
                let upload = self.store.put(&path, contents.concat().into());
                return answer(time_to_store(length), upload).await.map(drop);
            }
            let piece_bytes = PIECE_BYTES.max(length.div_ceil(MAX_PIECES));
            let limit = time_to_store(length.min(piece_bytes * PIECES_AT_ONCE as u64));
            let upload = answer(time_to_store(0), self.store.put_multipart(&path)).await?;
            let mut upload = WriteMultipart::new_with_chunk_size(upload, piece_bytes as usize);
            for bytes in contents.iter().flat_map(|bytes| bytes.chunks(piece_bytes as usize)) {
                if let Err(failure) = answer(limit, upload.wait_for_capacity(PIECES_AT_ONCE)).await {
                    // A store keeps, and charges for, the pieces of an upload that is only dropped.
                    let _ = answer(PATIENCE, upload.abort()).await;
                    return Err(failure);
                }
                upload.write(bytes);
            }
            answer(limit, upload.finish()).await.map(drop)
        })
    }
}

fn time_to_store(bytes: u64) -> Duration {
    PATIENCE_TO_STORE + Duration::from_secs(bytes / SLOWEST_UPLOAD)
}

async fn answer<T>(
    limit: Duration,
    request: impl Future<Output = object_store::Result<T>>,
) -> Result<T, Failure> {
    let silence = |_| Failure::Unreachable(format!("no answer in {} s", limit.as_secs()));
    Ok(tokio::time::timeout(limit, request).await.map_err(silence)??)
}

async fn found<T>(request: impl Future<Output = object_store::Result<T>>) -> object_store::Result<Option<T>> {
    match request.await {
        Err(error @ object_store::Error::NotFound { .. }) if known_cause(&error).is_none() => Ok(None),
        answer => answer.map(Some),
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        // A runtime that is simply dropped waits for a name lookup or a mount that hangs.
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}
