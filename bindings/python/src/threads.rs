//! Working without the GIL.
//!
//! A fork copies no threads, so work that was sent to rayon's global pool in a child would wait for ever. Work runs in
//! a pool that this process has made.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::process;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, mpsc};
use std::time::Duration;

use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::Error;

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// With the process that made it. It is locked only under the GIL, so never across a fork.
static SHARED_POOL: Mutex<Option<(u32, &ThreadPool)>> = Mutex::new(None);

fn new_pool() -> PyResult<ThreadPool> {
    ThreadPoolBuilder::new().build().map_err(|error| Error::new_err(format!("cannot start threads: {error}")))
}

fn shared_pool(_: Python) -> PyResult<&'static ThreadPool> {
    let mut shared = SHARED_POOL.lock().unwrap_or_else(PoisonError::into_inner);
    match *shared {
        Some((owner, pool)) if owner == process::id() => Ok(pool),
        _ => Ok(shared.insert((process::id(), Box::leak(Box::new(new_pool()?)))).1),
    }
}

/// Runs short work that takes no lock, or only a world's, for which Python's own lock has made it wait its turn.
pub fn brief<T: Send>(py: Python, work: impl FnOnce() -> PyResult<T> + Send) -> PyResult<T> {
    let pool = shared_pool(py)?;
    py.detach(|| pool.install(work))
}

/// The same for work so short that handing it to a thread would take longer.
///
/// Hashing a file that was touched may then start the global pool, so the forks of a process that did this do not.
pub fn instant<T: Send>(py: Python, work: impl FnOnce() -> PyResult<T> + Send) -> PyResult<T> {
    static GLOBAL_POOL_OWNER: OnceLock<u32> = OnceLock::new();
    let is_owner = *GLOBAL_POOL_OWNER.get_or_init(process::id) == process::id();
    if is_owner { py.detach(work) } else { brief(py, work) }
}

/// Tells work that nobody waits for it any more.
#[derive(Clone, Default)]
pub struct Interruption(Arc<AtomicBool>);

impl Interruption {
    /// The answer to a report of progress.
    pub fn flow(&self) -> ControlFlow<()> {
        if self.0.load(Ordering::Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

/// Runs long work, and returns at once if a signal's handler raises.
///
/// It gets a pool of its own: in a shared one, a thread that holds a lock could take up a call that needs it.
pub fn interruptible<T: Send + 'static>(
    py: Python,
    work: impl FnOnce(Interruption) -> PyResult<T> + Send + 'static,
) -> PyResult<T> {
    let (pool, interruption) = (new_pool()?, Interruption::default());
    let (sender, mut receiver) = mpsc::channel();
    let shared = interruption.clone();
    pool.spawn(move || drop(sender.send(catch_unwind(AssertUnwindSafe(|| work(shared))))));
    loop {
        let receiver = &mut receiver;
        if let Ok(ended) = py.detach(move || receiver.recv_timeout(SIGNAL_INTERVAL)) {
            return ended.unwrap_or_else(|panic| resume_unwind(panic));
        }
        py.check_signals().inspect_err(|_| interruption.0.store(true, Ordering::Relaxed))?;
    }
}
