//! JSON as glTF's writers spell it.

use std::fmt;
use std::ops::Deref;

use serde::de::{self, DeserializeOwned, IntoDeserializer, Unexpected};
use serde::{Deserialize, Deserializer};

use crate::import::ErrorKind;
use crate::import::fault::{Fault, Result, shortened};

/// Parses a whole file's `text`. An error names the place in it.
pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    // Some exporters pad a GLB's JSON with zeros rather than spaces.
    let text = text.trim_end_matches(['\0', ' ']);
    serde_json::from_str(text).or_else(|error| match error.is_data() {
        true => second_reading(text, &error).map_err(|flaw| flaw.within("")),
        false => Err(broken(text, &error).at("broken JSON")),
    })
}

/// Parses one value of a file.
pub fn value<T: DeserializeOwned>(text: &str) -> Result<T, Box<Flaw>> {
    serde_json::from_str(text).or_else(|error| second_reading(text, &error))
}

/// Keeping track of the place is slow, so only a failure pays for it.
fn second_reading<T: DeserializeOwned>(text: &str, error: &serde_json::Error) -> Result<T, Box<Flaw>> {
    // glTF lets the last of two equal keys win. Derived structs refuse that, and a `Value` allows it.
    let has_duplicate = error.to_string().starts_with("duplicate field");
    let merged = has_duplicate.then(|| text.parse::<serde_json::Value>().ok()).flatten();
    let merged = merged.map(|value| value.to_string());
    let mut deserializer = serde_json::Deserializer::from_str(merged.as_deref().unwrap_or(text));
    serde_path_to_error::deserialize(&mut deserializer).map_err(|error| {
        let (path, cause) = (error.path(), error.inner().to_string());
        // Its line would count from the start of the value.
        let cause = cause.rsplit_once(" at line ").map_or(&*cause, |(cause, _)| cause);
        let path = if path.iter().len() == 0 { String::new() } else { shortened(&path.to_string()) };
        Box::new(Flaw { path, cause: shortened(cause) })
    })
}

/// Python and C print `NaN` or `inf` for a number that JSON cannot hold.
fn broken(text: &str, error: &serde_json::Error) -> Fault {
    let (line, column) = (error.line(), error.column());
    let content = text.split('\n').nth(line.saturating_sub(1)).unwrap_or_default();
    let before = &content[..content.floor_char_boundary(column)];
    let start = before.trim_end_matches(|c: char| c.is_ascii_alphabetic()).len();
    let word = content[start..].split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
    match word.parse::<f64>() {
        Ok(_) => ErrorKind::Invalid.because(format_args!(
            "{word} at line {line} column {column} is no number in JSON; remove what is NaN or infinite, and \
             export the scene again"
        )),
        Err(_) => ErrorKind::Invalid.because(error),
    }
}

/// Where a value departs from the schema, and how.
pub struct Flaw {
    /// From the value.
    path: String,
    cause: String,
}

impl Flaw {
    /// `place` is the value's own in the file.
    pub fn within(&self, place: impl fmt::Display) -> Fault {
        let dot = if self.path.is_empty() || self.path.starts_with('[') { "" } else { "." };
        ErrorKind::Invalid
            .because(&self.cause)
            .at(format!("{place}{dot}{}", self.path).trim_start_matches('.'))
    }
}

/// A name. JavaScript and C# cut names in the middle of a character, and write the half that is left.
pub struct Name(Box<str>);

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_bytes(Name(Box::default()))
    }
}

impl de::Visitor<'_> for Name {
    type Value = Name;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Name, E> {
        Ok(Name(String::from_utf8_lossy(bytes).into()))
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// A count, an offset or an index. glTF allows `3.0` and `3e0` for 3.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Whole(pub usize);

impl<'de> Deserialize<'de> for Whole {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        /// The largest integer that glTF allows. Sizes this small can be added, and multiplied by an
        /// element's size, without overflow.
        const MAX: f64 = ((1u64 << 53) - 1) as f64;
        let number = f64::deserialize(deserializer)?;
        if (0.0..=MAX).contains(&number) && number.fract() == 0.0 {
            return Ok(Whole(number as usize));
        }
        Err(de::Error::invalid_value(Unexpected::Other(&format!("{number:?}")), &"a whole number below 2^53"))
    }
}

impl fmt::Display for Whole {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Reads one of the `gltf` crate's numeric codes from any spelling of a [`Whole`].
pub fn code<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<T, D::Error> {
    let Whole(code) = Whole::deserialize(deserializer)?;
    T::deserialize(u64::from(u32::try_from(code).unwrap_or(u32::MAX)).into_deserializer())
}

/// An array, which some writers spell `null` when it is empty.
#[derive(Debug, Deserialize)]
#[serde(from = "Option<Box<[T]>>")]
pub struct List<T>(pub Box<[T]>);

impl<T> From<Option<Box<[T]>>> for List<T> {
    fn from(items: Option<Box<[T]>>) -> Self {
        List(items.unwrap_or_default())
    }
}

impl<T> Default for List<T> {
    fn default() -> Self {
        None.into()
    }
}

impl<T> Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}
