//! `raykiln pin` and `raykiln unpin`

use std::path::PathBuf;

use raykiln_baker::cache;
use raykiln_cache_format::Store;
use raykiln_loader::{Backend, Bundle};
use serde_json::json;

use crate::destinations::has_extension;
use crate::options::{Common, GltfArgs, Sharing, misuse};
use crate::output;
use crate::source::{self, Found, Opened};

#[derive(clap::Args)]
pub struct PinArgs {
    /// Letters, digits and . _ - + @. A name that is in use moves to SOURCE
    #[arg(value_parser = |name: &str| Store::check_pin_name(name).map(|()| name.to_owned()))]
    name: String,
    /// A bundle file, a pinned name, a key or the start of one, or a glTF file
    source: PathBuf,
    #[command(flatten)]
    gltf: GltfArgs,
}

#[derive(clap::Args)]
pub struct UnpinArgs {
    /// A pinned name
    name: String,
}

pub fn pin(args: &PinArgs, common: &Common) -> anyhow::Result<()> {
    if has_extension(args.name.as_ref(), &["glb", "gltf", "rkb"]) {
        return Err(misuse("the name comes first, and then the file: pin NAME SOURCE"));
    }
    let key = match Found::find(&args.source, common, &args.gltf)? {
        Found::Entry(key, _) => key,
        Found::File(path) => {
            common.baker(Sharing::FetchAndSend)?.bake_bundle(&Bundle::open(path)?)?.bundle.key()
        }
        Found::Gltf => {
            let baker = source::baker(common, Backend::Auto, Sharing::FetchAndSend)?;
            let bundle = Opened::bake(&args.source, baker, &args.gltf)?.bundle;
            if cache::entries_with_scene(&common.cache()?, bundle.scene().key())?.len() > 1 {
                output::note(
                    "this is the file's plain bake; to pin one with programs or OptiX options, give its key",
                );
            }
            bundle.key()
        }
    };
    common.cache()?.pin(&args.name, key)?;
    let text = format!("{} is pinned as {}", output::short_key(key), args.name);
    common.print(json!({ "name": args.name, "key": key.to_string() }), text)
}

pub fn unpin(args: &UnpinArgs, common: &Common) -> anyhow::Result<()> {
    common.cache()?.unpin(&args.name)?;
    common.print(json!({ "name": args.name }), format_args!("{} is no longer pinned", args.name))
}
