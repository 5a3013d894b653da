//! The launches of `cuda/trace.cu` and `cuda/sift.cu`.

use std::marker::PhantomData;
use std::sync::OnceLock;

use super::driver::driver;
use super::{Address, BLOCK_SIZE, DeviceBvh, Error, Kernel, Module, Stream, Tree};
use crate::Kind;
use crate::batch::Batch;
use crate::sieve::DeviceSieve;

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

impl Order<'_> {
    /// Whether OptiX can trace it. A graph does not capture its launches: they run at once, without their parameter.
    pub fn suits_optix(&self) -> bool {
        matches!(self.kind, Kind::Closest | Kind::Any)
            && self.batch.suits_optix()
            && !self.stream.is_captured()
    }
}

/// The twin of `Work` in `cuda/work.cuh`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Work {
    bvh: DeviceBvh,
    sieve: DeviceSieve,
    batch: Batch,
    rays_taken: Address,
}

impl Tree {
    /// What our kernels are launched with, for an order. The sieve also has the ids that its fields need.
    pub fn work(&self, sieve: DeviceSieve, &Order { scratch, mut batch, .. }: &Order) -> Work {
        batch.ball = self.ball;
        Work { bvh: self.bvh, sieve, batch, rays_taken: scratch }
    }
}

/// A kernel of persistent warps, which is loaded when it is first needed.
pub(super) struct Walker {
    module: Module,
    name: &'static str,
    /// With how many of its blocks fill the GPU.
    loaded: OnceLock<Result<(Kernel, u32), Error>>,
}

impl Walker {
    /// The kernel of this name.
    pub fn new(module: &Module, name: &'static str) -> Walker {
        Walker { module: module.clone(), name, loaded: OnceLock::new() }
    }

    /// Loads its code.
    pub fn load(&self) -> Result<&(Kernel, u32), Error> {
        let load = || {
            let kernel = self.module.kernel(self.name)?;
            kernel.resident_blocks(BLOCK_SIZE).map(|blocks| (kernel, blocks))
        };
        self.loaded.get_or_init(load).as_ref().map_err(Clone::clone)
    }

    /// # Safety
    /// As for [`Kernel::launch`].
    pub(super) unsafe fn launch(&self, order: &Order, parameter: impl Copy) -> Result<(), Error> {
        let _current = order.stream.context().enter()?;
        // SAFETY: as the caller promised.
        unsafe {
            if order.batch.ray_count > 0 {
                driver!(cuMemsetD32Async(order.scratch, 0, 1, order.stream.handle()))?;
            }
            self.go_on(order, parameter)
        }
    }

    /// The same for the rays that the launch before has left.
    ///
    /// # Safety
    /// As for [`Kernel::launch`].
    pub(super) unsafe fn go_on(&self, order: &Order, parameter: impl Copy) -> Result<(), Error> {
        let (kernel, resident_blocks) = self.load()?;
        let blocks = order.batch.ray_count.div_ceil(BLOCK_SIZE).min(*resident_blocks);
        // SAFETY: as the caller promised.
        unsafe { kernel.launch(order.stream, blocks, BLOCK_SIZE, parameter) }
    }
}

/// The kernels of one sort for the closest hit and for any, whose parameter is a `W`.
pub struct Walkers<W = Work>([Walker; 2], PhantomData<W>);

impl Walkers {
    /// Those for [plain](Batch::is_plain) batches with no filter, of [`crate::ptx::TRACE`].
    pub fn plain(module: &Module) -> Walkers {
        Walkers::named(module, ["closest_hits", "occluded"])
    }

    /// Those for any batch, of the same.
    pub fn general(module: &Module) -> Walkers {
        Walkers::named(module, ["general_closest_hits", "general_occluded"])
    }

    /// Those for plain batches with a filter, of [`crate::ptx::SIFT`].
    pub fn sifted(module: &Module) -> Walkers {
        Walkers::named(module, ["sifted_closest_hits", "sifted_occluded"])
    }

    /// Those for a scene with alpha, of [`crate::ptx::ALPHA`]: for plain batches, and for any.
    pub fn with_alpha(module: &Module) -> [Walkers; 2] {
        [["alpha_closest_hits", "alpha_occluded"], ["general_alpha_closest_hits", "general_alpha_occluded"]]
            .map(|names| Walkers::named(module, names))
    }
}

impl<W: Copy> Walkers<W> {
    pub(super) fn named(module: &Module, names: [&'static str; 2]) -> Self {
        Walkers(names.map(|name| Walker::new(module, name)), PhantomData)
    }

    pub(super) fn of(&self, kind: Kind) -> &Walker {
        &self.0[usize::from(kind == Kind::Any)]
    }

    /// Where they are.
    pub fn module(&self) -> &Module {
        &self.0[0].module
    }

    /// Loads their code.
    pub fn load(&self) -> Result<(), Error> {
        self.0.iter().try_for_each(|walker| walker.load().map(drop))
    }

    /// Queues the tracing of a batch that suits them. `work` is of that order.
    ///
    /// # Safety
    /// The trees must be sound, and the order's memory as it describes until the work has run.
    pub unsafe fn enqueue(&self, order: &Order, work: W) -> Result<(), Error> {
        // SAFETY: `W` is the kernel's parameter, and the caller vouches for the memory.
        unsafe { self.of(order.kind).launch(order, work) }
    }
}
