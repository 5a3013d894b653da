//! The launches of `cuda/crossings.cu` and `cuda/world_crossings.cu`, which count and list the hits of rays.
//!
//! All hits take one walk, though their places are not known until every ray has been counted. So the walk leaves
//! them in a pool, in any order. The counts are then summed, and a thread for each hit works out its fields.

use std::marker::PhantomData;
use std::sync::{Mutex, PoisonError};

use bytemuck::{Pod, Zeroable};

use super::driver::driver;
use super::trace::{Order, Walker, Work};
use super::{Address, BLOCK_SIZE, Buffer, Error, Kernel, Module};
use crate::Kind;
use crate::batch::Batch;
use crate::field::{Field, PerField};

/// The twin of `Pooled`: a hit, its ray, and its place among that ray's.
type Pooled = [u64; 4];

/// The room that a pool has for each ray, unless the hits turn out to be more.
const LIKELY_HITS: usize = 8;
/// A pool for more hits than this, which is 1 GiB, is neither made on a guess nor kept.
const MAX_LIKELY: usize = 1 << 25;
/// The most warps that sum counts.
const SUMMING_WARPS: usize = 4096;
/// A pool begins with the number of its hits, a launch's scratch, and each warp's sum.
const HEAD: usize = 1 + SUMMING_WARPS / 4;

/// The twin of `Listing` in `cuda/listing.cuh`.
#[repr(C)]
#[derive(Clone, Copy)]
struct Listing<W>(W, Lists);

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Lists {
    counts: Address,
    pool: Address,
    room: u64,
    pooled: Address,
    places: u32,
    unused: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Summing {
    counts: Address,
    sums: Address,
    length: u32,
    stretch: u32,
}

/// The kernels of one module, whose parameter begins with a `W`.
pub struct Crossings<W = Work> {
    plain: Walker,
    general: Walker,
    first: Walker,
    dimming: Walker,
    summing: [Kernel; 2],
    resolve_pool: Kernel,
    /// Those that no query is using.
    pools: Mutex<Vec<Buffer<Pooled>>>,
    work: PhantomData<W>,
}

impl Crossings {
    /// Loads those of [`crate::ptx::CROSSINGS`].
    pub fn new(module: &Module) -> Result<Crossings, Error> {
        Crossings::named(
            module,
            ["crossings", "general_crossings", "first_hits", "transmittance"],
            "resolve_pool",
        )
    }
}

impl<W: Copy> Crossings<W> {
    pub(super) fn named(module: &Module, walkers: [&'static str; 4], resolver: &str) -> Result<Self, Error> {
        let [plain, general, first, dimming] = walkers.map(|name| Walker::new(module, name));
        plain.load().and(general.load()).and(first.load()).and(dimming.load())?;
        let summing = [module.kernel("sum_stretches")?, module.kernel("accumulate")?];
        Ok(Crossings {
            plain,
            general,
            first,
            dimming,
            summing,
            resolve_pool: module.kernel(resolver)?,
            pools: Mutex::default(),
            work: PhantomData,
        })
    }

    /// # Safety
    /// As for [`Crossings::enqueue`].
    unsafe fn walk(&self, order: &Order, listing: Listing<W>) -> Result<(), Error> {
        let walker = match order.kind {
            Kind::First(_) => &self.first,
            Kind::Transmittance => &self.dimming,
            _ if order.batch.source.is_plain() => &self.plain,
            _ => &self.general,
        };
        // SAFETY: `Listing` is the kernel's parameter, and the caller vouches for the memory.
        unsafe { walker.launch(order, listing) }
    }

    /// Queues a batch for its counts, its first hits or its transmittance. `work` is of that order.
    ///
    /// # Safety
    /// The trees must be sound, and the order's memory as it describes until the work has run.
    pub unsafe fn enqueue(&self, order: &Order, work: W) -> Result<(), Error> {
        let places = if let Kind::First(count) = order.kind { count } else { 0 };
        // SAFETY: as the caller promised.
        unsafe { self.walk(order, Listing(work, Lists { places, ..Lists::zeroed() })) }
    }

    /// Finds all hits of a batch, which needs no scratch or columns. It writes where each ray's hits begin to `splits`,
    /// and then their number. Their fields go to the arrays that `room` gives for that many. It waits for all that.
    ///
    /// # Safety
    /// As for [`Crossings::enqueue`], and `splits` must have room for a `u64` for each ray and one more.
    pub unsafe fn list_all<E: From<Error>>(
        &self,
        work_of: impl Fn(&Order) -> W,
        order: Order,
        splits: Address,
        room: impl FnOnce(usize) -> Result<PerField<Address>, E>,
    ) -> Result<usize, E> {
        let (stream, rays) = (order.stream, order.batch.ray_count as usize);
        let (context, likely) = (stream.context(), (LIKELY_HITS * rays).min(MAX_LIKELY));
        let _current = context.enter()?;
        let spare = self.pools.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let spare = spare.filter(|pool| pool.capacity() >= HEAD + likely);
        let mut pool = spare.map_or_else(|| Buffer::new(context, HEAD + likely), Ok)?;
        let counts = splits + size_of::<u64>() as u64;

        // SAFETY: the pool is as the kernels need it, and the caller vouches for the rest.
        let total = unsafe {
            driver!(cuMemsetD32Async(splits, 0, 2, stream.handle()))?;
            let total = self.fill(&pool, &work_of, order, counts)?;
            if HEAD + total > pool.capacity() {
                drop(pool);
                pool = Buffer::new(context, HEAD + total + total / 8)?;
                let mut again = order;
                again.batch.invalid_rays = 0;
                self.fill(&pool, &work_of, again, counts)?;
            }
            let stretch = rays.div_ceil(SUMMING_WARPS).next_multiple_of(32).max(32) as u32;
            let summing = Summing { counts, sums: pool.address_of(1), length: rays as u32, stretch };
            let blocks = (rays as u32).div_ceil(stretch).div_ceil(BLOCK_SIZE / 32);
            self.summing.iter().try_for_each(|kernel| kernel.launch(stream, blocks, BLOCK_SIZE, summing))?;
            total
        };

        let batch: Batch = order.batch.writing(room(total)?);
        if Field::ALL.iter().any(|&field| batch.column(field) != 0) {
            let lists = Lists { counts, pool: pool.address_of(HEAD), room: total as u64, ..Lists::zeroed() };
            let listing = Listing(work_of(&Order { batch, ..order }), lists);
            let blocks = total.div_ceil(BLOCK_SIZE as usize).min(1 << 20) as u32;
            // SAFETY: the pool holds that many hits, and the caller vouches for their arrays.
            unsafe { self.resolve_pool.launch(stream, blocks, BLOCK_SIZE, listing)? };
        }
        stream.wait()?;
        if pool.capacity() <= HEAD + MAX_LIKELY {
            self.pools.lock().unwrap_or_else(PoisonError::into_inner).push(pool);
        }
        Ok(total)
    }

    /// Walks, and returns how many hits there are. The pool has them if it has room.
    ///
    /// # Safety
    /// As for [`Crossings::list_all`].
    unsafe fn fill(
        &self,
        pool: &Buffer<Pooled>,
        work_of: impl Fn(&Order) -> W,
        order: Order,
        counts: Address,
    ) -> Result<usize, Error> {
        let (pooled, room) = (pool.address(), (pool.capacity() - HEAD) as u64);
        let lists = Lists { counts, pool: pool.address_of(HEAD), room, pooled, ..Lists::zeroed() };
        let order = Order { scratch: pooled + size_of::<u64>() as u64, ..order };
        // SAFETY: the pool's head has room for both counters, and the caller vouches for the rest.
        unsafe {
            driver!(cuMemsetD32Async(pooled, 0, 2, order.stream.handle()))?;
            self.walk(&order, Listing(work_of(&order), lists))?;
        }
        Ok(pool.read_vec(order.stream, 1)?[0][0] as usize)
    }
}
