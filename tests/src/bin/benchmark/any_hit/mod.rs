//! All hits by OptiX with an any-hit program. It is told where each ray's hits go, which spares it a count.

use raykiln_baker::bench::{Spread, Workload};
use raykiln_kernels::cuda::{self, Buffer, Stream};
use raykiln_kernels::optix::{self, BindingTable, Pipeline, Programs, Root};
use raykiln_loader::optix::{Options, Scene};
use raykiln_loader::{Backend, Hit};

use crate::scenes::{Case, opaque};

const PROGRAMS: Programs = Programs {
    ptx: include_str!("programs.ptx"),
    parameter: c"listing",
    payload_words: 1,
    max_registers: 0,
    ray_generation: &[c"__raygen__list"],
    miss: c"__miss__nothing",
    closest_hit: c"__closesthit__nothing",
    any_hit: Some(c"__anyhit__insert"),
};

pub struct AnyHit {
    pipeline: Pipeline,
    records: BindingTable,
    scene: Scene,
    _context: optix::Context,
    stream: Stream,
}

impl AnyHit {
    pub fn new(case: &Case, cuda: &cuda::Context) -> anyhow::Result<AnyHit> {
        let mut options = Options::default();
        options.any_hit = true;
        let bundle =
            case.baker(Backend::Optix).optix_options(options)?.bake_gltf(case.file()?, &opaque())?.bundle;
        let (context, stream) = (optix::start(cuda, options)?, Stream::new(cuda)?);
        // SAFETY: both are live contexts, and are dropped after the scene.
        let scene = unsafe { Scene::restore(&bundle, cuda.handle(), context.handle(), None)? };
        let pipeline = Pipeline::new(&context, &PROGRAMS, Root::Ias)?;
        let records = pipeline.bind(&stream, scene.hit_records().iter().copied())?;
        Ok(AnyHit { pipeline, records, scene, _context: context, stream })
    }

    /// Its rate, and each ray's count.
    pub fn measure(&self, workload: &Workload, runs: usize) -> anyhow::Result<(Spread, Vec<u64>)> {
        let (stream, count) = (&self.stream, workload.rays.len());
        let (rays, splits) =
            (Buffer::from_slice(stream, &workload.rays)?, Buffer::<u64>::new(stream.context(), count)?);
        let launch = |hits| {
            let listing = [self.scene.handle(), rays.address(), splits.address(), hits];
            // SAFETY: that is the programs' parameter, and its buffers outlast the wait.
            unsafe { self.pipeline.launch(stream, (&self.records, 0), [count as u32, 1, 1], listing)? };
            anyhow::Ok(stream.wait()?)
        };
        launch(0)?;
        let counts = splits.read_vec(stream, count)?;
        let starts = counts.iter().scan(0, |end, count| Some(std::mem::replace(end, *end + count)));
        splits.write(stream, 0, &Vec::from_iter(starts))?;
        let hits = Buffer::<Hit>::new(stream.context(), counts.iter().sum::<u64>() as usize)?;
        Ok((workload.time(runs, || launch(hits.address()))?, counts))
    }
}
