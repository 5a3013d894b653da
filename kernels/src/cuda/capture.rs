//! The application's stream, which may be capturing a CUDA graph.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::Deref;

use super::driver::{self, driver};
use super::{Context, Error, Stream};

/// A borrowed stream that knows whether it is captured. If so, this thread may meanwhile load, allocate and upload what
/// the work needs, which a capture otherwise forbids.
pub struct LentStream {
    stream: Stream,
    /// The thread's own, while that is relaxed.
    mode: Option<u32>,
    thread: PhantomData<*const ()>,
}

impl LentStream {
    /// # Safety
    /// As for [`Stream::borrowed`].
    pub unsafe fn new(context: &Context, handle: *mut c_void) -> Result<LentStream, Error> {
        let _current = context.enter()?;
        let (mut status, mut mode) = (driver::NOT_CAPTURING, driver::RELAXED_CAPTURE);
        // SAFETY: the caller vouches for the stream, and the driver writes one status and one mode.
        unsafe {
            let mut stream = Stream::borrowed(context, handle);
            driver!(cuStreamIsCapturing(stream.handle(), &mut status))?;
            stream.is_captured = status != driver::NOT_CAPTURING;
            if stream.is_captured {
                driver!(cuThreadExchangeStreamCaptureMode(&mut mode))?;
            }
            Ok(LentStream { mode: stream.is_captured.then_some(mode), stream, thread: PhantomData })
        }
    }
}

impl Deref for LentStream {
    type Target = Stream;

    fn deref(&self) -> &Stream {
        &self.stream
    }
}

impl Drop for LentStream {
    fn drop(&mut self) {
        if let Some(mode) = &mut self.mode {
            // SAFETY: this undoes the exchange, on the same thread.
            self.stream.context().release(|| unsafe { driver!(cuThreadExchangeStreamCaptureMode(mode)) });
        }
    }
}
