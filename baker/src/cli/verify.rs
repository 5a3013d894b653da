//! `raykiln verify`

use std::cell::LazyCell;
use std::path::PathBuf;

use anyhow::{anyhow, ensure};
use raykiln_loader::{Backend, Key};
use serde_json::{Value, json};

use crate::Baker;
use crate::cache::{self, Damage, Lineage, Verification};
use crate::cli::folders::{self, FILE_EXTENSIONS};
use crate::cli::import_args::ImportArgs;
use crate::cli::opened::Opened;
use crate::cli::options::Common;
use crate::cli::output::{self, counted, inert, size};
use crate::cli::source::Found;
use crate::repeats::without_repeats;

#[derive(clap::Args)]
pub struct Args {
    /// Bundle files, pinned names, keys or their starts, scene files, or folders of files [default: the whole cache]
    #[arg(value_name = "SOURCE")]
    sources: Vec<PathBuf>,
    /// Drop what is damaged from the cache, so that it is baked again
    #[arg(long)]
    repair: bool,
    #[command(flatten)]
    import: ImportArgs,
}

pub fn run(args: &Args, common: &Common) -> anyhow::Result<()> {
    common.refuse_remote()?;
    let found = check(args, common)?;
    if args.sources.is_empty() && !common.cache()?.store().exists()? {
        output::warning(format_args!("there is no cache in {}", common.cache()?.folder().display()));
    }
    let repairable = found.damage.iter().filter(|damage| damage.is_repairable).count();
    if args.repair && (repairable > 0 || args.sources.is_empty()) {
        cache::repair(&common.cache()?, &found)?;
    }
    common.print(json(&found, args), text(&found, args))?;

    let left = found.damage.len() - if args.repair { repairable } else { 0 };
    let advice =
        if repairable > 0 && !args.repair { "; `raykiln verify --repair` drops what is damaged" } else { "" };
    ensure!(left == 0, "{} failed verification{advice}", counted(left as u64, "file"));
    Ok(())
}

fn check(args: &Args, common: &Common) -> anyhow::Result<Verification> {
    if args.sources.is_empty() {
        args.import.refuse("no SOURCE was given")?;
    }
    let (mut files, mut keys) = (Vec::new(), Vec::new());
    let baker = LazyCell::new(|| common.cache().map(Baker::new));
    let finder = LazyCell::new(|| anyhow::Ok(baker.as_ref().map_err(|error| anyhow!("{error}"))?.finder()?));
    let lineage = LazyCell::new(|| anyhow::Ok(Lineage::of(&common.cache()?)?));
    for argument in &args.sources {
        let import = args.import.within(argument);
        for name in folders::expand(argument, FILE_EXTENSIONS) {
            let name = name?;
            match Found::find_here(&name, common, &import)? {
                Found::Entry(key, _) => keys.push(key),
                Found::File(path) => files.push(path),
                // Baking first would mend what is to be reported.
                Found::Scene => {
                    let finder = finder.as_ref().map_err(|error| anyhow!("{error}"))?;
                    let mut own = finder.find(&name, &import.options())?.entries;
                    if !import.changes_the_key() {
                        own.extend(lineage.as_ref().map_err(|error| anyhow!("{error}"))?.entries_of(&name));
                    }
                    if own.is_empty() {
                        own.push(Opened::new(&name, Backend::Auto, common, &import)?.bundle.key());
                    }
                    keys.extend(without_repeats(own));
                }
            }
        }
    }
    let spinner = output::spinner("verifying".into());
    spinner.set_message("hashes and trees");
    let mut found = Verification::default();
    files.iter().for_each(|path| found.add(cache::verify_file(path)));
    if files.is_empty() || !keys.is_empty() {
        found.add(cache::verify(&common.cache()?, (!keys.is_empty()).then_some(&keys))?);
    }
    spinner.finish_and_clear();
    Ok(found)
}

fn json(found: &Verification, args: &Args) -> Value {
    let damage = |damage: &Damage| {
        json!({
            "path": damage.path.to_string_lossy(),
            "message": damage.message,
            "entry_keys": Value::from_iter(damage.entries.iter().map(Key::to_string)),
            "dropped": args.repair && damage.is_repairable,
        })
    };
    let damage = Value::from_iter(found.damage.iter().map(damage));
    json!({ "entry_count": found.entries, "part_count": found.parts, "bytes": found.bytes, "damage": damage })
}

fn text(found: &Verification, args: &Args) -> String {
    let line = |damage: &Damage| {
        let entries = String::from_iter(damage.entries.iter().map(|&key| output::short_key(key) + " "));
        let fate = if args.repair && damage.is_repairable { "dropped" } else { "failed" };
        format!("{fate} {entries}{}\n", inert(&damage.message))
    };
    let faults = found.damage.len() as u64;
    format!(
        "{}checked {} and {}, {}: {}",
        String::from_iter(found.damage.iter().map(line)),
        counted(found.entries as u64, "bundle"),
        counted(found.parts as u64, "part"),
        size(found.bytes),
        if faults == 0 { "all sound".into() } else { counted(faults, "fault") },
    )
}
