//! Memory that work borrows in its stream's order.

use std::ptr::null_mut;

use super::driver::{self, Handle, driver};
use super::{Address, Context, Error, Stream};

/// What a pool keeps while it is idle, since asking the system again takes longer than most work.
const KEPT_BYTES: u64 = 64 << 20;

pub struct Pool {
    context: Context,
    handle: Handle,
}

// SAFETY: the driver lets any thread use a pool.
unsafe impl Send for Pool {}
// SAFETY: as above.
unsafe impl Sync for Pool {}

impl Pool {
    /// Fails on a GPU that has none.
    pub fn new(context: &Context) -> Result<Pool, Error> {
        let (_current, mut device, mut handle, mut kept) = (context.enter()?, 0, null_mut(), KEPT_BYTES);
        // SAFETY: the driver writes one device and one handle.
        unsafe {
            driver!(cuCtxGetDevice(&mut device))?;
            driver!(cuMemPoolCreate(&mut handle, &driver::PoolProperties::on_device(device)))?;
        }
        let (pool, threshold) = (Pool { context: context.clone(), handle }, driver::POOL_RELEASE_THRESHOLD);
        // SAFETY: that attribute is a `u64`.
        unsafe { driver!(cuMemPoolSetAttribute(handle, threshold, (&raw mut kept).cast())) }.map(|()| pool)
    }

    /// Room for `words` of `u32`, of which the first are zeros, for the work that is queued on `stream` while this lasts.
    pub fn lend<'a>(&self, stream: &'a Stream, words: usize, zeros: usize) -> Result<Loan<'a>, Error> {
        let (_current, mut address) = (self.context.enter()?, 0);
        // SAFETY: the driver writes one address.
        unsafe { driver!(cuMemAllocFromPoolAsync(&mut address, 4 * words, self.handle, stream.handle()))? };
        let loan = Loan { stream, address };
        // SAFETY: they lie within it.
        unsafe { driver!(cuMemsetD8Async(address, 0, 4 * zeros.min(words), stream.handle())) }.map(|()| loan)
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        // SAFETY: the driver frees it once its loans are back.
        let _ = self.context.enter().and_then(|_current| unsafe { driver!(cuMemPoolDestroy(self.handle)) });
    }
}

pub struct Loan<'a> {
    stream: &'a Stream,
    pub address: Address,
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        // SAFETY: it was lent on this stream, whose earlier work runs first.
        let free = |_current| unsafe { driver!(cuMemFreeAsync(self.address, self.stream.handle())) };
        let _ = self.stream.context().enter().and_then(free);
    }
}
