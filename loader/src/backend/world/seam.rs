//! All that a world asks of a back end, besides queries.

use raykiln_kernels::world::Change;

use super::asset::Baked;
use super::roster::Newcomer;
use crate::backend::Answering;
use crate::{Bundle, Error};

/// Each call takes effect whole, between two queries, or not at all.
pub trait Arranging: Answering {
    /// Does what can be done for a bundle before the world is locked.
    fn welcome(&self, _: &Baked) -> Result<(), Error> {
        Ok(())
    }

    /// Returns its id. Its bundle has been welcomed.
    fn add(&self, body: Newcomer) -> Result<u32, Error>;

    fn remove(&self, id: u32) -> Result<(), Error>;

    fn change(&self, ids: &[u32], change: Change<&[u8]>) -> Result<(), Error>;

    /// # Safety
    /// As for [`World::enqueue_poses`](crate::World::enqueue_poses).
    #[cfg(feature = "cuda")]
    unsafe fn enqueue_change(
        &self,
        _: &[u32],
        _: Change<u64>,
        _: *mut std::ffi::c_void,
    ) -> Result<(), Error> {
        Err(Error::BadQuery(
            "a change from GPU memory needs the cuda or the optix back end, and this is cpu".into(),
        ))
    }

    fn check_body(&self, id: i64) -> Result<(), Error>;

    /// In the order of their ids.
    fn bodies(&self) -> Vec<u32>;

    fn bundles(&self) -> Vec<Bundle>;

    fn broken_poses(&self) -> Result<u64, Error>;
}
