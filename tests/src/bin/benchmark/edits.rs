//! What the `raykiln` command builds and stores after an edit.

use std::fs;
use std::path::Path;

use anyhow::Context;
use raykiln_baker::bench::Spread;
use raykiln_baker::{Baker, cache};
use raykiln_fixtures::Level;
use raykiln_loader::{Backend, Cache};
use serde_json::Value;

use crate::cache::time;
use crate::scenes::opaque;
use crate::settings::Settings;
use crate::table::{Cell, Table};

const BAKE: &str = "bake --backend cpu";

pub fn measure(settings: &Settings) -> anyhow::Result<Vec<Table>> {
    let level = Level::new(5000, 32);
    let mut tables = vec![of_level("each under its own transform", level.clone(), settings.runs)?];
    tables.extend([of_level("all under one", level.applied(), settings.runs)?, of_renaming(settings)?]);
    Ok(tables)
}

fn bytes(cache: &Cache) -> anyhow::Result<f64> {
    Ok(cache::list(cache)?.bytes as f64)
}

fn of_level(title: &str, level: Level, runs: usize) -> anyhow::Result<Table> {
    let (folder, cache) = raykiln_tests::empty_cache();
    let file = folder.path().join("level.glb");
    // The milliseconds of a bake, and the bytes that it added.
    let bake = |level: &Level, words: &str| {
        fs::File::create(&file).and_then(|mut file| {
            std::io::Write::write_all(&mut file, &level.to_glb()).and(file.sync_all())
        })?;
        let before = bytes(&cache)?;
        anyhow::Ok((time(&cache, words, Some(&file))?, bytes(&cache)? - before))
    };
    let afresh = |_| {
        time(&cache, "evict --all", None).and_then(|_| {
            let _ = fs::remove_dir_all(cache.folder().join("memos"));
            bake(&level, BAKE)
        })
    };
    let (times, sizes): (Vec<f64>, Vec<f64>) = (0..runs).map(afresh).collect::<anyhow::Result<_>>()?;
    let (first, size) = (Spread::of(times), sizes[0]);

    let columns = ["", "ms", "the first ÷ this", "most stored, % of the first"];
    let mut table = Table::new(format!("5,000 meshes of 10 M triangles, {title}"), columns);
    table.row("A first bake", [first.into(), Cell::Ratio(1.0), Cell::Ratio(100.0)]);
    type Edit = fn(Level, usize) -> Level;
    let edits: [(&str, Edit); 3] = [
        ("An edited mesh", Level::edited),
        ("A renamed node", |mut level, prop| {
            level.props[prop].name.push('!');
            level
        }),
        ("A moved node", |mut level, prop| {
            level.props[prop].at = level.props[prop].at.moved(0.0, 1.0, 0.0);
            level
        }),
    ];
    let mut variants = None;
    for (name, edit) in edits {
        let of_variant = |variant: usize| bake(&edit(level.clone(), 37 + 541 * variant), BAKE);
        let (times, sizes): (Vec<f64>, Vec<f64>) = (0..9).map(of_variant).collect::<anyhow::Result<_>>()?;
        let (own, most) = (Spread::of(times), sizes.iter().copied().fold(0.0, f64::max));
        table.row(name, [own.into(), Cell::ratio(first, own), Cell::Ratio(100.0 * most / size)]);
        variants.get_or_insert(1.0 + sizes.iter().sum::<f64>() / size);
    }
    table.row(
        "It and nine edited variants",
        [Cell::Empty, Cell::Empty, Cell::Ratio(100.0 * variants.unwrap_or_default())],
    );
    Ok(table)
}

fn of_renaming(settings: &Settings) -> anyhow::Result<Table> {
    let mut table = Table::new("A renamed node", ["scene", "triangles built", "stored, % of the first bake"]);
    for case in &settings.scenes.given {
        let (folder, cache) = raykiln_tests::empty_cache();
        let (baker, file) =
            (Baker::new(cache.clone()).backend(Backend::Cpu), folder.path().join("renamed.glb"));
        baker.bake_gltf(case.file()?, &opaque())?;
        fs::write(&file, renamed(case.file()?)?)?;
        let (before, baked) = (bytes(&cache)?, baker.bake_gltf(&file, &opaque())?);
        table.row(
            &case.name,
            [Cell::text(baked.work.triangles), Cell::Ratio(100.0 * (bytes(&cache)? / before - 1.0))],
        );
    }
    Ok(table)
}

/// A `.glb` file with another name for its first node.
fn renamed(path: &Path) -> anyhow::Result<Vec<u8>> {
    let glb = fs::read(path)?;
    let end = 20 + u32::from_le_bytes(glb.get(12..16).context("an empty file")?.try_into()?) as usize;
    let mut json: Value =
        serde_json::from_slice(glb.get(20..end).context("only a .glb file can be renamed")?)?;
    json["nodes"][0]["name"] = "renamed".into();
    let mut text = json.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let [whole, own] =
        [20 + text.len() + glb.len() - end, text.len()].map(|length| (length as u32).to_le_bytes());
    Ok([&glb[..8], &whole, &own, b"JSON", &text, &glb[end..]].concat())
}
