//! What ten times the triangles cost.

use std::time::Instant;

use anyhow::Context;
use raykiln_baker::bench::Spread;
use raykiln_loader::{Backend, Bundle};

use crate::child::{Task, spread, whole};
use crate::scenes::Case;
use crate::settings::Settings;
use crate::table::{Cell, Table};

pub fn measure(settings: &Settings) -> anyhow::Result<Vec<Table>> {
    let [small, large] = [&settings.scenes.five_million, &settings.scenes.fifty_million];
    let mut table = Table::new("Ten times the triangles", ["", &small.name, &large.name, "ratio"]);
    let names = ["a whole bake, ms", "its peak memory, MB", "`Bundle::open`, µs"];
    for ((name, small), large) in
        names.into_iter().zip(costs(small, settings.runs)?).zip(costs(large, settings.runs)?)
    {
        table.row(name, [small.into(), large.into(), Cell::ratio(large, small)]);
    }
    Ok(vec![table])
}

fn costs(case: &Case, runs: usize) -> anyhow::Result<[Spread; 3]> {
    let path = case.bake(Backend::Auto)?.path;
    let bake = |_| {
        let cache = tempfile::tempdir()?;
        Task::Bake(case.file()?.into(), cache.path().into()).run()
    };
    let bakes = (0..runs.max(1)).map(bake).collect::<anyhow::Result<Vec<_>>>()?;
    let open = Spread::measure(runs, || {
        let start = Instant::now();
        Bundle::open(&path).map(|_bundle| start.elapsed().as_secs_f64() * 1e6)
    })?;
    Ok([whole(&bakes), spread(&bakes, "peak MB").context("no peak memory")?, open])
}
