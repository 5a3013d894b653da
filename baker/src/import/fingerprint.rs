//! What a source's key is made of, and whether it still holds.

use std::path::{Path, PathBuf};

use raykiln_cache_format::{Key, stamp};
use raykiln_loader::Selector;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::confinement::Confinement;
use super::{ImportOptions, Origin};
use crate::step::{Input, InputKind, Keyed, Recipe, hex};

/// Raise this with any change that makes the same file import differently, warnings included.
pub const REVISION: u32 = 6;

/// The ingredients of a scene file's key.
#[derive(Clone, Serialize, Deserialize, PartialEq)]
pub struct Fingerprint {
    /// The scene's own, then those that it names.
    pub files: Vec<FilePrint>,
    /// The options that the key covers, by their flags.
    pub options: Vec<(String, String)>,
}

#[derive(Clone, Serialize, Deserialize, PartialEq)]
pub struct FilePrint {
    /// From the scene file's folder. `None` for that file itself.
    pub name: Option<String>,
    /// Of the bytes that are used.
    #[serde(with = "hex")]
    pub hash: Key,
    /// `None` where the file had just changed, or its name may come to mean another.
    pub stamp: Option<String>,
}

impl Fingerprint {
    /// The key of the scene file at `path`, which it does not cover.
    pub fn key(&self, path: &Path) -> Keyed {
        let mut recipe = Recipe::new("raykiln glTF source")
            .with(REVISION.to_le_bytes(), [Input::revision("importer", REVISION)]);
        for (flag, value) in &self.options {
            recipe = recipe.with(flag, []).with(value, Input::option(flag, Some(value)));
        }
        let own_name = path.file_name().unwrap_or_default().to_string_lossy();
        for file in &self.files {
            let input = Input::new(InputKind::File, file.name.as_deref().unwrap_or(&own_name), file.hash);
            recipe = recipe.with(file.hash.as_bytes(), [input.at(file.path(path))]);
        }
        recipe.finish()
    }

    /// Hashes all that a fingerprint depends on besides its files. Where they may lie is checked each time.
    pub fn conditions(options: &ImportOptions) -> Key {
        let ImportOptions {
            scene,
            origin,
            nodes: _,
            ignored_nodes: _,
            ignored_extensions,
            opaque,
            attributes,
            root: _,
            found_in: _,
        } = options;
        Key::builder("raykiln import conditions")
            .input(REVISION.to_le_bytes())
            .input(json!([scene, origin_words(*origin), ignored_extensions, node_words(options)]).to_string())
            .input([*opaque, *attributes].map(u8::from))
            .finish()
    }

    /// Whether reading the scene file at `path` would give this fingerprint again. Nothing is read.
    pub fn holds(&self, path: &Path, options: &ImportOptions) -> bool {
        let Ok(confinement) = Confinement::new(path, options) else { return false };
        let stamp_now = |file: &FilePrint| {
            let real_path = file.path(path).canonicalize().ok()?;
            confinement.admit(&real_path, &[]).ok()?;
            Some(stamp::current(&real_path)?.to_string())
        };
        self.files.iter().all(|file| file.stamp.is_some() && file.stamp == stamp_now(file))
    }
}

impl FilePrint {
    pub fn new(name: Option<String>, hash: Key, stamp: Option<Key>) -> FilePrint {
        FilePrint { name, hash, stamp: stamp.map(|stamp| stamp.to_string()) }
    }

    /// Where it is, for the scene file at `scene`.
    fn path(&self, scene: &Path) -> PathBuf {
        self.name.as_ref().map_or_else(|| scene.to_owned(), |name| scene.with_file_name("").join(name))
    }
}

/// The options that a key covers, by their flags. It has only the scene that was chosen, and the extensions that make a difference.
pub fn option_words(
    options: &ImportOptions,
    scene: Option<usize>,
    ignored_extensions: &[String],
) -> Vec<(String, String)> {
    let flags = [
        ("--scene", scene.map(|index| index.to_string())),
        ("--origin", origin_words(options.origin)),
        ("--ignore-extension", Some(ignored_extensions.join(" ")).filter(|names| !names.is_empty())),
        ("--opaque", options.opaque.then(|| "on".into())),
        ("--attributes", options.attributes.then(|| "on".into())),
    ];
    let flags = flags.into_iter().chain(node_words(options));
    flags.filter_map(|(flag, value)| Some((flag.to_owned(), value?))).collect()
}

/// As `--origin` takes it. Distinct origins have distinct words.
fn origin_words(origin: Origin) -> Option<String> {
    match origin {
        Origin::Source => None,
        Origin::Center => Some("center".into()),
        Origin::At([x, y, z]) => Some(format!("{x},{y},{z}")),
    }
}

/// The flags that select nodes, each with its values, if any. Distinct selectors have distinct words.
fn node_words(options: &ImportOptions) -> [(&'static str, Option<String>); 2] {
    let word = |selector: &Selector| match selector {
        Selector::Index(index) => format!("#{index}"),
        Selector::Pattern(pattern) => Value::from(&**pattern).to_string(),
    };
    let words = |all: &[Selector]| (!all.is_empty()).then(|| Vec::from_iter(all.iter().map(word)).join(" "));
    [("--node", words(&options.nodes)), ("--ignore-node", words(&options.ignored_nodes))]
}
