//! `raykiln doctor`: tries each back end on a small hard scene, and compares its hits with the CPU's.

mod trial;

use anyhow::ensure;
use raykiln_loader::{Backend, Cache, Hit, Tracer};
use serde_json::json;

use self::trial::Trial;
use crate::Baker;
use crate::cli::options::Common;
use crate::cli::output;

pub fn run(common: &Common) -> anyhow::Result<()> {
    // The trial leaves nothing in the user's cache.
    let scratch = tempfile::tempdir()?;
    let (mut backends, mut text) = (Vec::new(), String::new());
    let (scene, mut reference) = (Trial::new(), None);
    for backend in [Backend::Cpu, Backend::Cuda, Backend::Optix] {
        let trial = try_out(backend, Cache::open(scratch.path()), &scene, &mut reference)
            .map_err(|error| error.to_string());
        text += &match &trial {
            Ok(device) => format!("{backend:<6} works: {device}\n"),
            Err(reason) => format!("{backend:<6} does not work: {reason}\n"),
        };
        let (name, device, reason) = (backend.to_string(), trial.as_ref().ok(), trial.as_ref().err());
        backends.push(json!({ "name": name, "works": trial.is_ok(), "device": device, "reason": reason }));
    }
    let cache = common.cache().map(|cache| cache.folder().to_string_lossy().into_owned());
    let json = json!({ "version": env!("CARGO_PKG_VERSION"), "backends": backends, "cache_dir": cache.as_ref().ok() });
    let cache = cache.unwrap_or_else(|error| error.to_string());
    common.print(json, format_args!("{text}cache  {}", output::inert(&cache)))
}

/// Bakes and traces with one back end, and returns the name of its device. The first hits become the `reference`.
fn try_out(
    backend: Backend,
    cache: Cache,
    trial: &Trial,
    reference: &mut Option<Vec<Hit>>,
) -> anyhow::Result<String> {
    let baker = Baker::new(cache.clone()).backend(backend).force(true);
    let tracer =
        Tracer::builder().backend(backend).cache(cache).build(&baker.bake_scene(&trial.scene)?.bundle)?;
    let (hits, occluded) = (tracer.closest_hits(&trial.rays)?, tracer.occluded(&trial.rays)?);
    let (rays, leaks) = (hits.len(), occluded.iter().filter(|&&is_occluded| !is_occluded).count());
    ensure!(leaks == 0, "{leaks} of {rays} rays left a closed surface");
    let reference = reference.get_or_insert_with(|| hits.clone());
    let wrong = trial.count_wrong(&hits, reference);
    ensure!(wrong == 0, "{wrong} of {rays} hits differ from the CPU's, or from the known answers");
    Ok(tracer.report().device.clone())
}
