//! A BVH on the GPU, and the launches of `cuda/trace.cu`.

use std::sync::{Mutex, PoisonError};

use bytemuck::{Pod, Zeroable};

use super::{Address, BLOCK_SIZE, Buffer, Context, Error, Event, Kernel, Module, Stream};
use crate::layout::Placement;

/// The kernels count rays in 32 bits, and idle lanes count on past the end.
pub const MAX_RAYS_PER_LAUNCH: u64 = 1 << 30;

/// Rays on the GPU, and where their results go. One of `hits`, `occluded` and `steps` is given; the rest are null.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Batch {
    /// [`Ray`](crate::Ray)s, aligned to 16 bytes.
    pub rays: Address,
    /// A [`Hit`](crate::Hit) for each ray.
    pub hits: Address,
    /// With `hits`, optionally three floats for each ray.
    pub normals: Address,
    /// A byte for each ray: 1 where it hits anything.
    pub occluded: Address,
    /// A `u32` for each ray: how many steps its closest hit takes.
    pub steps: Address,
    /// Optionally one `u64`, to which the number of invalid rays is added.
    pub invalid_rays: Address,
    /// How many rays there are.
    pub ray_count: u64,
}

/// Where a [`Bvh`](crate::layout::Bvh) is on the GPU.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct DeviceBvh {
    arrays: [Address; 6],
    placement_count: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Launch {
    bvh: DeviceBvh,
    batch: Batch,
    rays_taken: Address,
}

const _: () = assert!(size_of::<Launch>() == 120);

/// The count of rays that one launch has taken so far. Launches may overlap, so each needs its own.
struct Counter {
    rays_taken: Buffer<u32>,
    last_use: Event,
}

/// A BVH in GPU memory, with the kernels that walk it.
pub struct Traversal {
    _memory: Buffer<u8>,
    /// Valid while this lives.
    pub bvh: DeviceBvh,
    /// Each with how many of its blocks fill the GPU.
    closest_hits: (Kernel, u32),
    occluded: (Kernel, u32),
    count_steps: (Kernel, u32),
    counters: Mutex<Vec<Counter>>,
}

impl Traversal {
    /// Uploads the bytes of a BVH's arrays, in their order. `module` holds [`crate::ptx::TRACE`].
    pub fn new(module: &Module, stream: &Stream, sources: [&[u8]; 6]) -> Result<Traversal, Error> {
        // Each array starts on a cache line of one allocation.
        let room = |bytes: &[u8]| bytes.len().next_multiple_of(128);
        let memory = Buffer::new(module.context(), sources.map(room).iter().sum())?;
        let (mut arrays, mut offset) = ([0; 6], 0);
        for (array, source) in arrays.iter_mut().zip(sources) {
            memory.upload(stream, offset, source)?;
            *array = memory.address_of(offset);
            offset += room(source);
        }

        let persistent = |name| {
            let kernel = module.kernel(name)?;
            kernel.resident_blocks(BLOCK_SIZE).map(|blocks| (kernel, blocks))
        };
        Ok(Traversal {
            _memory: memory,
            bvh: DeviceBvh { arrays, placement_count: (sources[1].len() / size_of::<Placement>()) as u64 },
            closest_hits: persistent("closest_hits")?,
            occluded: persistent("occluded")?,
            count_steps: persistent("count_steps")?,
            counters: Mutex::default(),
        })
    }

    /// Queues the tracing of a batch of at most [`MAX_RAYS_PER_LAUNCH`].
    ///
    /// # Safety
    /// The BVH must be sound, and the batch's memory as it describes until the work has run.
    pub unsafe fn enqueue(&self, stream: &Stream, batch: Batch) -> Result<(), Error> {
        let (kernel, resident_blocks) = match batch {
            Batch { hits: 1.., .. } => &self.closest_hits,
            Batch { occluded: 1.., .. } => &self.occluded,
            _ => &self.count_steps,
        };
        let blocks = (batch.ray_count as u32).div_ceil(BLOCK_SIZE).min(*resident_blocks);

        let mut counters = self.counters.lock().unwrap_or_else(PoisonError::into_inner);
        let counter = idle_counter(&mut counters, stream.context())?;
        counter.rays_taken.clear(stream)?;
        let rays_taken = counter.rays_taken.address();
        let launch = Launch { bvh: self.bvh, batch, rays_taken };
        // SAFETY: `Launch` is the kernel's parameter, the counter is this launch's alone, and the caller vouches
        // for the rest.
        let launched = unsafe { kernel.launch(stream, blocks, BLOCK_SIZE, launch) };
        counter.last_use.record(stream).and(launched)
    }
}

/// Counters are kept in the order of their last use, so only the first need be asked.
fn idle_counter<'a>(counters: &'a mut Vec<Counter>, context: &Context) -> Result<&'a Counter, Error> {
    let counter = match counters.first() {
        Some(oldest) if oldest.last_use.has_passed()? => counters.remove(0),
        _ => Counter { rays_taken: Buffer::new(context, 1)?, last_use: Event::new(context)? },
    };
    Ok(counters.push_mut(counter))
}
