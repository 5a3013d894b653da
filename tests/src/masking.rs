//! A pipeline of an application's own, whose any-hit program tests for holes.

use raykiln_kernels::cuda::{self, Buffer, Stream};
use raykiln_kernels::optix::{self, Pipeline, Programs, Root};
use raykiln_loader::optix::{HitRecord, Options, Scene};
use raykiln_loader::{Bundle, Ray};

const PROGRAMS: Programs = Programs {
    ptx: include_str!("bin/benchmark/cutouts/programs.ptx"),
    parameter: c"masking",
    payload_words: 1,
    max_registers: 0,
    ray_generation: &[c"__raygen__trace"],
    miss: c"__miss__note",
    closest_hit: c"__closesthit__note",
    any_hit: Some(c"__anyhit__mask"),
};
/// OptiX's flags to stop at the first hit, and to run no closest-hit program.
const ANY: u64 = 4 | 8;

/// A bundle in an OptiX context.
pub struct Masking {
    scene: Scene,
    /// For building other structures.
    pub context: optix::Context,
    /// Likewise.
    pub stream: Stream,
}

/// What rays are traced through.
pub struct Structure {
    /// Its handle, and what that is of.
    pub root: (u64, Root),
    /// One for each build input.
    pub records: Vec<HitRecord>,
    /// The address of each triangle's ids, where the records do not give those; else zero.
    pub ids: u64,
}

impl Masking {
    /// The bundle was baked to allow any-hit programs.
    pub fn new(bundle: &Bundle, cuda: &cuda::Context) -> anyhow::Result<Masking> {
        let (context, stream) = (optix::start(cuda, Options::of(bundle)?)?, Stream::new(cuda)?);
        // SAFETY: both are live contexts, and are dropped after the scene.
        let scene = unsafe { Scene::restore(bundle, cuda.handle(), context.handle(), None)? };
        Ok(Masking { scene, context, stream })
    }

    /// The bundle's own.
    pub fn baked(&self) -> Structure {
        Structure { root: (self.scene.handle(), Root::Ias), records: self.scene.hit_records().into(), ids: 0 }
    }

    /// What `time` makes of a function that traces the rays and waits, and then each ray's distance.
    pub fn trace<T>(
        &self,
        Structure { root: (handle, root), records, ids }: Structure,
        rays: &[Ray],
        takes_any: bool,
        time: impl FnOnce(&dyn Fn() -> anyhow::Result<()>) -> anyhow::Result<T>,
    ) -> anyhow::Result<(T, Vec<f32>)> {
        let (stream, count, pipeline) =
            (&self.stream, rays.len(), Pipeline::new(&self.context, &PROGRAMS, root)?);
        let records = pipeline.bind(stream, records)?;
        let (rays, distances) =
            (Buffer::from_slice(stream, rays)?, Buffer::<f32>::new(stream.context(), count)?);
        let flags = if takes_any { ANY } else { 0 };
        let masking = [handle, rays.address(), distances.address(), self.scene.surfaces(), ids, flags];
        let timed = time(&|| {
            // SAFETY: that is the programs' parameter, and its buffers outlast the wait.
            unsafe { pipeline.launch(stream, (&records, 0), [count as u32, 1, 1], masking)? };
            Ok(stream.wait()?)
        })?;
        Ok((timed, distances.read_vec(stream, count)?))
    }
}
