//! All that a GPU asks of what traces its rays.

use raykiln_cache_format::parts::program::Compiled;
use raykiln_kernels::cuda::Stream;
use raykiln_kernels::cuda::trace::Order;
use raykiln_kernels::sieve::DeviceSieve;

use super::resident::Resident;
use crate::backend::Code;
use crate::targets::PartFinder;
use crate::{Counters, Error};

pub trait Engine: Send + Sync {
    /// Queues any order but one for all hits. One of no rays only makes ready what others of its sort need.
    ///
    /// # Safety
    /// Until the work has run, the order's memory must be as it describes.
    unsafe fn enqueue(&self, resident: &Resident, order: Order, sieve: DeviceSieve) -> Result<(), Error>;

    /// Makes one file of a user's programs ready to launch.
    fn load(
        &self,
        file: (&Compiled, &crate::Bundle),
        stream: &Stream,
        finder: &mut PartFinder,
    ) -> Result<Box<dyn Code>, Error>;

    /// What those must be told of its scene. Nothing where that is our own tree.
    fn scene(&self) -> &[u8];

    fn walks_own_tree(&self) -> bool {
        self.scene().is_empty()
    }

    /// Its slow work, besides the driver's.
    fn counters(&self) -> Counters {
        Counters::default()
    }
}
