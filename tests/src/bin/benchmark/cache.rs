//! What the `raykiln` command costs on a hit, and on a cache of many entries.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use raykiln_baker::bench::Spread;
use raykiln_baker::cache;
use raykiln_fixtures::glb::{Glb, Node};
use raykiln_fixtures::{Transform, height_grid};
use raykiln_loader::{Backend, Cache};

use crate::settings::Settings;
use crate::table::{Cell, Table};

/// A start takes a millisecond or two, so a steady median needs many.
const STARTS_PER_RUN: usize = 20;
const ENTRIES: [usize; 2] = [1000, 10_000];

pub fn measure(settings: &Settings) -> anyhow::Result<Vec<Table>> {
    Ok(vec![hit(settings)?, growth(settings.runs)?])
}

/// The milliseconds from a command's start to its end.
pub fn time(cache: &Cache, words: &str, file: Option<&Path>) -> anyhow::Result<f64> {
    let mut command = Command::new(std::env::current_exe()?.with_file_name("raykiln"));
    command.args(words.split(' ')).args(file).env_clear().env("RAYKILN_CACHE_DIR", cache.folder());
    let start = Instant::now();
    let output =
        command.stdout(Stdio::null()).output().context("raykiln must be built beside the benchmark")?;
    ensure!(output.status.success(), "raykiln {words}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(start.elapsed().as_secs_f64() * 1e3)
}

fn hit(settings: &Settings) -> anyhow::Result<Table> {
    let case = &settings.scenes.fifty_million;
    let (file, bundle_bytes) = (case.file()?, case.bake(Backend::Cpu)?.bundle.entry().stored_bytes());
    // A file is known by its stamp only after a bake has read it at this age.
    std::thread::sleep(Duration::from_secs(2));
    case.bake(Backend::Cpu)?;
    let (starts, misses) = (settings.runs * STARTS_PER_RUN, cache::list(&case.cache)?.misses);
    // In turns, so that both meet the same load.
    let both = |_| {
        let version = time(&case.cache, "--version", None)?;
        Ok((version, time(&case.cache, "bake --backend cpu", Some(file))?))
    };
    let (version, hit): (Vec<f64>, Vec<f64>) = (0..starts.max(1)).map(both).collect::<anyhow::Result<_>>()?;
    ensure!(cache::list(&case.cache)?.misses == misses, "a bake missed");

    let [file_gb, bundle_gb] = [file.metadata()?.len(), bundle_bytes].map(|bytes| bytes as f64 / 1e9);
    let mut table =
        Table::new(format!("A hit on {file_gb:.1} GB of glTF, baked to {bundle_gb:.1} GB"), ["", "ms"]);
    table.row("`raykiln --version`", [Spread::of(version).into()]);
    table.row("`raykiln bake --backend cpu`", [Spread::of(hit).into()]);
    Ok(table)
}

fn growth(runs: usize) -> anyhow::Result<Table> {
    let names = [
        "`bake` of a folder",
        "`inspect`",
        "`evict --max-size`, to half",
        "`evict --all`, the other half",
        "`bake` under a limit of half",
    ];
    let mut table = Table::new("Ten times the entries, in ms", ["", "1,000", "10,000", "ratio"]);
    let [few, many] = ENTRIES.map(|entries| housekeeping(entries, runs));
    for ((name, few), many) in names.into_iter().zip(few?).zip(many?) {
        table.row(name, [few.into(), many.into(), Cell::ratio(many, few)]);
    }
    Ok(table)
}

fn housekeeping(entries: usize, runs: usize) -> anyhow::Result<[Spread; 5]> {
    let scenes = tempfile::tempdir()?;
    for seed in 0..entries {
        let mut glb = Glb::default();
        // They share ten packs and a hundred layouts.
        let mesh = glb.mesh("", &[(&height_grid(1, seed as u64 % 10), None)]);
        let nodes =
            [Node::new(&seed.to_string()).mesh(mesh).at(Transform::at(seed as f64 % 100.0, 0.0, 0.0))];
        std::fs::write(scenes.path().join(format!("{seed}.glb")), glb.finish(&nodes))?;
    }
    let run = |_| {
        let (_folder, cache) = raykiln_tests::empty_cache();
        let bake = time(&cache, "bake --backend cpu", Some(scenes.path()))?;
        // A small cache would otherwise never reach the disk, and such files are several times cheaper to delete.
        ensure!(Command::new("sync").arg("-f").arg(cache.folder()).status()?.success(), "sync failed");
        let listing = cache::list(&cache)?;
        ensure!(listing.entries.len() == entries, "two scenes were alike");
        let inspect = time(&cache, "inspect", None)?;
        let half = time(&cache, &format!("evict --max-size {}", listing.bytes / 2), None)?;
        let (all, limited) = (
            time(&cache, "evict --all", None)?,
            format!("bake --backend cpu --cache-limit {}", listing.bytes / 2),
        );
        Ok([bake, inspect, half, all, time(&cache, &limited, Some(scenes.path()))?])
    };
    let all = (0..runs.max(1)).map(run).collect::<anyhow::Result<Vec<_>>>()?;
    Ok(std::array::from_fn(|command| Spread::of(all.iter().map(|times| times[command]).collect())))
}
