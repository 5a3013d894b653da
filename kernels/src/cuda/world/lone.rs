//! The launches of `cuda/world_lone.cu`.

use super::trace::WorldWork;
use crate::cuda::DeviceBvh;
use crate::cuda::trace::{Order, Walkers};
use crate::cuda::{Error, Module};

/// The twin of `LoneWork` in `cuda/world_lone.cu`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LoneWork {
    work: WorldWork,
    tree: DeviceBvh,
}

impl WorldWork {
    /// `None` unless the world has one body, with one pose, and the rays have no ids. `tree` gives that body's.
    pub fn lone(self, tree: impl FnOnce() -> DeviceBvh) -> Option<LoneWork> {
        let is_lone = self.world.tiers.map(|tier| tier.count) == [1, 0] && !self.batch.source.has_ids();
        is_lone.then(|| LoneWork { work: self, tree: tree() })
    }
}

impl LoneWork {
    /// Whether a plain kernel may take its rays, before a posed one.
    pub fn is_plain(&self) -> bool {
        self.work.batch.is_plain_but_for_body()
    }
}

/// The kernels of [`crate::ptx::WORLD_LONE`], for rays of the grade `f32` with no filter.
pub struct LoneWalkers {
    plain: Walkers<LoneWork>,
    posed: Walkers<LoneWork>,
}

impl LoneWalkers {
    /// Loads their code.
    pub fn load(module: &Module) -> Result<LoneWalkers, Error> {
        let plain = Walkers::named(module, ["lone_closest_hits", "lone_occluded"]);
        let posed = Walkers::named(module, ["posed_lone_closest_hits", "posed_lone_occluded"]);
        plain.load().and(posed.load()).map(|()| LoneWalkers { plain, posed })
    }

    /// # Safety
    /// As for [`Walkers::enqueue`].
    pub unsafe fn enqueue(&self, order: &Order, work: LoneWork) -> Result<(), Error> {
        // SAFETY: as the caller promised.
        unsafe {
            if !work.is_plain() {
                return self.posed.enqueue(order, work);
            }
            self.plain.enqueue(order, work)?;
            self.posed.of(order.kind).go_on(order, work)
        }
    }
}
