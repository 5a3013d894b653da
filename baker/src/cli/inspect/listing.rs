//! `raykiln inspect` with no SOURCE

use std::time::{Duration, UNIX_EPOCH};

use indicatif::{HumanCount, HumanDuration};
use raykiln_loader::Cache;
use serde_json::json;

use crate::cache::{self, EntryInfo, Listing, TargetInfo};
use crate::cli::json;
use crate::cli::options::Common;
use crate::cli::output::{self, counted, inert, size};

pub fn run(common: &Common) -> anyhow::Result<()> {
    common.refuse_remote()?;
    let cache = common.cache()?;
    let listing = cache::list(&cache)?;
    let faults = listing.entries.iter().filter_map(|entry| entry.fault.as_ref());
    listing.warnings.iter().chain(faults).for_each(output::warning);
    let describe = if common.json { json } else { text };
    Ok(output::print(describe(&cache, &listing, common.cache_limit()))?)
}

fn json(cache: &Cache, listing: &Listing, limit: Option<u64>) -> String {
    let entry = |entry: &EntryInfo| {
        json!({
            "key": entry.key.to_string(),
            "path": entry.path.to_string_lossy(),
            "source": entry.source.as_ref().map(|source| source.to_string_lossy()),
            "bytes": entry.bytes,
            "own_bytes": entry.own_bytes,
            "superseded": entry.is_superseded,
            "last_use": entry.last_use.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64(),
            "pins": entry.pins,
            "targets": entry.targets,
            "triangles": entry.fault.is_none().then_some(entry.triangles),
            "instances": entry.fault.is_none().then_some(entry.instances),
            "fault": entry.fault,
        })
    };
    let mut all = json!({
        "cache_dir": cache.folder().to_string_lossy(),
        "bytes": listing.bytes,
        "limit_bytes": limit,
        "loose_parts": listing.loose_parts,
        "hits": listing.hits,
        "remote_hits": listing.remote_hits,
        "misses": listing.misses,
        "time_saved_ms": json::milliseconds(listing.time_saved),
    });
    // `json!` would copy these.
    all["entries"] = listing.entries.iter().map(entry).collect();
    all.to_string()
}

fn text(cache: &Cache, listing: &Listing, limit: Option<u64>) -> String {
    let heading = ["key", "size", "frees", "last use", "pins", "targets", "source"].map(String::from);
    let rows = Vec::from_iter([heading].into_iter().chain(listing.entries.iter().map(row)));
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let [key_width, size_width, own_width, use_width, pins_width, targets_width] =
        [0, 1, 2, 3, 4, 5].map(width);
    let line = |[key, size, own, last_use, pins, targets, source]: &[String; 7]| {
        format!(
            "{key:key_width$}  {size:>size_width$}  {own:>own_width$}  {last_use:use_width$}  {pins:pins_width$}  {targets:targets_width$}  {source}"
        )
    };
    let mut lines = Vec::from_iter(rows.iter().filter(|_| !listing.entries.is_empty()).map(line));

    if !listing.loose_parts.is_empty() {
        let bytes = listing.loose_parts.iter().map(|part| part.bytes).sum();
        let parts = counted(listing.loose_parts.len() as u64, "target part");
        lines.push(format!("{parts} of no entry, {}: {}", size(bytes), targets(&listing.loose_parts)));
    }
    lines.push(format!(
        "{} in {}, {}{}",
        counted(listing.entries.len() as u64, "bundle"),
        inert(&cache.folder().to_string_lossy()),
        size(listing.bytes),
        limit.map(|limit| format!(" of at most {}", size(limit))).unwrap_or_default(),
    ));
    let saved = humantime::format_duration(Duration::from_millis(listing.time_saved.as_millis() as u64));
    let [hits, remote_hits, misses] = [listing.hits, listing.remote_hits, listing.misses].map(HumanCount);
    lines.push(format!("hits: {hits}, from a remote: {remote_hits}, misses: {misses}, time saved: {saved}"));
    lines.join("\n")
}

fn row(entry: &EntryInfo) -> [String; 7] {
    let or_dash = |text: String| if text.is_empty() { "-".into() } else { text };
    let source = entry.source.as_ref().map(|source| inert(&source.to_string_lossy())).unwrap_or_default();
    let state = match entry {
        EntryInfo { fault: Some(_), .. } => " (unusable)",
        EntryInfo { is_superseded: true, .. } => " (superseded)",
        _ => "",
    };
    [
        output::short_key(entry.key),
        size(entry.bytes),
        size(entry.own_bytes),
        format!("{} ago", HumanDuration(entry.last_use.elapsed().unwrap_or_default())),
        or_dash(entry.pins.join(" ")),
        or_dash(targets(&entry.targets)),
        or_dash(source) + state,
    ]
}

fn targets(parts: &[TargetInfo]) -> String {
    let words = |part: &TargetInfo| {
        let fit = if part.suits_this_machine { "suits this machine" } else { "not for this machine" };
        format!("{} ({fit})", inert(&part.target))
    };
    Vec::from_iter(std::collections::BTreeSet::from_iter(parts.iter().map(words))).join("; ")
}
