//! The source's materials, as far as filters need them.

use std::collections::BTreeSet;

use raykiln_cache_format::parts::scene::{self, Material};

use super::catalog::{Catalog, present};
use super::selector::{Choices, Selector};
use crate::Error;

/// One material of the source.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MaterialInfo<'a> {
    /// Its index in the source.
    pub index: u32,
    /// Its name, or empty.
    pub name: &'a str,
    /// glTF's `doubleSided`. A triangle with no material is single-sided.
    pub double_sided: bool,
}

impl Catalog {
    /// Every material of the source, used or not, by index. A scene from arrays has none.
    pub fn materials(&self) -> Result<Vec<MaterialInfo<'_>>, Error> {
        let materials = self.0.part.records(&scene::MATERIALS)?;
        if self.used_materials().any(|index| index as usize >= materials.len()) {
            return Err(match materials.is_empty() {
                true => Error::OldBundle("its materials' names and `doubleSided`"),
                false => self.0.part.malformed("its primitives do not fit its materials").into(),
            });
        }
        let info = |(index, material): (u32, &Material)| MaterialInfo {
            index,
            name: self.0.text(material.name),
            double_sided: material.flags & Material::DOUBLE_SIDED != 0,
        };
        Ok((0..).zip(materials.iter()).map(info).collect())
    }

    /// The indices of the selected materials, sorted, each once.
    pub(crate) fn materials_of(&self, materials: &[Selector]) -> Result<Vec<u32>, Error> {
        if materials.is_empty() { Ok(Vec::new()) } else { self.choices_for(materials)?.select(materials) }
    }

    /// Whether each selector picks any material.
    pub(crate) fn has_materials(&self, materials: &[Selector]) -> Result<Vec<bool>, Error> {
        Ok(if materials.is_empty() { Vec::new() } else { self.choices_for(materials)?.matches(materials) })
    }

    fn choices_for(&self, materials: &[Selector]) -> Result<Choices<'_>, Error> {
        Ok(match self.materials() {
            Err(Error::OldBundle(_)) if materials.iter().all(|it| matches!(it, Selector::Index(_))) => {
                Choices::new(
                    "material",
                    BTreeSet::from_iter(self.used_materials()).into_iter().map(|index| (index, "")),
                )
            }
            all => Choices::new("material", all?.iter().map(|material| (material.index, material.name))),
        })
    }

    /// `doubleSided` by material index. Each primitive's material, where it has one, is in range.
    pub(crate) fn double_sided(&self) -> Result<Vec<bool>, Error> {
        Ok(self.materials()?.iter().map(|material| material.double_sided).collect())
    }

    fn used_materials(&self) -> impl Iterator<Item = u32> {
        self.0.primitives.iter().filter_map(|primitive| present(primitive.material))
    }
}
