//! JSON whose faults wait until it is used, so that what a scene does not place cannot stop its bake.

use std::ops::Index;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::json::{self, Flaw, List, Whole};
use crate::import::fault::{Result, refuse};

/// A value, or why it could not be read.
pub struct Deferred<T>(Result<T, Box<Flaw>>);

impl<T> Deferred<T> {
    /// `place` is the value's own in the file.
    pub fn get(&self, place: impl std::fmt::Display) -> Result<&T> {
        self.0.as_ref().map_err(|flaw| flaw.within(place))
    }

    /// `None` where it is faulty.
    pub fn sound(&self) -> Option<&T> {
        self.0.as_ref().ok()
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Deferred<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&RawValue>::deserialize(deserializer).map(|raw| Deferred(json::value(raw.get())))
    }
}

/// A value that counts as absent where it is faulty.
#[derive(Default, Deserialize)]
#[serde(from = "Deferred<T>", bound = "T: DeserializeOwned + Default")]
pub struct Lenient<T>(pub T);

impl<T: Default> From<Deferred<T>> for Lenient<T> {
    fn from(value: Deferred<T>) -> Self {
        Lenient(value.0.unwrap_or_default())
    }
}

/// One of the file's top-level arrays.
#[derive(Deserialize)]
#[serde(transparent, bound = "T: DeserializeOwned")]
pub struct Objects<T>(List<Deferred<T>>);

impl<T> Objects<T> {
    /// The object that the file refers to as `name[index]`.
    pub fn item(&self, name: &str, index: Whole) -> Result<&T> {
        let Some(item) = self.0.get(index.0) else {
            refuse!(Invalid, "{name}[{index}] is out of range: the file has {}", self.len());
        };
        item.get(format_args!("{name}[{index}]"))
    }

    /// `None` for one that is out of range or faulty.
    pub fn get(&self, index: Whole) -> Option<&T> {
        self.0.get(index.0)?.sound()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Those that could be read, with their indices.
    pub fn sound(&self) -> impl Iterator<Item = (usize, &T)> {
        (0..self.len()).filter_map(|index| Some((index, self.get(Whole(index))?)))
    }

    pub fn sound_mut(&mut self) -> impl Iterator<Item = &mut T> {
        let Objects(List(items)) = self;
        items.iter_mut().filter_map(|item| item.0.as_mut().ok())
    }
}

/// For an object that [`Objects::item`] has already given.
impl<T> Index<usize> for Objects<T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        self.get(Whole(index)).expect("the object was checked")
    }
}

impl<T> Default for Objects<T> {
    fn default() -> Self {
        Objects(List::default())
    }
}
