//! Restoring acceleration structures, beside building them, in a context that has already started.
//!
//! Both ways include uploading the triangles. A restore also maps its parts anew, and checks the hashes.

use std::time::Instant;

use raykiln_baker::bench::Spread;
use raykiln_baker::scene::Scene;
use raykiln_cache_format::{Part, Store};
use raykiln_fixtures::height_grid;
use raykiln_kernels::cuda::Stream;
use raykiln_kernels::optix::Context;
use raykiln_kernels::optix::Machine;
use raykiln_kernels::optix::scene::build::Budget;
use raykiln_kernels::optix::scene::{Accel, AccelInputs, check_structures};
use raykiln_loader::optix::Options;
use raykiln_loader::{Backend, Phases};
use raykiln_tests::bake;
use raykiln_tests::scenes::alone;
use rayon::prelude::*;

use super::from_gltf::Meshes;
use crate::scenes::import;
use crate::settings::Settings;
use crate::table::{Cell, Table};

/// Freeing the result is not timed.
fn time<T>(runs: usize, mut work: impl FnMut() -> anyhow::Result<T>) -> anyhow::Result<Spread> {
    Spread::measure(runs, || {
        let start = Instant::now();
        work().map(|_result| start.elapsed().as_secs_f64() * 1e3)
    })
}

/// For each limit on the triangles of a GAS that is stored: the time of a restore, and the part's size in MB.
fn restores<const N: usize>(
    optix: &Context,
    scene: &Scene,
    limits: [u64; N],
    runs: usize,
) -> anyhow::Result<Vec<(Spread, f64)>> {
    let (bundle, folder) = (bake(scene, Backend::Cuda), tempfile::tempdir()?);
    let (store, options, machine) =
        (Store::at(folder.path()), Options::default(), Machine::of(optix.cuda().device()));
    let restore = |limit| {
        let recipe = AccelInputs { scene: bundle.scene(), options, machine: &machine };
        let (_, parts) = recipe.make(optix, (&[], limit), &mut Phases::default())?;
        parts.iter().try_for_each(|part| store.put_part(part))?;
        let restore = || {
            let whole = |part: &Part| store.part(part.key()).and_then(|part| part.verify().map(|()| part));
            let parts: Vec<Part> = parts.par_iter().map(whole).collect::<Result<_, _>>()?;
            parts.iter().try_for_each(|part| check_structures(optix, part))?;
            Ok(Accel::restore(optix, (&parts[0], &parts[1..]), options, &mut Phases::default())?)
        };
        Ok((time(runs, restore)?, parts.iter().map(Part::size).sum::<u64>() as f64 / 1e6))
    };
    limits.into_iter().map(restore).collect()
}

pub fn many_small(settings: &Settings) -> anyhow::Result<Table> {
    let (cuda, case, runs) = (settings.gpu()?, &settings.scenes.small_meshes, settings.runs);
    let (optix, stream) = (raykiln_kernels::optix::start(cuda, Options::default())?, Stream::new(cuda)?);
    let scene = import(case.file()?)?;
    let (restored, _) = restores(&optix, &scene, [u64::MAX], runs)?[0];
    let mut table = Table::new(format!("OptiX's structures for {}", case.name), ["", "ms", "÷ restored"]);
    let overlapped = Budget::for_gpu(&optix)?;
    for (way, budget) in
        [("built one after another", Budget { streams: 1, ..overlapped }), ("built side by side", overlapped)]
    {
        let built = time(runs, || Meshes::upload(&stream, &scene)?.build(&optix, &stream, &scene, budget))?;
        table.row(way, [built.into(), Cell::ratio(built, restored)]);
    }
    table.row("restored", [restored.into(), Cell::Empty]);
    Ok(table)
}

pub fn one_large(settings: &Settings) -> anyhow::Result<Table> {
    let optix = raykiln_kernels::optix::start(settings.gpu()?, Options::default())?;
    let columns = ["triangles", "restored, ms", "MB stored", "built, ms", "MB of triangles"];
    let mut table = Table::new("One GAS of OptiX's", columns);
    for cells in [64, 128, 256, 512, 1024] {
        let ways = restores(&optix, &alone(height_grid(cells, 1)), [u64::MAX, 0], settings.runs)?;
        table.row(
            2 * cells * cells,
            ways.into_iter().flat_map(|(time, size)| [time.into(), Cell::Number(size)]),
        );
    }
    Ok(table)
}
