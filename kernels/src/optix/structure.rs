//! Building, compacting and relocating one acceleration structure.

use super::abi::{self, BuildContents, BuildInput, Relocation};
use super::{Context, Error};
use crate::cuda::{Address, Stream};

/// An `OptixTraversableHandle`. Zero is a scene with nothing in it.
pub type Handle = u64;

/// A stretch of GPU memory that begins at a multiple of [`Region::ALIGNMENT`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Region {
    /// Where it begins.
    pub address: Address,
    /// Its length in bytes.
    pub size: usize,
}

impl Region {
    /// What OptiX asks of a structure's memory, and of a build's scratch.
    pub const ALIGNMENT: usize = 128;
}

/// Consecutive triangles of a mesh on the GPU, which share a hit record.
#[derive(Clone, Copy, Debug)]
pub struct TriangleRun {
    /// The mesh's positions, three `f32` each.
    pub vertices: Address,
    /// How many it has.
    pub vertex_count: u32,
    /// Three `u32` for each of the mesh's triangles.
    pub indices: Address,
    /// Where the run begins among them.
    pub first: u32,
    /// Its length.
    pub count: u32,
    /// When its any-hit program runs.
    pub any_hit: AnyHit,
}

/// How often an any-hit program may run for a triangle that a ray meets. They are OptiX's flags for that.
#[repr(u32)]
#[derive(Clone, Copy, Debug)]
pub enum AnyHit {
    /// Once or more, which lets OptiX split triangles. The benchmark gives its peer that.
    Repeatedly = 0,
    /// Not at all.
    Never = 1,
    /// Just once.
    Once = 2,
}

/// What a structure is built from.
#[derive(Clone, Copy)]
pub enum Blueprint<'a> {
    /// A GAS, with one build input for each run.
    Triangles(&'a [TriangleRun]),
    /// An IAS.
    Instances {
        /// Where its [`Instance`](super::Instance)s are on the GPU.
        address: Address,
        /// How many there are.
        count: u32,
    },
}

/// The bytes that a build needs.
#[derive(Clone, Copy, Debug)]
pub struct BuildSizes {
    /// For the structure, before it is compacted.
    pub output: usize,
    /// While it runs.
    pub scratch: usize,
}

const BUILD_OPTIONS: abi::BuildOptions = abi::BuildOptions {
    flags: abi::COMPACTABLE | abi::FAST_TO_TRACE,
    operation: abi::BUILD_ANEW,
    unused: [0; 3],
};

impl Blueprint<'_> {
    /// They point into the blueprint's runs.
    fn inputs(self) -> Vec<BuildInput> {
        let empty = |kind| BuildInput { kind, contents: BuildContents { unused: [0; _] } };
        let of_run = |run: &TriangleRun| {
            let mut input = empty(abi::TRIANGLES);
            input.contents.triangles = abi::TriangleInput {
                vertices: &run.vertices,
                vertex_count: run.vertex_count,
                vertex_format: abi::THREE_F32,
                vertex_stride: size_of::<[f32; 3]>() as u32,
                indices: run.indices + u64::from(run.first) * size_of::<[u32; 3]>() as u64,
                triangle_count: run.count,
                index_format: abi::THREE_U32,
                index_stride: size_of::<[u32; 3]>() as u32,
                transform: 0,
                record_flags: (&raw const run.any_hit).cast(),
                record_count: 1,
                unused: [0; 2],
                first_triangle: run.first,
                transform_format: 0,
            };
            input
        };
        match self {
            Blueprint::Triangles(runs) => runs.iter().map(of_run).collect(),
            Blueprint::Instances { address, count } => {
                let mut input = empty(abi::INSTANCES);
                input.contents.instances = abi::InstanceInput { instances: address, count, stride: 0 };
                vec![input]
            }
        }
    }
}

impl Context {
    /// How much memory a build needs.
    pub fn measure(&self, blueprint: Blueprint) -> Result<BuildSizes, Error> {
        match blueprint {
            Blueprint::Triangles(runs) => {
                let triangles = runs.iter().map(|run| u64::from(run.count)).sum();
                self.check_limit(abi::MAX_TRIANGLES_IN_GAS, triangles, "triangles in a GAS")?;
                self.check_limit(abi::MAX_RECORDS_OF_GAS, runs.len() as u64, "primitives in a GAS")?;
            }
            Blueprint::Instances { count, .. } => {
                self.check_limit(abi::MAX_INSTANCES_IN_IAS, count.into(), "instances")?
            }
        }
        let (inputs, mut sizes) = (blueprint.inputs(), [0; 3]);
        // SAFETY: the inputs are as many as stated, and OptiX reads no GPU memory for this.
        self.call("plan a build", |table, context| unsafe {
            (table.measure_build)(context, &BUILD_OPTIONS, inputs.as_ptr(), inputs.len() as u32, &mut sizes)
        })?;
        Ok(BuildSizes { output: sizes[0], scratch: sizes[1] })
    }

    /// Queues a build for fast tracing, which writes its compacted size to the `u64` at `compacted_size`.
    ///
    /// # Safety
    /// The blueprint's memory must be as it describes, and both regions as large as [`Context::measure`] says and
    /// otherwise unused, until the work has run.
    pub unsafe fn build(
        &self,
        stream: &Stream,
        blueprint: Blueprint,
        [scratch, output]: [Region; 2],
        compacted_size: Address,
    ) -> Result<Handle, Error> {
        let (inputs, mut handle) = (blueprint.inputs(), 0);
        let result = abi::BuildResult { address: compacted_size, fact: abi::COMPACTED_SIZE };
        // SAFETY: as the caller promised; OptiX has read the host's structs when it returns.
        self.call("build a structure", |table, context| unsafe {
            (table.build)(
                context,
                stream.handle(),
                &BUILD_OPTIONS,
                inputs.as_ptr(),
                inputs.len() as u32,
                scratch.address,
                scratch.size,
                output.address,
                output.size,
                &mut handle,
                &result,
                1,
            )
        })?;
        self.log().lock().activity.structures_built += 1;
        Ok(handle)
    }

    /// Queues the compaction of a built structure into `output`.
    ///
    /// # Safety
    /// The structure, and a region of its compacted size, must last until the work has run.
    pub unsafe fn compact(&self, stream: &Stream, built: Handle, output: Region) -> Result<Handle, Error> {
        let mut handle = 0;
        // SAFETY: as the caller promised.
        self.call("compact a structure", |table, context| unsafe {
            (table.compact)(context, stream.handle(), built, output.address, output.size, &mut handle)
        })?;
        Ok(handle)
    }

    /// What a copy of this structure will need.
    ///
    /// # Safety
    /// It must be a finished structure of this context.
    pub unsafe fn relocation(&self, structure: Handle) -> Result<Relocation, Error> {
        let mut relocation = Relocation::default();
        // SAFETY: as the caller promised.
        self.call("describe a structure", |table, context| unsafe {
            (table.describe_relocation)(context, structure, &mut relocation)
        })?;
        Ok(relocation)
    }

    /// Fails unless this GPU and driver can use the structure that `relocation` describes.
    pub fn check_compatible(&self, relocation: &Relocation) -> Result<(), Error> {
        let mut is_compatible = 0;
        // SAFETY: OptiX only compares the bytes, and writes one integer.
        self.call("check a structure", |table, context| unsafe {
            (table.check_relocation)(context, relocation, &mut is_compatible)
        })?;
        if is_compatible == 0 { Err(Error::Incompatible) } else { Ok(()) }
    }

    /// Queues making a copy of a structure usable where it now lies. For an IAS, `placed` is where on the GPU the
    /// new handle of each instance's GAS is, and how many there are.
    ///
    /// # Safety
    /// `copy` must hold the whole of the compatible structure that `relocation` came from, and all the memory must
    /// last until the work has run.
    pub unsafe fn relocate(
        &self,
        stream: &Stream,
        relocation: &Relocation,
        copy: Region,
        placed: Option<(Address, u32)>,
    ) -> Result<Handle, Error> {
        let moved = placed.map(|(handles, count)| abi::MovedInstances {
            kind: abi::INSTANCES,
            unused: 0,
            count,
            handles,
        });
        let (moved, count, mut handle) = (moved.as_ref(), usize::from(moved.is_some()), 0);
        // SAFETY: as the caller promised.
        self.call("relocate a structure", |table, context| unsafe {
            let Region { address, size } = copy;
            (table.relocate)(context, stream.handle(), relocation, moved, count, address, size, &mut handle)
        })?;
        self.log().lock().activity.structures_restored += 1;
        Ok(handle)
    }
}
