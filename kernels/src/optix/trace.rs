//! The launches of `cuda/optix_trace.cu`.

use bytemuck::{Pod, Zeroable};

use super::{BindingTable, Error, Handle, HitRecord, Pipeline, Programs};
use crate::cuda::trace::Batch;
use crate::cuda::{Address, Stream};

/// The built-in programs.
pub const PROGRAMS: Programs = Programs {
    ptx: crate::ptx::OPTIX_TRACE,
    parameter: c"launch",
    payload_words: 5,
    max_registers: 0,
    ray_generation: &[c"__raygen__closest_hits", c"__raygen__occluded"],
    miss: c"__miss__nothing",
    closest_hit: c"__closesthit__triangle",
    any_hit: None,
};

/// What the programs need to know of a scene.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Scene {
    /// Its IAS, or the GAS of its only instance.
    pub root: Handle,
    /// For normals, a [`Placement`](crate::layout::Placement) for each instance.
    pub placements: Address,
    /// The centre of a ball around it.
    pub centre: [f32; 3],
    /// That ball's radius.
    pub radius: f32,
    /// How many hit records each run of triangles has.
    pub ray_types: u32,
    /// 1 where the root is a GAS, else 0.
    pub is_root_a_gas: u32,
}

impl Scene {
    /// Uploads a shader binding table for it.
    pub fn bind(
        &self,
        pipeline: &Pipeline,
        stream: &Stream,
        records: &[HitRecord],
    ) -> Result<BindingTable, Error> {
        let each_type = |&record| std::iter::repeat_n(record, self.ray_types as usize);
        pipeline.bind(stream, records.iter().flat_map(each_type))
    }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Launch {
    scene: Scene,
    rays: Address,
    hits: Address,
    normals: Address,
    occluded: Address,
    invalid_rays: Address,
}

/// The built-in programs, bound to a scene.
pub struct Traversal {
    pipeline: Pipeline,
    records: BindingTable,
    scene: Scene,
}

impl Traversal {
    /// Uploads the shader binding table. `pipeline` is of [`PROGRAMS`].
    pub fn new(
        pipeline: Pipeline,
        stream: &Stream,
        scene: Scene,
        records: &[HitRecord],
    ) -> Result<Traversal, Error> {
        let records = scene.bind(&pipeline, stream, records)?;
        Ok(Traversal { pipeline, records, scene })
    }

    /// Queues the closest hits or the occlusion of a batch of at most
    /// [`MAX_RAYS_PER_LAUNCH`](crate::cuda::trace::MAX_RAYS_PER_LAUNCH).
    ///
    /// # Safety
    /// The batch must ask for one of those. Its memory and the scene's must be as they describe until the work has
    /// run.
    pub unsafe fn enqueue(&self, stream: &Stream, batch: Batch) -> Result<(), Error> {
        let Batch { rays, hits, normals, occluded, invalid_rays, ray_count, .. } = batch;
        let launch = Launch { scene: self.scene, rays, hits, normals, occluded, invalid_rays };
        let entry = usize::from(hits == 0);
        // SAFETY: `Launch` is the programs' parameter, and the caller vouches for its memory.
        unsafe { self.pipeline.launch(stream, (&self.records, entry), [ray_count as u32, 1, 1], launch) }
    }
}
