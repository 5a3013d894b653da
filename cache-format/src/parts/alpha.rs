//! Alpha parts: where a scene's surfaces have holes, and how much they let through.

#![allow(missing_docs, reason = "docs/format.md describes each field")]

use bytemuck::{Pod, Zeroable, cast_slice};

use super::scene::Run;
use super::texture::Texture;
use crate::{Error, Key, Part, Records, SectionFormat};

/// The kind of the part.
pub const KIND: &str = "alpha";

/// Of the scene part that has one.
pub const LINK: SectionFormat<Link> = SectionFormat::required("alpha", 1);

/// One for each of the scene's primitives.
pub const OPACITIES: SectionFormat<Opacity> = SectionFormat::required("opacities", 1);
/// For a triangle, the bits of a layer's value all over it; or with [`MIXED`], the index of its corners.
pub const VALUES: SectionFormat<u32> = SectionFormat::required("values", 1);
pub const CORNERS: SectionFormat<Corners> = SectionFormat::required("corners", 1);
pub const TEXELS: SectionFormat<u32> = SectionFormat::required("texels", 1);

pub const MIXED: u32 = 1 << 31;
/// The opacity of a hole.
pub const HOLE: f32 = -1.0;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Link {
    pub key: Key,
    /// 1 where a ray with no filter passes through anything, else 0.
    pub has_holes: u32,
}

/// A number that varies over a primitive.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Layer {
    /// Of [`VALUES`]. With none, it is `factor` everywhere.
    pub triangles: Run,
    pub factor: f32,
    pub texture: Texture,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Opacity {
    pub alpha: Layer,
    pub transmission: Layer,
    /// A lower alpha is a hole.
    pub cutoff: f32,
    /// 1 where any other alpha counts as it is, and 0 where it counts as one.
    pub is_blended: u32,
    /// No point of the primitive is less or more opaque.
    pub range: [f32; 2],
}

#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Corners {
    pub texcoords: [[f32; 2]; 3],
    /// Three, in 65,535ths.
    pub factors: [u16; 4],
}

/// An alpha part, whose indices have been checked.
pub struct Alpha {
    pub opacities: Records<Opacity>,
    pub values: Records<u32>,
    pub corners: Records<Corners>,
    pub texels: Records<u32>,
}

impl Alpha {
    /// Verifies it, for a scene of so many primitives.
    pub fn open(part: &Part, primitives: usize) -> Result<Alpha, Error> {
        part.require_only(&[OPACITIES.id(), VALUES.id(), CORNERS.id(), TEXELS.id()])?;
        let (opacities, values) = (part.records(&OPACITIES)?, part.records(&VALUES)?);
        let (corners, texels) = (part.records(&CORNERS)?, part.records(&TEXELS)?);
        let fits =
            |layer: Layer| layer.triangles.range().end <= values.len() && layer.texture.fits(texels.len());
        let is_sound = opacities.len() == primitives
            && opacities.iter().all(|own| fits(own.alpha) && fits(own.transmission))
            && values.iter().all(|&value| value < MIXED || ((value ^ MIXED) as usize) < corners.len());
        match is_sound {
            true => Ok(Alpha { opacities, values, corners, texels }),
            false => Err(part.malformed("its alpha points outside itself")),
        }
    }

    /// The bytes of each array, in the order above.
    pub fn arrays(&self) -> [&[u8]; 4] {
        [
            cast_slice(&self.opacities),
            cast_slice(&self.values),
            cast_slice(&self.corners),
            cast_slice(&self.texels),
        ]
    }
}

const _: () = assert!(size_of::<Opacity>() == 72 && size_of::<Corners>() == 32);
