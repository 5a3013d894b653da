//! The vertex attributes of a primitive, a morph target or Draco data.

use std::collections::BTreeMap;
use std::fmt;

use gltf::json::mesh::Semantic;
use gltf::json::validation::Checked;
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::json::Whole;
use super::objects::Lenient;

/// Accessors, or Draco's attribute ids. A faulty one counts as absent unless it says where a vertex is, as some exporters mark
/// absent ones with -1.
#[derive(Default)]
pub struct Attributes(BTreeMap<Semantic, Whole>);

impl Attributes {
    pub fn get(&self, semantic: &Semantic) -> Option<Whole> {
        self.0.get(semantic).copied()
    }

    /// The names of those that say where a vertex is.
    pub fn placing(&self) -> impl Iterator<Item = Semantic> {
        let places = |semantic: &&_| {
            matches!(semantic, Semantic::Positions | Semantic::Joints(_) | Semantic::Weights(_))
        };
        self.0.keys().filter(places).cloned()
    }
}

impl<'de> Deserialize<'de> for Attributes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Attributes::default())
    }
}

impl<'de> Visitor<'de> for Attributes {
    type Value = Attributes;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object of attributes")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Attributes, A::Error> {
        while let Some(name) = map.next_key()? {
            match name {
                Checked::Valid(kept @ (Semantic::Positions | Semantic::Joints(_) | Semantic::Weights(_))) => {
                    self.0.extend(map.next_value::<Option<_>>()?.map(|index| (kept, index)));
                }
                Checked::Valid(kept @ (Semantic::Normals | Semantic::TexCoords(_) | Semantic::Colors(0))) => {
                    self.0.extend(map.next_value::<Lenient<Option<_>>>()?.0.map(|index| (kept, index)));
                }
                _ => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        Ok(self)
    }
}
