//! What a file says that it needs. It is read first, as the rest may follow another schema.

use serde::Deserialize;
use serde_json::Value;

use super::extensions;
use super::json::List;
use crate::import::fault::{At, Result, quoted, refuse};

pub const GLTF_1: &str =
    "this is glTF 1, and raykiln reads glTF 2.0; convert it, for example with gltf-pipeline";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Header {
    asset: Asset,
    extensions_required: List<String>,
}

/// Versions are strings, but glTF 1 files often have numbers.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Asset {
    version: Option<Value>,
    min_version: Option<Value>,
}

impl Header {
    pub fn check_version(&self) -> Result<()> {
        let Some(version) = &self.asset.version else {
            refuse!(NotGltf, "this JSON has no asset.version, so it is glTF 1 or not glTF at all");
        };
        match major_and_minor(version).at("asset.version")? {
            (0 | 1, _) => refuse!(Unsupported, "{GLTF_1}"),
            (2, _) => {}
            (major, minor) => {
                refuse!(Unsupported, "this is glTF {major}.{minor}, and raykiln reads glTF 2.0")
            }
        }
        if let Some(version) = &self.asset.min_version {
            let (major, minor) = major_and_minor(version).at("asset.minVersion")?;
            if (major, minor) > (2, 0) {
                refuse!(
                    Unsupported,
                    "asset.minVersion: the file needs glTF {major}.{minor}, and raykiln reads 2.0"
                );
            }
        }
        Ok(())
    }

    /// The extensions without which the scene would come out wrong, and that raykiln lacks.
    pub fn unsupported_extensions(&self) -> Vec<&str> {
        let required = self.extensions_required.iter().map(String::as_str);
        let mut names: Vec<_> = required.filter(|name| !extensions::is_known(name)).collect();
        names.sort_unstable();
        names.dedup();
        names
    }
}

fn major_and_minor(version: &Value) -> Result<(u32, u32)> {
    let text = version.as_str().map_or_else(|| version.to_string(), str::to_owned);
    let mut numbers = text.trim().split('.').map(str::parse);
    match (numbers.next(), numbers.next().unwrap_or(Ok(0))) {
        (Some(Ok(major)), Ok(minor)) => Ok((major, minor)),
        _ => refuse!(Invalid, "{} is not a version", quoted(&text)),
    }
}
