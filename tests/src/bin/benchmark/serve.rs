//! What a child process does for each task.

use std::path::Path;

use anyhow::{Context as _, ensure};
use raykiln_baker::Baker;
use raykiln_kernels::cuda::{Context, Device};
use raykiln_loader::{Backend, Bundle, Cache, Phases, Tracer};

use crate::child::{FLAG, Figures, Start, Task, milliseconds, tell};
use crate::scenes::opaque;
use crate::{embree, optix_start};

/// If this process is a child, does its task and exits.
pub fn if_asked() -> anyhow::Result<()> {
    let mut arguments = std::env::args().skip(1);
    let (Some(FLAG), Some(task)) = (arguments.next().as_deref(), arguments.next()) else { return Ok(()) };
    match serde_json::from_str(&task)? {
        Task::BareContext => {
            let _context = Context::primary(Device::open(0)?)?;
            tell(Figures::new())
        }
        Task::FromBundle(start, backend) => from_bundle(&start, &backend),
        Task::OptixFromGltf(start) => optix_start::first_hit(&start),
        Task::EmbreeFromGltf(start) => embree::first_hit(&start),
        Task::Bake(file, cache) => bake(&file, &cache),
    }?;
    std::process::exit(0)
}

fn from_bundle(start: &Start, backend: &str) -> anyhow::Result<()> {
    let mut backends = [Backend::Cpu, Backend::Cuda, Backend::Optix].into_iter();
    let backend = backends.find(|known| known.to_string() == backend).context("no such back end")?;
    let mut phases = Phases::default();
    let bundle = phases.time("open", || Bundle::open(&start.file))?;
    let tracer = Tracer::builder().backend(backend).cache(Cache::open(&start.cache)).build(&bundle)?;
    let hits = phases.time("first ray", || tracer.closest_hits(&[start.ray()]))?;
    let report = tracer.report();
    report.phases.iter().for_each(|(name, time)| phases.add(name, time));
    ensure!(report.parts.iter().all(|part| part.origin == raykiln_loader::PartOrigin::Bundle), "{report:?}");
    start.finish(hits[0].t, &phases)
}

fn bake(file: &Path, cache: &Path) -> anyhow::Result<()> {
    let baked = Baker::new(Cache::open(cache)).bake_gltf(file, &opaque())?;
    let status = std::fs::read_to_string("/proc/self/status")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    let megabytes = peak.context("no peak memory")?.trim().parse::<f64>()? * 1024.0 / 1e6;
    tell(milliseconds(&baked.phases).into_iter().chain([("peak MB".into(), megabytes)]).collect())
}
