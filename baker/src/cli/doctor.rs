//! `raykiln doctor`: tries each back end on one triangle.

use anyhow::ensure;
use raykiln_baker::Baker;
use raykiln_baker::scene::{Instance, Mesh, Scene};
use raykiln_loader::{Backend, Cache, Ray, Tracer};
use serde_json::json;

use crate::options::Common;
use crate::output;

pub fn run(common: &Common) -> anyhow::Result<()> {
    // The trial leaves nothing in the user's cache.
    let scratch = tempfile::tempdir()?;
    let (mut backends, mut text) = (Vec::new(), String::new());
    for backend in [Backend::Cpu, Backend::Cuda, Backend::Optix] {
        let trial = try_out(backend, Cache::open(scratch.path())).map_err(|error| error.to_string());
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

/// Bakes and traces with one back end, and returns the name of its device.
fn try_out(backend: Backend, cache: Cache) -> anyhow::Result<String> {
    let vertices = vec![[-1.0, -1.0, 2.0], [1.0, -1.0, 2.0], [0.0, 1.0, 2.0]];
    let in_place = [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]];
    let scene = Scene::new(vec![Mesh::new(vertices, vec![[0, 1, 2]])], vec![Instance::new(0, in_place)]);
    let baker = Baker::new(cache.clone()).backend(backend).force(true);
    let tracer = Tracer::builder().backend(backend).cache(cache).build(&baker.bake_scene(&scene)?.bundle)?;
    let t = tracer.closest_hits(&[Ray::new([0.0; 3], [0.0, 0.0, 1.0])])?[0].t;
    ensure!((t - 2.0).abs() < 1e-5, "a ray that should hit at 2 hit at {t}");
    Ok(tracer.report().device.clone())
}
