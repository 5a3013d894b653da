//! Attributes parts: the normals, texture coordinates and colours of a scene's surfaces.

#![allow(missing_docs, reason = "docs/format.md describes each field")]

use bytemuck::{Pod, Zeroable, cast_slice};

use super::scene::{NONE, Run};
use super::texture::Texture;
use crate::{Error, Key, Part, Records, SectionFormat};

/// The kind of the part.
pub const KIND: &str = "attributes";

/// Of the scene part that has one.
pub const LINK: SectionFormat<Link> = SectionFormat::optional("attributes", 1);

/// One for each of the scene's primitives.
pub const SHADINGS: SectionFormat<Shading> = SectionFormat::required("shadings", 1);
pub const INDICES: SectionFormat<[u32; 3]> = SectionFormat::required("indices", 1);
/// [Packed](NORMAL_BITS) vertices, pairs of `f32` and colours.
pub const VERTICES: SectionFormat<u64> = SectionFormat::required("vertices", 1);
pub const TEXELS: SectionFormat<u32> = SectionFormat::required("texels", 1);
/// What each byte of sRGB stands for.
pub const LINEAR: SectionFormat<f32> = SectionFormat::required("linear", 1);

/// From the lowest bit, a vertex has its normal as a point of an unfolded octahedron (Cigolle et al. 2014)...
pub const NORMAL_BITS: u32 = 14;
/// ...and its texture coordinates, in steps.
pub const TEXCOORD_BITS: u32 = 18;
/// Stands for 0 on that octahedron, and twice as much for 1.
pub const NORMAL_ZERO: u32 = (1 << (NORMAL_BITS - 1)) - 1;
/// Stands for no normal.
pub const NO_NORMAL: u32 = (1 << NORMAL_BITS) - 1;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Link {
    pub key: Key,
    /// 0 where the images of its colours were not read, else 1.
    pub has_colors: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Shading {
    pub triangles: Run,
    pub vertices: Run,
    /// Where its coordinates are as `f32`, if steps would be too coarse; or [`NONE`].
    pub first_wide: u32,
    /// Or [`NONE`].
    pub first_color: u32,
    pub low: [f32; 2],
    pub step: [f32; 2],
    pub factor: [f32; 4],
    pub texture: Texture,
    /// Rows, from its coordinates to the texture's.
    pub transform: [[f32; 3]; 2],
}

/// An attributes part, whose runs have been checked.
pub struct Attributes {
    pub shadings: Records<Shading>,
    pub indices: Records<[u32; 3]>,
    pub vertices: Records<u64>,
    pub texels: Records<u32>,
    pub linear: Records<f32>,
}

impl Attributes {
    /// Verifies it, for a scene of so many primitives.
    pub fn open(part: &Part, primitives: usize) -> Result<Attributes, Error> {
        part.require_only(&[SHADINGS.id(), INDICES.id(), VERTICES.id(), TEXELS.id(), LINEAR.id()])?;
        let (shadings, indices) = (part.records(&SHADINGS)?, part.records(&INDICES)?);
        let (vertices, texels, linear) =
            (part.records(&VERTICES)?, part.records(&TEXELS)?, part.records(&LINEAR)?);
        let fits = |own: &Shading| {
            let has_room = |first: u32| Run { first, ..own.vertices }.range().end <= vertices.len();
            own.triangles.count.min(own.vertices.count) > 0
                && own.triangles.range().end <= indices.len()
                && has_room(own.vertices.first)
                && [own.first_wide, own.first_color].into_iter().all(|first| first == NONE || has_room(first))
                && own.texture.fits(texels.len())
        };
        match shadings.len() == primitives && linear.len() == 256 && shadings.iter().all(fits) {
            true => Ok(Attributes { shadings, indices, vertices, texels, linear }),
            false => Err(part.malformed("its attributes point outside themselves")),
        }
    }

    /// The bytes of each array, in the order above.
    pub fn arrays(&self) -> [&[u8]; 5] {
        let Attributes { shadings, indices, vertices, texels, linear } = self;
        [
            cast_slice(shadings),
            cast_slice(indices),
            cast_slice(vertices),
            cast_slice(texels),
            cast_slice(linear),
        ]
    }
}

const _: () = assert!(size_of::<Shading>() == 96);
