//! The vertex attributes that say where a vertex is.

use std::collections::BTreeMap;
use std::fmt;

use gltf::json::mesh::Semantic;
use gltf::json::validation::Checked;
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::json::Whole;

/// Accessors, or Draco's attribute ids, for positions, joints and weights. Other attributes are passed over
/// unread, as some exporters mark absent ones with -1.
#[derive(Default)]
pub struct Attributes(BTreeMap<Semantic, Whole>);

impl Attributes {
    pub fn get(&self, semantic: &Semantic) -> Option<Whole> {
        self.0.get(semantic).copied()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Semantic, &Whole)> {
        self.0.iter()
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
                    self.0.insert(kept, map.next_value()?);
                }
                _ => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        Ok(self)
    }
}
