//! A primitive's vertex attributes, from its accessors or its Draco data, and morphed.

use glam::DVec4;
use gltf::json::mesh::Semantic;

use super::accessor::Elements;
use super::attributes::Attributes;
use super::document::Primitive;
use super::draco;
use super::pose::Influences;
use super::reader::Reader;
use crate::import::fault::{At, Result, refuse};

pub struct Vertices<'a> {
    pub reader: &'a Reader<'a>,
    pub primitive: &'a Primitive,
    pub draco: Option<&'a draco::Decoded>,
    /// Each target with its weight.
    pub morphs: &'a [(&'a Attributes, f64)],
}

pub struct Morphed<'a> {
    base: Elements<'a>,
    displacements: Vec<(Elements<'a>, f64)>,
}

impl Morphed<'_> {
    /// A fourth component that is not stored is 1.
    #[inline]
    pub fn get(&self, vertex: usize) -> DVec4 {
        let moves = self.displacements.iter().map(|(all, weight)| all.padded(vertex, 0.0) * weight);
        self.base.padded(vertex, 1.0) + moves.sum::<DVec4>()
    }
}

impl<'a> Vertices<'a> {
    /// From the Draco data where that has it, else from its accessor.
    pub fn attribute(&self, semantic: &Semantic) -> Result<Elements<'a>> {
        let Vertices { reader, primitive, draco, .. } = *self;
        let read = || {
            let Some(accessor) = primitive.attributes.get(semantic) else {
                refuse!(Invalid, "the primitive lacks this attribute");
            };
            let shape = reader.shape_of(semantic, accessor);
            match (draco, primitive.draco().and_then(|extension| extension.attributes.get(semantic))) {
                (Some(draco), Some(id)) => draco.attribute(id, reader.format(accessor, shape)?),
                (Some(_), None) if !reader.document.accessors.item("accessors", accessor)?.has_data() => {
                    refuse!(Invalid, "accessors[{accessor}] has no data, and is not among Draco's attributes")
                }
                _ => reader.accessor(accessor, shape),
            }
        };
        read().map_err(|fault| fault.at(semantic.to_string()))
    }

    /// `base` is that attribute, and there are `count` positions.
    pub fn morphed(&self, semantic: &Semantic, base: Elements<'a>, count: usize) -> Result<Morphed<'a>> {
        let mut displacements = Vec::new();
        for &(target, weight) in self.morphs {
            let Some(accessor) = target.get(semantic) else { continue };
            let own =
                self.reader.accessor(accessor, self.reader.shape_of(semantic, accessor)).at("targets")?;
            displacements.push((counted(own, "a morph target", count)?, weight));
        }
        Ok(Morphed { base: counted(base, &semantic.to_string(), count)?, displacements })
    }

    pub fn influences(&self, sets: usize, count: usize) -> Result<Vec<Influences<'a>>> {
        let read = |semantic: Semantic| counted(self.attribute(&semantic)?, &semantic.to_string(), count);
        let set =
            |n| Ok(Influences { joints: read(Semantic::Joints(n))?, weights: read(Semantic::Weights(n))? });
        (0..sets as u32).map(set).collect()
    }
}

fn counted<'a>(elements: Elements<'a>, name: &str, count: usize) -> Result<Elements<'a>> {
    match elements.len() {
        own if own == count => Ok(elements),
        own => refuse!(Invalid, "{name} has {own} vertices, and POSITION has {count}"),
    }
}
