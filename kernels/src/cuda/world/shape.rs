//! A deformable body's own tree on the GPU, and the launches of `cuda/refit.cu`.

use bytemuck::Zeroable;
use raykiln_cache_format::parts::VertexRun;
use raykiln_cache_format::parts::tree::{Bvh, Pair, WIDTH};

use super::trace::DeviceWorld;
use crate::cuda::{Address, BLOCK_SIZE, Buffer, Error, Kernel, Module, Stream};
use crate::cuda::{DeviceBvh, Tree};
use crate::refit::{Joint, Rig, Vertices};
use crate::source::DeviceSeries;
use crate::world::tier_and_slot;

/// The twin of `Fitted` in `cuda/refit.cu`.
pub type Fitted = [u32; 8];

/// The twin of `Refitting` in `cuda/refit.cu`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Refitting {
    tree: DeviceBvh,
    arrays: [Address; 4],
    /// Of the runs, the vertices, the GASes' nodes and the IAS's.
    counts: [u32; 4],
    vertices: DeviceSeries,
    world: DeviceWorld,
    seat: u32,
    unused: u32,
}

impl Refitting {
    /// The kernels that [`Refitting::launches`] counts.
    pub const KERNELS: [&str; 4] = ["move_vertices", "refit_gases", "refit_ias", "refit_poses"];

    /// For a copy of `rest`. The arrays are the source's pairs, the runs, the joints, and a zeroed [`Fitted`] for each of those.
    pub fn new(tree: DeviceBvh, arrays: [Address; 4], rig: &Rig, rest: &Bvh) -> Refitting {
        let counts = [rig.source.runs.len(), rest.vertices.len(), rest.nodes.len(), rest.ias.len()];
        let (vertices, world) = Zeroable::zeroed();
        Refitting {
            tree,
            arrays,
            counts: counts.map(|count| count as u32),
            vertices,
            world,
            seat: 0,
            unused: 0,
        }
    }

    /// The parameter for the body in this seat, and how many threads each kernel has in turn.
    pub fn launches(
        self,
        world: DeviceWorld,
        seat: u32,
        Vertices(series): Vertices<u64>,
    ) -> (Refitting, [u32; 4]) {
        let [_, vertices, nodes, ias @ (1..)] = self.counts else { return (self, [0; 4]) };
        let threads = [
            vertices,
            nodes * WIDTH as u32,
            ias * WIDTH as u32,
            world.tiers[tier_and_slot(seat).0].environments,
        ];
        (Refitting { vertices: series.run(&(0..vertices as usize)), world, seat, ..self }, threads)
    }
}

/// It starts at rest.
pub struct DeviceShape {
    kernels: [Kernel; 4],
    /// What rays are traced through.
    pub tree: Tree,
    refitting: Refitting,
    _memory: (Buffer<Pair>, Buffer<VertexRun>, Buffer<Joint>, Buffer<Fitted>),
}

impl DeviceShape {
    /// `module` holds [`crate::ptx::REFIT`].
    pub fn upload(module: &Module, stream: &Stream, rig: &Rig, rest: &Bvh) -> Result<DeviceShape, Error> {
        let [a, b, c, d] = Refitting::KERNELS.map(|name| module.kernel(name));
        let (pairs, runs) = (
            Buffer::from_slice(stream, &rig.source.source_pairs)?,
            Buffer::from_slice(stream, &rig.source.runs)?,
        );
        let (tree, joints) =
            (Tree::upload(stream, rest.arrays())?, Buffer::from_slice(stream, &rig.joints(rest))?);
        let fitted = Buffer::new(stream.context(), joints.capacity())?;
        fitted.clear(stream).and_then(|()| stream.wait())?;
        let arrays = [pairs.address(), runs.address(), joints.address(), fitted.address()];
        let refitting = Refitting::new(tree.bvh, arrays, rig, rest);
        Ok(DeviceShape { kernels: [a?, b?, c?, d?], tree, refitting, _memory: (pairs, runs, joints, fitted) })
    }

    /// # Safety
    /// It must be the shape of the body in this seat. The vertices must fit it, and last until the work has run.
    pub(super) unsafe fn refit(
        &self,
        stream: &Stream,
        (world, seat): (DeviceWorld, u32),
        vertices: Vertices<u64>,
    ) -> Result<(), Error> {
        let (parameter, threads) = self.refitting.launches(world, seat, vertices);
        // SAFETY: `Refitting` is their parameter, and the caller vouches for the rest.
        self.kernels.iter().zip(threads).try_for_each(|(kernel, threads)| unsafe {
            kernel.launch(stream, threads.div_ceil(BLOCK_SIZE), BLOCK_SIZE, parameter)
        })
    }
}
