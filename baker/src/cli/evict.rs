//! `raykiln evict`

use std::cell::LazyCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{anyhow, ensure};
use bytesize::ByteSize;
use raykiln_cache_format::{PartKeys, container};
use raykiln_loader::{Cache, Key};
use serde_json::{Value, json};

use crate::cache::{self, Evicted, EvictedEntry, Eviction, Lineage};
use crate::cli::folders;
use crate::cli::import_args::ImportArgs;
use crate::cli::options::Common;
use crate::cli::output::{self, counted, inert, size};
use crate::cli::source::Found;
use crate::import::ErrorKind;
use crate::{Baker, Error};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("selectors").required(true).multiple(true))]
#[command(
    override_usage = "raykiln evict [--dry-run] <SOURCE...|--max-size <SIZE>|--older-than <AGE>|--superseded|--stale|--all>"
)]
pub struct Args {
    /// A key or the start of one, a bundle file, or a scene file or a folder, of which every bake goes
    #[arg(value_name = "SOURCE", group = "selectors")]
    sources: Vec<PathBuf>,
    /// Evict the least recently used until the cache is no larger, such as 10G or "1.5 GiB"
    #[arg(long, value_name = "SIZE", group = "selectors")]
    max_size: Option<ByteSize>,
    /// Evict what has not been used for this long, such as 30d or 12h
    #[arg(long, value_name = "AGE", group = "selectors", value_parser = humantime::parse_duration)]
    older_than: Option<Duration>,
    /// Evict the earlier bakes of files that have been baked again with the same options
    #[arg(long, group = "selectors")]
    superseded: bool,
    /// Evict the target parts that this machine's GPUs and driver cannot use
    #[arg(long, group = "selectors")]
    stale: bool,
    /// Evict everything that is not pinned
    #[arg(long, group = "selectors")]
    all: bool,
    /// Say what would go, and delete nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    import: ImportArgs,
}

pub fn run(args: &Args, common: &Common) -> anyhow::Result<()> {
    common.refuse_remote()?;
    if args.sources.is_empty() {
        args.import.refuse("no SOURCE was given")?;
    }
    let cache = common.cache()?;
    let mut eviction = Eviction::default();
    (eviction.entries, eviction.superseded) = (named_entries(&cache, args, common)?, args.superseded);
    (eviction.max_size, eviction.older_than) = (args.max_size.map(|size| size.0), args.older_than);
    (eviction.stale, eviction.all, eviction.dry_run) = (args.stale, args.all, args.dry_run);

    let evicted = cache::evict(&cache, &eviction)?;
    if eviction.max_size.is_some_and(|limit| evicted.bytes_left > limit) {
        output::warning(format_args!("{} stay, as pinned entries need them", size(evicted.bytes_left)));
    }
    common.print(json(&evicted, args), text(&evicted, args))
}

fn named_entries(cache: &Cache, args: &Args, common: &Common) -> anyhow::Result<Vec<Key>> {
    if args.sources.is_empty() {
        return Ok(Vec::new());
    }
    let (baker, store, mut all) = (Baker::new(cache.clone()), cache.store(), Vec::new());
    let (finder, lineage) = (LazyCell::new(|| baker.finder()), LazyCell::new(|| Lineage::of(cache)));
    let pinned =
        HashSet::<Key>::from_iter(store.pin_names()?.iter().filter_map(|name| store.pinned(name).ok()?));
    let of_export = |path: &Path| anyhow::Ok(PartKeys::among(&container::open(path)?, path)?.entry);
    for name in &args.sources {
        let lineage = || lineage.as_ref().map_err(|error| anyhow!("{error}"));
        let mut keys = match Found::find_here(name, common, &args.import)? {
            Found::Entry(key, _) => vec![key],
            Found::File(path) => vec![of_export(&path)?],
            Found::Scene if name.is_dir() || name.to_string_lossy().ends_with(std::path::is_separator) => {
                args.import.refuse("every bake of a folder's files goes")?;
                let exports =
                    folders::files_in(name, &["rkb"]).filter_map(|path| of_export(&path.ok()?).ok());
                lineage()?.entries_below(name).into_iter().chain(exports).collect()
            }
            Found::Scene => {
                let finder = finder.as_ref().map_err(|error| anyhow!("{error}"))?;
                // A file that has changed or gone still names its bakes.
                let earlier = if args.import.changes_the_key() { &[] } else { lineage()?.entries_of(name) };
                match finder.find(name, &args.import.options()) {
                    Ok(bakes) => [&bakes.entries, earlier].concat(),
                    Err(Error::Import(error))
                        if error.kind() != ErrorKind::Forbidden && !earlier.is_empty() =>
                    {
                        earlier.into()
                    }
                    Err(error) => return Err(error.into()),
                }
            }
        };
        keys.retain(|&key| store.entry_path(key).exists());
        ensure!(!keys.is_empty(), "{} is not in the cache, so nothing was evicted", name.display());
        // To name only what is pinned is an error.
        if keys.iter().any(|key| !pinned.contains(key)) {
            keys.retain(|key| !pinned.contains(key));
        }
        all.extend(keys);
    }
    Ok(all)
}

fn json(evicted: &Evicted, args: &Args) -> Value {
    json!({
        "dry_run": args.dry_run,
        "entries": evicted.entries,
        "part_count": evicted.parts,
        "bytes_freed": evicted.bytes_freed,
        "bytes_left": evicted.bytes_left,
        "pinned_count": evicted.pinned,
    })
}

fn text(evicted: &Evicted, args: &Args) -> String {
    let line = |entry: &EvictedEntry| {
        let source = entry.source.as_ref().map(|source| format!("  {}", inert(&source.to_string_lossy())));
        format!("{}  {:>9}{}\n", output::short_key(entry.key), size(entry.bytes), source.unwrap_or_default())
    };
    let pinned =
        (evicted.pinned > 0).then(|| format!(", with {}", counted(evicted.pinned as u64, "pinned bundle")));
    format!(
        "{}{} {} and {}: {} freed, {} left{}",
        String::from_iter(evicted.entries.iter().map(line)),
        if args.dry_run { "would evict" } else { "evicted" },
        counted(evicted.entries.len() as u64, "bundle"),
        counted(evicted.parts as u64, "part"),
        size(evicted.bytes_freed),
        size(evicted.bytes_left),
        pinned.unwrap_or_default(),
    )
}
