//! Freeing GPU memory without waiting for the application's own work.
//!
//! The driver frees nothing until the whole GPU is idle. So what is dropped goes to a thread of its own, and the caller
//! waits for that only if the GPU is.
//!
//! That thread waits by unloading a module. While a free waits, no other thread can launch; and synchronising the context
//! would spoil a graph that is being captured.

use std::ops::Deref;
use std::sync::{Mutex, Once, PoisonError, mpsc};
use std::thread::JoinHandle;
use std::time::Duration;

use super::driver::{self, driver};
use super::{Error, Module};

/// An idle GPU says so far sooner.
const GRACE: Duration = Duration::from_millis(10);

/// The threads that were not waited for, each with its process: a fork has none of them.
static LATE: Mutex<Vec<(u32, JoinHandle<()>)>> = Mutex::new(Vec::new());

unsafe extern "C" {
    safe fn atexit(handler: extern "C" fn()) -> std::ffi::c_int;
}

/// What queues work on a GPU.
pub trait Working: Send + 'static {
    /// One that nothing else has.
    fn module(&self) -> &Module;

    /// Waits for all that it has queued, on any stream.
    fn wait(&self) -> Result<(), Error>;
}

/// Dropping it waits for its own work alone, unless its context is borrowed, and so may end right after.
pub struct Retiring<T: Working>(Option<T>);

impl<T: Working> From<T> for Retiring<T> {
    fn from(owned: T) -> Self {
        Retiring(Some(owned))
    }
}

impl<T: Working> Deref for Retiring<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().expect("only a drop takes it")
    }
}

impl<T: Working> Drop for Retiring<T> {
    fn drop(&mut self) {
        let Some(owned) = self.0.take() else { return };
        let (is_borrowed, (tell, hear)) = (owned.module().context().is_borrowed(), mpsc::channel());
        // A failure here means that the context is lost, or that the caller has stopped listening.
        let retire = move || {
            let mut mode = driver::RELAXED_CAPTURE;
            // SAFETY: the driver swaps one mode. With this one, no call here spoils a graph that is being captured.
            owned
                .module()
                .context()
                .release(|| unsafe { driver!(cuThreadExchangeStreamCaptureMode(&mut mode)) });
            let _ = (owned.wait(), tell.send(()));
            // SAFETY: nothing is left but to drop its owner.
            unsafe { owned.module().unload() };
            let _ = tell.send(());
        };
        let Ok(thread) = std::thread::Builder::new().name("raykiln retire".into()).spawn(retire) else {
            return;
        };
        if hear.recv().is_err() || is_borrowed || hear.recv_timeout(GRACE).is_ok() {
            return drop(thread.join());
        }
        // The driver must not shut down under it. It registered its own handler earlier, so that runs later.
        static AT_EXIT: Once = Once::new();
        // Windows has ended all other threads by the time that it runs a library's handlers.
        AT_EXIT.call_once(|| _ = cfg!(unix).then(|| atexit(wait_for_retired)));
        let mut late = LATE.lock().unwrap_or_else(PoisonError::into_inner);
        late.retain(|(_, thread)| !thread.is_finished());
        late.push((std::process::id(), thread));
    }
}

/// Waits until all that has been dropped is free.
pub extern "C" fn wait_for_retired() {
    let late = std::mem::take(&mut *LATE.lock().unwrap_or_else(PoisonError::into_inner));
    for (process, thread) in late {
        if process == std::process::id() { drop(thread.join()) } else { std::mem::forget(thread) }
    }
}
