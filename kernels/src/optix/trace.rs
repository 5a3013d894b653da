//! The launches of `cuda/optix_trace.cu`.

use std::ffi::CString;

use bytemuck::{Pod, Zeroable};
use raykiln_cache_format::parts::program::{Compiled, KERNEL_PREFIX};

use super::{BindingTable, Error, Handle, HitRecord, Pipeline, Programs, Root};
use crate::Kind;
use crate::batch::Batch;
use crate::cuda::{Address, Stream};
use crate::ids::DeviceIds;

/// The built-in programs.
pub const PROGRAMS: Programs = Programs {
    ptx: crate::ptx::OPTIX_TRACE,
    parameter: c"work",
    payload_words: 8,
    max_registers: 0,
    ray_generation: &[c"__raygen__closest_hits", c"__raygen__occluded"],
    miss: c"__miss__nothing",
    closest_hit: c"__closesthit__triangle",
    any_hit: None,
};

/// Calls `work` with a user's programs, linked to the built-in ones that they trace by; or else with those alone.
pub fn with_programs<T>(file: Option<&Compiled>, work: impl FnOnce(&Programs) -> T) -> T {
    let Some(compiled) = file else { return work(&PROGRAMS) };
    let kernels = compiled.programs.iter().map(|it| format!("{KERNEL_PREFIX}{}", it.name));
    let kernels = Vec::from_iter(kernels.map(|name| CString::new(name).unwrap_or_default()));
    work(&Programs {
        ptx: &crate::ptx::link_for_optix(&compiled.ptx),
        parameter: crate::ptx::LAUNCH_NAME,
        max_registers: compiled.settings.max_registers,
        ray_generation: &Vec::from_iter(kernels.iter().map(AsRef::as_ref)),
        ..PROGRAMS
    })
}

/// What the programs need to know of a scene.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct DeviceScene {
    /// Its IAS, or the GAS of its only instance.
    pub root: Handle,
    /// A [`Placement`](raykiln_cache_format::parts::tree::Placement) for each instance.
    pub placements: Address,
    /// Likewise a [`Remainder`](raykiln_cache_format::parts::tree::Remainder), or null.
    pub remainders: Address,
    /// The centre of a ball around it.
    pub centre: [f32; 3],
    /// That ball's radius.
    pub radius: f32,
    /// No triangle is longer along an axis, as it is placed.
    pub longest_edge: f32,
    /// How many hit records each run of triangles has.
    pub ray_types: u32,
    /// 1 where the root is a GAS, else 0.
    pub is_root_a_gas: u32,
    /// Zero.
    pub unused: u32,
}

impl DeviceScene {
    /// What a pipeline for it must start at.
    pub fn root_kind(&self) -> Root {
        if self.is_root_a_gas == 1 { Root::Gas } else { Root::Ias }
    }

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
struct Work {
    scene: DeviceScene,
    ids: DeviceIds,
    batch: Batch,
}

/// The built-in programs, bound to a scene.
pub struct Traversal {
    pipeline: Pipeline,
    records: BindingTable,
    /// What it traces.
    pub scene: DeviceScene,
}

impl Traversal {
    /// Uploads the shader binding table. `pipeline` is of [`PROGRAMS`].
    pub fn new(
        pipeline: Pipeline,
        stream: &Stream,
        scene: DeviceScene,
        records: &[HitRecord],
    ) -> Result<Traversal, Error> {
        let records = scene.bind(&pipeline, stream, records)?;
        Ok(Traversal { pipeline, records, scene })
    }

    /// Queues the tracing of a batch that [suits OptiX](Batch::suits_optix), for the closest hit or for any.
    ///
    /// # Safety
    /// The batch's memory and the scene's must be as they describe until the work has run.
    pub unsafe fn enqueue(
        &self,
        stream: &Stream,
        kind: Kind,
        batch: Batch,
        ids: DeviceIds,
    ) -> Result<(), Error> {
        let work = Work { scene: self.scene, ids, batch };
        // SAFETY: `Work` is the programs' parameter, and the caller vouches for its memory.
        unsafe {
            self.pipeline.launch(
                stream,
                (&self.records, usize::from(kind == Kind::Any)),
                [batch.ray_count, 1, 1],
                work,
            )
        }
    }
}
