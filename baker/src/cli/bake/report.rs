//! What `bake` prints of each scene.

use std::path::{Path, PathBuf};

use indicatif::HumanCount;
use serde_json::{Value, json};

use super::orders::Order;
use crate::cli::json::{self, merged};
use crate::cli::options::Common;
use crate::cli::output::{self, counted, inert};
use crate::{Baked, BuiltMesh, Cause, Forecast, Outcome, Reason, Work};

pub fn json_of_bake(order: &Order, baked: &Baked) -> Value {
    let own = json!({
        "path": baked.path.to_string_lossy(),
        "cache": baked.outcome.to_string(),
        "builder": baked.builder.to_string(),
        "timings_ms": json::timings(&baked.phases),
        "warnings": baked.warnings,
    });
    json::of_bundle(&baked.bundle, merged(shared_fields(order, &baked.reasons, &baked.work), own))
}

pub fn without_evicted_path((json, path): (Value, PathBuf)) -> Value {
    if path.exists() { json } else { merged(json, json!({ "path": null })) }
}

pub fn of_bake(order: &Order, baked: &Baked, common: &Common) -> String {
    let bundle = &baked.bundle;
    if common.json {
        return json_of_bake(order, baked).to_string();
    }
    let seconds: f64 = baked.phases.iter().map(|(_, time)| time.as_secs_f64()).sum();
    let why = inert(&output::a_few(&baked.reasons));
    format!(
        "{}  {}  {}, {}, {}; {}",
        output::short_key(bundle.key()),
        inert(&order.title()),
        counted(bundle.triangle_count(), "triangle"),
        counted(bundle.instance_count(), "instance"),
        output::size(bundle.entry().stored_bytes()),
        match (baked.outcome, baked.work.reused_meshes) {
            (Outcome::Hit, _) => "already in the cache".into(),
            (Outcome::Remote, _) => format!("fetched from the remote in {seconds:.2} s ({why})"),
            (_, 0) => format!("baked in {seconds:.2} s, built by {} ({why})", baked.builder),
            _ => format!("baked in {seconds:.2} s, {} ({why})", meshes(&baked.work, ["built", "reused"])),
        },
    )
}

/// `stale_output` is a file that would be written.
pub fn of_forecast(
    order: &Order,
    forecast: &Forecast,
    stale_output: Option<&Path>,
    common: &Common,
) -> String {
    let key = forecast.bundle.as_ref().map(|bundle| bundle.key());
    if common.json {
        let own = json!({
            "dry_run": true,
            "key": key.map(|key| key.to_string()),
            "cache": if key.is_some() { "hit" } else { "miss" },
            "up_to_date": key.is_some() && stale_output.is_none(),
        });
        return merged(shared_fields(order, &forecast.reasons, &forecast.work), own).to_string();
    }
    let state = match (key, stale_output) {
        (Some(_), None) => "up to date".into(),
        (Some(_), Some(output)) => format!("in the cache, but {} is missing or differs", output.display()),
        (None, _) => format!(
            "out of date, {} ({})",
            meshes(&forecast.work, ["to build", "to reuse"]),
            output::a_few(&forecast.reasons)
        ),
    };
    inert(&format!("{}  {state}", order.title()))
}

fn shared_fields(order: &Order, reasons: &[Reason], work: &Work) -> Value {
    let mesh = |BuiltMesh { index, name, triangles, cause, .. }: &BuiltMesh| json!({ "index": index, "name": name, "triangles": triangles, "cause": cause.to_string() });
    let text = |path: &PathBuf| path.to_string_lossy().into_owned();
    json!({
        "source": text(&order.names[0]),
        "merged": Value::from_iter(order.names[1..].iter().map(text)),
        "output": order.output.as_ref().map(text),
        "reasons": Value::from_iter(reasons.iter().map(ToString::to_string)),
        "built_triangles": work.triangles,
        "built_meshes": Value::from_iter(work.meshes.iter().map(mesh)),
        "reused_mesh_count": work.reused_meshes,
    })
}

fn meshes(work: &Work, [built, reused]: [&str; 2]) -> String {
    let repacked = match work.meshes.iter().filter(|mesh| mesh.cause == Cause::Repacked).count() as u64 {
        0 => String::new(),
        count => format!(", {} of them for sharing a pack with a change,", HumanCount(count)),
    };
    let count = match work.meshes.len() as u64 {
        1 => "1 mesh".into(),
        count => format!("{} meshes", HumanCount(count)),
    };
    format!("{count} {built}{repacked} and {} {reused}", HumanCount(work.reused_meshes as u64))
}

/// For the summary of a batch.
pub fn words_for(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Hit => "already in the cache",
        Outcome::Remote => "from the remote",
        _ => "baked",
    }
}
