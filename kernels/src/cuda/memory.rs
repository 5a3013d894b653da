//! Memory on the GPU, and host memory that the GPU can reach directly.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Range};
use std::ptr::null_mut;

use bytemuck::Pod;
use raykiln_cache_format::pages;

use super::driver::driver;
use super::retiring::wait_for_retired;
use super::{Address, Context, Error, Stream};

/// An array on the GPU.
pub struct Buffer<T> {
    context: Context,
    address: Address,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Pod + Send + Sync> Buffer<T> {
    /// Room for `len` elements, holding anything.
    pub fn new(context: &Context, len: usize) -> Result<Self, Error> {
        let _current = context.enter()?;
        let bytes = len.checked_mul(size_of::<T>()).ok_or(Error::OutOfMemory)?;
        let mut address = 0;
        // SAFETY: the driver writes one address. It refuses a size of zero.
        let mut allocate = || unsafe { driver!(cuMemAlloc_v2(&mut address, bytes.max(1))) };
        if allocate().is_err() {
            wait_for_retired();
            allocate()?;
        }
        Ok(Buffer { context: context.clone(), address, len, element: PhantomData })
    }

    /// A copy of `elements`, for work that is queued on `stream` after this.
    pub fn from_slice(stream: &Stream, elements: &[T]) -> Result<Self, Error> {
        let buffer = Self::new(stream.context(), elements.len())?;
        buffer.upload(stream, 0, elements)?;
        Ok(buffer)
    }

    /// How many elements it has.
    pub fn capacity(&self) -> usize {
        self.len
    }

    /// Where it begins.
    pub fn address(&self) -> Address {
        self.address
    }

    /// Where the element at `index` is, or at its length, where it ends.
    pub fn address_of(&self, index: usize) -> Address {
        assert!(index <= self.len, "element {index} of {}", self.len);
        self.address + (index * size_of::<T>()) as u64
    }

    fn address_of_run(&self, first: usize, elements: &[T]) -> Address {
        self.address_of(first + elements.len()) - size_of_val(elements) as u64
    }

    /// Copies `elements` in from `first` on, after the work on `stream`, and waits for that.
    pub fn write(&self, stream: &Stream, first: usize, elements: &[T]) -> Result<(), Error> {
        // SAFETY: the wait keeps the elements borrowed until they have been read.
        unsafe { self.start_writing(stream, first, elements)? };
        stream.wait()
    }

    /// # Safety
    /// Page-locked `elements` must stay as they are until the stream has got there.
    pub(super) unsafe fn start_writing(
        &self,
        stream: &Stream,
        first: usize,
        elements: &[T],
    ) -> Result<(), Error> {
        let _current = self.context.enter()?;
        let (to, from) = (self.address_of_run(first, elements), elements.as_ptr().cast());
        // SAFETY: both ranges are valid, and the caller vouches for the time.
        unsafe { driver!(cuMemcpyHtoDAsync_v2(to, from, size_of_val(elements), stream.handle())) }
    }

    /// Fills `elements` from `first` on, after the work on `stream`, and waits for that.
    pub fn read(&self, stream: &Stream, first: usize, elements: &mut [T]) -> Result<(), Error> {
        let _current = self.context.enter()?;
        let (from, to) = (self.address_of_run(first, elements), elements.as_mut_ptr().cast());
        // SAFETY: both ranges are valid, any bytes are a `T`, and the wait below outlasts the copy.
        unsafe { driver!(cuMemcpyDtoHAsync_v2(to, from, size_of_val(elements), stream.handle()))? };
        stream.wait()
    }

    /// The first `count` elements, after the work on `stream`.
    pub fn read_vec(&self, stream: &Stream, count: usize) -> Result<Vec<T>, Error> {
        let mut elements = pages::zeroed(count);
        self.download(stream, 0, &mut elements)?;
        Ok(elements)
    }

    /// Queues copying `elements` to its start. They are staged before this returns, so they must not be page-locked.
    pub(super) fn send(&self, stream: &Stream, elements: &[T]) -> Result<(), Error> {
        // SAFETY: no caller's are.
        unsafe { self.start_writing(stream, 0, elements) }
    }

    /// Queues copying some of a buffer's elements in from `first` on. The two runs must not overlap.
    pub(super) fn copy(
        &self,
        stream: &Stream,
        first: usize,
        from: &Self,
        run: Range<usize>,
    ) -> Result<(), Error> {
        let (_current, bytes) = (self.context.enter()?, run.len() * size_of::<T>());
        let [to, from] =
            [self.address_of(first + run.len()), from.address_of(run.end)].map(|end| end - bytes as u64);
        // SAFETY: both ranges are valid, and freeing either waits for queued work.
        unsafe { driver!(cuMemcpyDtoDAsync_v2(to, from, bytes, stream.handle())) }
    }

    /// Queues setting every byte to zero.
    pub fn clear(&self, stream: &Stream) -> Result<(), Error> {
        let _current = self.context.enter()?;
        // SAFETY: the range is this buffer, and freeing it waits for queued work.
        unsafe { driver!(cuMemsetD8Async(self.address, 0, self.len * size_of::<T>(), stream.handle())) }
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        // SAFETY: the allocation is this buffer's, and the driver waits for work that may still use it.
        self.context.release(|| unsafe { driver!(cuMemFree_v2(self.address)) });
    }
}

/// Page-locked host bytes, which copies reach at the full speed of the bus.
pub struct PinnedBuffer {
    context: Context,
    bytes: *mut [u8],
}

// SAFETY: it owns its bytes as a `Box` would.
unsafe impl Send for PinnedBuffer {}

impl PinnedBuffer {
    /// `len` zeros, aligned for any record.
    pub fn new(context: &Context, len: usize) -> Result<Self, Error> {
        let _current = context.enter()?;
        let mut start = null_mut();
        // SAFETY: the driver writes one pointer, to at least `len` bytes.
        unsafe {
            driver!(cuMemHostAlloc(&mut start, len.max(1), 0))?;
            start.cast::<u8>().write_bytes(0, len);
        }
        Ok(PinnedBuffer {
            context: context.clone(),
            bytes: std::ptr::slice_from_raw_parts_mut(start.cast(), len),
        })
    }
}

impl Deref for PinnedBuffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: the bytes are initialised and owned, and no copy outlasts the call that made it.
        unsafe { &*self.bytes }
    }
}

impl DerefMut for PinnedBuffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: as for `deref`, and `self` is borrowed uniquely.
        unsafe { &mut *self.bytes }
    }
}

impl Drop for PinnedBuffer {
    fn drop(&mut self) {
        // SAFETY: the allocation is this buffer's.
        self.context.release(|| unsafe { driver!(cuMemFreeHost(self.bytes.cast())) });
    }
}
