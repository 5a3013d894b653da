//! `sight` and users' programs: how fast they are, and what twice the work costs.

use std::time::Instant;

use glam::DVec3;
use raykiln_baker::bench::{RayKind, Spread, Workload};
use raykiln_baker::view::framing::framing_eye;
use raykiln_fixtures::height_grid;
use raykiln_kernels::cuda::Buffer;
use raykiln_loader::{Backend, Bundle, Sight, Tracer};
use raykiln_tests::programs::{RADAR, with_program};
use raykiln_tests::scenes::alone;

use crate::settings::Settings;
use crate::table::{Cell, Table};

const OBSERVERS: usize = 1_000_000;
const DIRECTIONS: u32 = 180;
const RADAR_SIDE: u64 = 512;
const BACKENDS: [Backend; 2] = [Backend::Cuda, Backend::Optix];

pub fn measure(settings: &Settings) -> anyhow::Result<Vec<Table>> {
    let columns = ["scene", "sight, cuda", "sight, OptiX", "radar, cuda", "radar, OptiX"];
    let mut table =
        Table::new("A million observers in 180 directions, and a radar of 512³ cells, ms", columns);
    for case in &settings.scenes.given {
        let plain = case.bake(Backend::Cuda)?.bundle;
        let bundle =
            with_program(case.baker(Backend::Optix), RADAR, |baker| baker.bake_bundle(&plain))?.bundle;
        let [cuda, optix] =
            BACKENDS.map(|backend| times(settings, &bundle, &case.tracer(&bundle, backend)?, 1));
        let ([sight, radar], [peer_sight, peer_radar]) = (cuda?, optix?);
        table.row(&case.name, [sight, peer_sight, radar, peer_radar].map(Cell::from));
    }

    let case = &settings.scenes.one_mesh;
    let [once, twice] = [1u32, 2].map(|factor| {
        let ground = alone(height_grid((factor * 500_000).isqrt(), 1));
        let bundle =
            with_program(case.baker(Backend::Cuda), RADAR, |baker| baker.bake_scene(&ground))?.bundle;
        times(settings, &bundle, &case.tracer(&bundle, Backend::Cuda)?, factor as usize)
    });
    let mut doubled = Table::new(
        "Twice the rays and twice the triangles on `cuda`, ms",
        ["", "ground, 1 M", "ground, 2 M", "ratio"],
    );
    for ((name, once), twice) in ["sight", "radar"].into_iter().zip(once?).zip(twice?) {
        doubled.row(name, [once.into(), twice.into(), Cell::ratio(twice, once)]);
    }
    Ok(vec![table, doubled])
}

/// Of `sight` into fresh host memory, and of the radar into the GPU's, each with `factor` times the rays.
fn times(
    settings: &Settings,
    bundle: &Bundle,
    tracer: &Tracer,
    factor: usize,
) -> anyhow::Result<[Spread; 2]> {
    let on_surfaces = Workload::new(bundle, tracer, RayKind::Surface, factor * OBSERVERS)?.rays;
    let observers = Vec::from_iter(on_surfaces.iter().map(|ray| ray.origin));
    let sight = Spread::measure(settings.runs, || {
        let start = Instant::now();
        let mut distances = vec![0.0; observers.len() * DIRECTIONS as usize];
        tracer.sight(&Sight::new(DIRECTIONS), &observers, &mut distances, None)?;
        anyhow::Ok(start.elapsed().as_secs_f64() * 1e3)
    })?;

    // From before the scene's middle, with bins that reach to its far side.
    let [low, high] = bundle.bounds().unwrap_or_default().map(DVec3::from);
    let centre = low.midpoint(high);
    let distance = framing_eye([low, high], centre, DVec3::Y, 1.0, 1.0).distance(centre);
    let dimensions = [factor as u64 * RADAR_SIDE, RADAR_SIDE, RADAR_SIDE];
    let cells = Buffer::<[f32; 2]>::new(settings.gpu()?, dimensions.iter().product::<u64>() as usize)?;
    let radar = Spread::measure(settings.runs, || {
        let start = Instant::now();
        // SAFETY: there is a cell for each index, and `run` waits.
        unsafe { tracer.launch("radar", &dimensions)?.address("cells", cells.address()) }
            .value("position", (centre + DVec3::Z * distance).as_vec3())
            .value("field", [1f32; 2])
            .value("bin_length", (2.0 * distance / RADAR_SIDE as f64) as f32)
            .value("wavelength", 0.03f32)
            .value("samples", 2)
            .run()?;
        anyhow::Ok(start.elapsed().as_secs_f64() * 1e3)
    })?;
    Ok([sight, radar])
}
