//! `raykiln pin` and `raykiln unpin`

use std::path::{Path, PathBuf};

use raykiln_cache_format::Store;
use raykiln_loader::{Backend, Bundle, Key};
use serde_json::json;

use crate::cache;
use crate::cli::folders::FILE_EXTENSIONS;
use crate::cli::import_args::ImportArgs;
use crate::cli::opened::{self, Opened};
use crate::cli::options::{Common, Sharing, misuse};
use crate::cli::output;
use crate::cli::source::Found;
use crate::extension::has_extension;

#[derive(clap::Args)]
pub struct PinArgs {
    /// Letters, digits and . _ - + @. A name that is in use moves to SOURCE
    #[arg(value_parser = |name: &str| Store::check_pin_name(name).map(|()| name.to_owned()))]
    name: String,
    /// A bundle file, a pinned name, a key or the start of one, or a scene file [default: what the remote has as NAME]
    source: Option<PathBuf>,
    #[command(flatten)]
    import: ImportArgs,
}

#[derive(clap::Args)]
pub struct UnpinArgs {
    /// A pinned name
    name: String,
}

pub fn pin(args: &PinArgs, common: &Common) -> anyhow::Result<()> {
    if has_extension(args.name.as_ref(), FILE_EXTENSIONS) {
        return Err(misuse("the name comes first, and then the file: pin NAME SOURCE"));
    }
    let (key, baked) = match &args.source {
        Some(source) => entry_of(source, &args.import, common)?,
        None => {
            args.import.refuse("no SOURCE was given")?;
            let absent = || misuse(&format!("give a SOURCE, or a --remote that has the pin {}", args.name));
            (common.fetch(&args.name)?.ok_or_else(absent)?, None)
        }
    };
    match baked {
        Some(bundle) => common.cache()?.store().pin_entry(&args.name, bundle.entry())?,
        None => common.cache()?.pin(&args.name, key)?,
    }
    let is_sent = args.source.is_some() && send(&args.name, key, common)?;
    let text = format!(
        "{} is pinned as {}{}",
        output::short_key(key),
        args.name,
        if is_sent { ", in the remote too" } else { "" }
    );
    common.print(json!({ "name": args.name, "key": key.to_string(), "sent": is_sent }), text)
}

/// With its bundle, where that had to be brought into the cache.
fn entry_of(source: &Path, import: &ImportArgs, common: &Common) -> anyhow::Result<(Key, Option<Bundle>)> {
    let bundle = match Found::find(source, common, import)? {
        Found::Entry(key, _) => return Ok((key, None)),
        Found::File(path) => common.baker(Sharing::FetchAndSend)?.bake_bundle(&Bundle::open(path)?)?.bundle,
        Found::Scene => {
            let baker = opened::baker(common, Backend::Auto, Sharing::FetchAndSend)?;
            let bundle = Opened::bake(source, baker, import)?.bundle;
            if cache::entries_by_scene(&common.cache()?)?
                .get(&bundle.scene().key())
                .is_some_and(|all| all.len() > 1)
            {
                output::note(
                    "this is the file's plain bake; to pin one with programs or OptiX options, give its key",
                );
            }
            bundle
        }
    };
    Ok((bundle.key(), Some(bundle)))
}

/// Whether there is a remote that has taken the pin.
#[cfg_attr(not(feature = "object_store"), expect(unused_variables, reason = "there is no remote"))]
fn send(name: &str, key: Key, common: &Common) -> anyhow::Result<bool> {
    #[cfg(feature = "object_store")]
    if let Some(remote) = common.remote(Sharing::FetchAndSend)?.filter(|remote| remote.is_writable()) {
        return Ok(remote
            .send_pin(name, &common.cache()?, key)
            .inspect_err(|error| output::warning(error))
            .is_ok());
    }
    Ok(false)
}

pub fn unpin(args: &UnpinArgs, common: &Common) -> anyhow::Result<()> {
    common.cache()?.unpin(&args.name)?;
    common.print(json!({ "name": args.name }), format_args!("{} is no longer pinned", args.name))
}
