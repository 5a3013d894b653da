//! Lets launches from any streams through one at a time, where they share some memory.

use std::sync::{Mutex, PoisonError};

use super::driver::driver;
use super::{Address, Context, Error, Event, PinnedBuffer, Stream};

/// A mark behind the latest launch. A launch that a graph has captured takes its turn each time that runs.
pub struct Turnstile {
    last_launch: Mutex<Event>,
    /// What graphs copy from.
    parameters: Mutex<Vec<PinnedBuffer>>,
}

impl Turnstile {
    /// One that no launch has passed.
    pub fn new(context: &Context) -> Result<Turnstile, Error> {
        Ok(Turnstile { last_launch: Mutex::new(Event::new(context)?), parameters: Mutex::default() })
    }

    /// Calls `launch`. The stream waits for the launch before; the host does not.
    pub fn pass<T, E: From<Error>>(
        &self,
        stream: &Stream,
        launch: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let last_launch = self.last_launch.lock().unwrap_or_else(PoisonError::into_inner);
        let _current = stream.context().enter()?;
        last_launch.hold(stream)?;
        let launched = launch();
        last_launch.record(stream).map_err(E::from).and(launched)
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
            let mut from = parameter.as_ptr();
            if stream.is_captured() {
                let mut kept = self.parameters.lock().unwrap_or_else(PoisonError::into_inner);
                let copy = kept.push_mut(PinnedBuffer::new(stream.context(), parameter.len())?);
                copy.copy_from_slice(parameter);
                from = copy.as_ptr();
            }
            // SAFETY: the parameter fits. The driver stages pageable bytes before it returns.
            unsafe { driver!(cuMemcpyHtoDAsync_v2(place, from.cast(), parameter.len(), stream.handle()))? };
            launch()
        })
    }

    /// Waits for every launch so far.
    pub fn drain(&self) -> Result<(), Error> {
        self.last_launch.lock().unwrap_or_else(PoisonError::into_inner).wait()
    }
}
