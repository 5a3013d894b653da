//! Queues of GPU work, and marks in them.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::time::Duration;

use super::driver::{self, Handle, driver};
use super::{Context, Error};

/// A CUDA stream.
pub struct Stream {
    context: Context,
    handle: Handle,
    is_owned: bool,
    pub(super) is_captured: bool,
}

// SAFETY: any thread may use a stream, and the driver's calls are thread-safe.
unsafe impl Send for Stream {}
// SAFETY: as above.
unsafe impl Sync for Stream {}

impl Stream {
    /// A stream that does not wait for the default one.
    pub fn new(context: &Context) -> Result<Stream, Error> {
        let _current = context.enter()?;
        let mut handle = null_mut();
        // SAFETY: the driver writes one handle.
        unsafe { driver!(cuStreamCreate(&mut handle, driver::NON_BLOCKING_STREAM))? };
        Ok(Stream { context: context.clone(), handle, is_owned: true, is_captured: false })
    }

    /// Borrows the application's stream.
    ///
    /// # Safety
    /// `handle` must be null or a `CUstream` of `context`, and outlive the result.
    pub unsafe fn borrowed(context: &Context, handle: *mut c_void) -> Stream {
        Stream { context: context.clone(), handle, is_owned: false, is_captured: false }
    }

    /// Its context.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// The `CUstream`.
    pub fn handle(&self) -> *mut c_void {
        self.handle
    }

    /// Whether it was [lent](super::LentStream) while its work goes into a CUDA graph, in place of running.
    pub fn is_captured(&self) -> bool {
        self.is_captured
    }

    /// Waits for all of its work.
    pub fn wait(&self) -> Result<(), Error> {
        let _current = self.context.enter()?;
        // SAFETY: the stream lives as long as `self`.
        unsafe { driver!(cuStreamSynchronize(self.handle)) }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if self.is_owned {
            // SAFETY: the stream is ours, and the driver lets its work finish.
            self.context.release(|| unsafe { driver!(cuStreamDestroy_v2(self.handle)) });
        }
    }
}

/// A mark in a stream.
pub struct Event {
    context: Context,
    handle: Handle,
}

// SAFETY: any thread may use an event.
unsafe impl Send for Event {}

impl Event {
    /// A mark that is not yet in any stream, and so counts as passed.
    pub fn new(context: &Context) -> Result<Event, Error> {
        let _current = context.enter()?;
        let mut handle = null_mut();
        // SAFETY: the driver writes one handle.
        unsafe { driver!(cuEventCreate(&mut handle, 0))? };
        Ok(Event { context: context.clone(), handle })
    }

    /// Moves the mark to the end of the work now on `stream`. A graph that captures this does so each time it runs.
    pub fn record(&self, stream: &Stream) -> Result<(), Error> {
        let _current = self.context.enter()?;
        let flags = if stream.is_captured { driver::EXTERNAL_EVENT } else { 0 };
        // SAFETY: both handles are alive.
        unsafe { driver!(cuEventRecordWithFlags(self.handle, stream.handle, flags)) }
    }

    /// Makes later work on `stream` wait for the mark. A graph waits for it where it is each time that runs.
    pub(super) fn hold(&self, stream: &Stream) -> Result<(), Error> {
        let _current = self.context.enter()?;
        let flags = if stream.is_captured { driver::EXTERNAL_EVENT } else { 0 };
        // SAFETY: both handles are alive.
        unsafe { driver!(cuStreamWaitEvent(stream.handle, self.handle, flags)) }
    }

    /// Waits for the work before the mark.
    pub fn wait(&self) -> Result<(), Error> {
        let _current = self.context.enter()?;
        // SAFETY: the handle is alive.
        unsafe { driver!(cuEventSynchronize(self.handle)) }
    }

    /// The GPU's time from an earlier mark to this one. Both must have passed.
    pub fn since(&self, earlier: &Event) -> Result<Duration, Error> {
        let _current = self.context.enter()?;
        let mut milliseconds = 0.0;
        // SAFETY: both handles are alive, and the driver writes one float.
        unsafe { driver!(cuEventElapsedTime(&mut milliseconds, earlier.handle, self.handle))? };
        Ok(Duration::from_secs_f32(milliseconds.max(0.0) / 1000.0))
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the event is ours.
        self.context.release(|| unsafe { driver!(cuEventDestroy_v2(self.handle)) });
    }
}
