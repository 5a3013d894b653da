//! What a GPU has of a world's bundles.

use raykiln_kernels::cuda::Tree;

use crate::backend::gpu::UploadedIds;
use crate::lazy::Lazy;

/// Of one scene. Each is uploaded once, however often it is placed.
#[derive(Default)]
pub struct Uploads {
    /// Never of a deformable one.
    pub(super) tree: Lazy<Tree>,
    pub(super) ids: Lazy<UploadedIds>,
    /// `None` where OptiX does not trace it.
    #[cfg(feature = "optix")]
    pub(super) optix: Lazy<Option<raykiln_kernels::optix::world::BodyScene>>,
}
