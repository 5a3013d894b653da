//! A GPU's primary context, or one that the application made.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::device::start_driver;
use super::driver::{Handle, driver};
use super::{Device, Error};

/// A CUDA context. Clones share it.
#[derive(Clone)]
pub struct Context(Arc<Shared>);

struct Shared {
    handle: Handle,
    device: Device,
    is_retained: bool,
    compilations: AtomicU64,
}

// SAFETY: a context may be current on any number of threads, and the driver's calls are thread-safe.
unsafe impl Send for Shared {}
// SAFETY: as above.
unsafe impl Sync for Shared {}

impl Context {
    /// The device's primary context, which the CUDA runtime and most libraries share.
    pub fn primary(device: Device) -> Result<Context, Error> {
        let mut handle = null_mut();
        // SAFETY: a `Device` comes from a started driver, which writes one handle.
        unsafe { driver!(cuDevicePrimaryCtxRetain(&mut handle, device.handle))? };
        Ok(Context(Arc::new(Shared { handle, device, is_retained: true, compilations: 0.into() })))
    }

    /// Borrows the application's context.
    ///
    /// # Safety
    /// `handle` must be a `CUcontext` that outlives the result and everything made in it.
    pub unsafe fn borrowed(handle: *mut c_void) -> Result<Context, Error> {
        start_driver()?;
        let mut device = 0;
        // SAFETY: the caller vouches for the context, and the driver writes one integer.
        unsafe {
            let _current = Current::enter(handle)?;
            driver!(cuCtxGetDevice(&mut device))?;
        }
        Ok(Context(Arc::new(Shared {
            handle,
            device: Device::describe(device)?,
            is_retained: false,
            compilations: 0.into(),
        })))
    }

    /// Its GPU.
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    pub(super) fn is_borrowed(&self) -> bool {
        !self.0.is_retained
    }

    /// The `CUcontext`.
    pub fn handle(&self) -> *mut c_void {
        self.0.handle
    }

    /// Makes it this thread's context until the result is dropped.
    pub fn enter(&self) -> Result<Current<'_>, Error> {
        // SAFETY: the context lives as long as `self`.
        unsafe { Current::enter(self.0.handle) }
    }

    /// How often [`compile`](super::compile) has been given it or a clone.
    pub fn compilations(&self) -> u64 {
        self.0.compilations.load(Ordering::Relaxed)
    }

    pub(super) fn count_compilation(&self) {
        self.0.compilations.fetch_add(1, Ordering::Relaxed);
    }

    /// How many bytes of the GPU's memory are free.
    pub fn free_memory(&self) -> Result<usize, Error> {
        let _current = self.enter()?;
        let (mut free, mut total) = (0, 0);
        // SAFETY: the driver writes two integers.
        unsafe { driver!(cuMemGetInfo_v2(&mut free, &mut total))? };
        Ok(free)
    }

    /// Frees something in this context. A failure here means that the context is lost, and the thing with it.
    pub fn release<T>(&self, free: impl FnOnce() -> T) {
        if let Ok(_current) = self.enter() {
            free();
        }
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        if self.is_retained {
            // SAFETY: this undoes the one retain, and all that was made in the context held a clone of it.
            let _ = unsafe { driver!(cuDevicePrimaryCtxRelease_v2(self.device.handle)) };
        }
    }
}

/// While this lives, a context is current on this thread.
pub struct Current<'a>(PhantomData<(&'a Context, *const ())>);

impl Current<'_> {
    /// # Safety
    /// `handle` must be a context that outlives the result.
    unsafe fn enter(handle: Handle) -> Result<Self, Error> {
        // SAFETY: as the caller promised.
        unsafe { driver!(cuCtxPushCurrent_v2(handle)) }.map(|()| Current(PhantomData))
    }
}

impl Drop for Current<'_> {
    fn drop(&mut self) {
        // SAFETY: this undoes the push, on the same thread.
        let _ = unsafe { driver!(cuCtxPopCurrent_v2(&mut null_mut())) };
    }
}
