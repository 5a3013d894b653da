//! A BVH on the GPU, and the launches of `cuda/trace.cu`.

use std::sync::OnceLock;

use bytemuck::{Pod, Zeroable};
use raykiln_cache_format::parts::tree::Placement;

use super::error::driver;
use super::{Address, BLOCK_SIZE, Buffer, Error, Kernel, Module, Stream};
use crate::Kind;
use crate::batch::Batch;

/// Where a [`Bvh`](raykiln_cache_format::parts::tree::Bvh) is on the GPU.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct DeviceBvh {
    arrays: [Address; 7],
    placement_count: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Work {
    bvh: DeviceBvh,
    batch: Batch,
    rays_taken: Address,
}

/// A batch to trace on a stream.
#[derive(Clone, Copy)]
pub struct Order<'a> {
    /// Where it is queued.
    pub stream: &'a Stream,
    /// A `u32` that no other stream's work uses meanwhile.
    pub scratch: Address,
    /// What is asked.
    pub kind: Kind,
    /// Of which rays.
    pub batch: Batch,
}

/// For each [`Kind`]: the plain kernel, and the general one, which is loaded when first used.
const KERNELS: [[&str; 2]; 2] = [["closest_hits", "general_closest_hits"], ["occluded", "general_occluded"]];

/// A kernel, with how many of its blocks fill the GPU.
type LazyKernel = OnceLock<Result<(Kernel, u32), Error>>;

/// A BVH in GPU memory, with the kernels that walk it.
pub struct Traversal {
    _memory: Buffer<u8>,
    /// Valid while this lives.
    pub bvh: DeviceBvh,
    module: Module,
    /// As in [`KERNELS`].
    kernels: [[LazyKernel; 2]; 2],
}

impl Traversal {
    /// Uploads the bytes of a BVH's arrays, in their order. `module` holds [`crate::ptx::TRACE`].
    pub fn new(module: &Module, stream: &Stream, sources: [&[u8]; 7]) -> Result<Traversal, Error> {
        // Each array starts on a cache line of one allocation.
        let room = |bytes: &[u8]| bytes.len().next_multiple_of(128);
        let memory = Buffer::new(module.context(), sources.map(room).iter().sum())?;
        let (mut arrays, mut offset) = ([0; 7], 0);
        for (array, source) in arrays.iter_mut().zip(sources).filter(|(_, source)| !source.is_empty()) {
            memory.upload(stream, offset, source)?;
            *array = memory.address_of(offset);
            offset += room(source);
        }

        let traversal = Traversal {
            _memory: memory,
            bvh: DeviceBvh { arrays, placement_count: (sources[1].len() / size_of::<Placement>()) as u64 },
            module: module.clone(),
            kernels: Default::default(),
        };
        traversal.kernel(Kind::Closest, false)?;
        traversal.kernel(Kind::Any, false)?;
        Ok(traversal)
    }

    fn kernel(&self, kind: Kind, is_general: bool) -> Result<&(Kernel, u32), Error> {
        let (kind, variant) = (kind as usize, usize::from(is_general));
        let load = || {
            let kernel = self.module.kernel(KERNELS[kind][variant])?;
            kernel.resident_blocks(BLOCK_SIZE).map(|blocks| (kernel, blocks))
        };
        self.kernels[kind][variant].get_or_init(load).as_ref().map_err(Clone::clone)
    }

    /// Queues the tracing of a batch.
    ///
    /// # Safety
    /// The BVH must be sound, and the order's memory as it describes until the work has run.
    pub unsafe fn enqueue(&self, Order { stream, scratch, kind, batch }: Order) -> Result<(), Error> {
        let (kernel, resident_blocks) = self.kernel(kind, !batch.is_plain())?;
        let blocks = batch.ray_count.div_ceil(BLOCK_SIZE).min(*resident_blocks);
        let _current = stream.context().enter()?;
        // SAFETY: `Work` is the kernel's parameter, and the caller vouches for the memory.
        unsafe {
            driver!(cuMemsetD32Async(scratch, 0, 1, stream.raw()))?;
            kernel.launch(stream, blocks, BLOCK_SIZE, Work { bvh: self.bvh, batch, rays_taken: scratch })
        }
    }
}
