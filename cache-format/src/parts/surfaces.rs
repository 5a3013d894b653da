//! The parts that a scene has besides its geometry: its [alpha](super::alpha) and its [attributes](super::attributes).

use super::{alpha, attributes};
use crate::{Error, Key, Part};

/// What a scene part says of them.
#[derive(Clone, Copy)]
pub struct Links {
    /// `None` where all is opaque.
    pub alpha: Option<alpha::Link>,
    /// `None` unless they were asked for.
    pub attributes: Option<attributes::Link>,
}

impl Links {
    /// Reads them.
    pub fn of(scene: &Part) -> Result<Links, Error> {
        Ok(Links {
            alpha: scene.records_if_any(&alpha::LINK)?.first().copied(),
            attributes: scene.records(&attributes::LINK)?.first().copied(),
        })
    }

    /// Those of the parts, in the order of an entry.
    pub fn keys(&self) -> impl Iterator<Item = Key> + use<> {
        self.alpha.map(|link| link.key).into_iter().chain(self.attributes.map(|link| link.key))
    }
}

/// The part that a scene links to, which is among `others`.
pub fn linked<'a>(scene: &Part, key: Key, others: &'a [Part]) -> Result<&'a Part, Error> {
    let part = others.iter().find(|part| part.key == key);
    part.ok_or_else(|| scene.malformed(format!("its entry lacks the part {key:.12}")))
}
