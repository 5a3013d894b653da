//! Lets launches from any streams through one at a time, where they share some memory.

use std::sync::{Mutex, PoisonError};

use super::error::driver;
use super::{Address, Context, Error, Event, Stream};

/// A mark behind the latest launch.
pub struct Turnstile(Mutex<Event>);

impl Turnstile {
    /// One that no launch has passed.
    pub fn new(context: &Context) -> Result<Turnstile, Error> {
        Ok(Turnstile(Mutex::new(Event::new(context)?)))
    }

    /// Calls `launch`. The stream waits for the launch before; the host does not.
    pub fn pass<E: From<Error>>(
        &self,
        stream: &Stream,
        launch: impl FnOnce() -> Result<(), E>,
    ) -> Result<(), E> {
        let last_launch = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let _current = stream.context().enter()?;
        // SAFETY: the handles are alive.
        unsafe { driver!(cuStreamWaitEvent(stream.raw(), last_launch.raw(), 0))? };
        let launched = launch();
        launched.and(last_launch.record(stream).map_err(E::from))
    }

    /// The same, but it first copies `parameter` to `place`.
    ///
    /// # Safety
    /// `place` must have room for `parameter`, and be used by launches through this turnstile alone.
    pub unsafe fn pass_with<E: From<Error>>(
        &self,
        stream: &Stream,
        (place, parameter): (Address, &[u8]),
        launch: impl FnOnce() -> Result<(), E>,
    ) -> Result<(), E> {
        self.pass(stream, || {
            // SAFETY: the parameter fits. The driver stages pageable bytes before it returns.
            unsafe {
                driver!(cuMemcpyHtoDAsync_v2(
                    place,
                    parameter.as_ptr().cast(),
                    parameter.len(),
                    stream.raw()
                ))?
            };
            launch()
        })
    }

    /// Waits for every launch so far.
    pub fn drain(&self) -> Result<(), Error> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).wait()
    }
}
