//! One step of a bake, and the named inputs that its key is made of.

use std::fmt::{self, Display};
use std::path::PathBuf;

use raykiln_cache_format::{Key, KeyBuilder};
use serde::{Deserialize, Serialize};

/// The making of one part. Its inputs explain a miss, and their files go into a depfile.
#[derive(Clone, Serialize, Deserialize, PartialEq)]
pub struct Step {
    pub name: StepName,
    #[serde(with = "hex")]
    pub key: Key,
    pub inputs: Vec<Input>,
}

impl Step {
    /// For a part whose key is not the baker's to make. Any other has a [`Recipe`].
    pub fn new(name: StepName, key: Key, inputs: Vec<Input>) -> Step {
        Step { name, key, inputs }
    }
}

/// What a step is known by from one bake to the next: its part's kind, then words that tell it from others of that
/// kind.
#[derive(Clone, Serialize, Deserialize, PartialEq)]
pub struct StepName(String);

impl StepName {
    pub fn new(kind: &str) -> StepName {
        StepName(kind.into())
    }

    pub fn and(self, qualifier: impl Display) -> StepName {
        StepName(format!("{self} {qualifier}"))
    }

    pub fn kind(&self) -> &str {
        self.0.split_once(' ').map_or(&self.0, |(kind, _)| kind)
    }
}

impl Display for StepName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A key, and the inputs that explain it.
pub type Keyed = (Key, Vec<Input>);

/// A key in the making. Nothing goes into it without what is to be said when that changes.
#[must_use]
pub struct Recipe {
    key: KeyBuilder,
    inputs: Vec<Input>,
}

impl Recipe {
    pub fn new(purpose: &str) -> Recipe {
        Recipe { key: Key::builder(purpose), inputs: Vec::new() }
    }

    /// Adds `bytes` to the key, and the inputs that they follow from to its explanation.
    pub fn with(mut self, bytes: impl AsRef<[u8]>, inputs: impl IntoIterator<Item = Input>) -> Recipe {
        self.inputs.extend(inputs);
        Recipe { key: self.key.input(bytes), ..self }
    }

    pub fn finish(self) -> Keyed {
        (self.key.finish(), self.inputs)
    }

    pub fn step(self, name: StepName) -> Step {
        Step::new(name, self.key.finish(), self.inputs)
    }
}

/// The sorts of thing that a bake depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum InputKind {
    /// A file that was named, or a buffer that it names.
    File,
    /// A file that a program includes.
    Header,
    /// An option, by its flag.
    Option,
    /// A compiler, or a stage of raykiln itself.
    Compiler,
    /// The GPU or its driver.
    Driver,
}

impl Display for InputKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            InputKind::File => "file",
            InputKind::Header => "header",
            InputKind::Option => "option",
            InputKind::Compiler => "compiler",
            InputKind::Driver => "driver",
        })
    }
}

/// Something that a part depends on. An option that is left at its default needs none.
#[derive(Clone, Serialize, Deserialize)]
pub struct Input {
    pub kind: InputKind,
    /// The same from one bake to the next, whatever the working folder.
    pub name: String,
    /// For a file or a header, its hash.
    pub value: String,
    /// Where it was read, for a depfile.
    #[serde(skip)]
    pub path: Option<PathBuf>,
}

impl Input {
    pub fn new(kind: InputKind, name: impl Display, value: impl Display) -> Input {
        Input { kind, name: name.to_string(), value: value.to_string(), path: None }
    }

    pub fn option(flag: &str, value: Option<impl Display>) -> Option<Input> {
        Some(Input::new(InputKind::Option, flag, value?))
    }

    pub fn switch(flag: &str, is_on: bool) -> Option<Input> {
        Input::option(flag, is_on.then_some("on"))
    }

    /// Of a stage of raykiln itself.
    pub fn revision(stage: &str, revision: u32) -> Input {
        Input::new(InputKind::Compiler, format!("raykiln's {stage}"), format!("revision {revision}"))
    }

    pub fn at(self, path: PathBuf) -> Input {
        Input { path: Some(path), ..self }
    }
}

impl PartialEq for Input {
    fn eq(&self, other: &Input) -> bool {
        (self.kind, &self.name, &self.value) == (other.kind, &other.name, &other.value)
    }
}

/// Writes a key as it prints.
pub mod hex {
    use raykiln_cache_format::Key;
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(key: &Key, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(key)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Key, D::Error> {
        Key::parse(&String::deserialize(deserializer)?).ok_or_else(|| D::Error::custom("not a key"))
    }
}
