//! A material's colour, and what it lets through.

use bytemuck::cast_slice;
use raykiln_cache_format::Key;
use raykiln_cache_format::parts::texture::Texture;
pub use raykiln_cache_format::parts::texture::Wrap;

use super::Image;

/// The default is white and opaque.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Look {
    /// Linear red, green, blue and alpha. They multiply those of the map and of the vertices.
    pub color: [f32; 4],
    /// At [`Shading::texcoords`](super::Shading::texcoords).
    pub color_map: Option<Map>,
    /// It cuts and blends in place of that map's alpha: by its own, or where it is opaque all over, by its red.
    pub alpha_map: Option<Map>,
    /// What the colour's alpha means.
    pub alpha: AlphaMode,
    /// The part of the light that passes where it is solid, from 0 to 1. It multiplies the red of its map.
    pub transmission: f32,
    /// At [`Shading::transmission_texcoords`](super::Shading::transmission_texcoords).
    pub transmission_map: Option<Map>,
}

/// As glTF's `alphaMode`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum AlphaMode {
    /// Nothing.
    #[default]
    Opaque,
    /// A hole where it is below this, and solid elsewhere.
    Mask(f32),
    /// A hole where it is below 1/32, and elsewhere a surface that stops that part of the light.
    Blend,
}

/// An image on a surface.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Map {
    /// Its top left is at (0, 0), and its bottom right at (1, 1).
    pub image: Image,
    /// What lies beyond it, across and down.
    pub wraps: [Wrap; 2],
    /// Whether the nearest texel is taken, and not a blend of four.
    pub is_nearest: bool,
    /// Rows, from a surface's coordinates to the image's.
    pub transform: [[f32; 3]; 2],
}

impl Map {
    pub(crate) const IDENTITY: [[f32; 3]; 2] = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];

    /// It repeats, is blended and is not transformed.
    pub fn new(image: Image) -> Map {
        Map { image, wraps: [Wrap::REPEAT; 2], is_nearest: false, transform: Map::IDENTITY }
    }

    /// For coordinates that begin at the bottom left, and are scaled and then moved.
    pub(crate) fn upright(image: Image, scale: [f32; 2], offset: [f32; 2]) -> Map {
        Map { transform: [[scale[0], 0.0, offset[0]], [0.0, -scale[1], 1.0 - offset[1]]], ..Map::new(image) }
    }

    /// As a part has it, where its texels begin at that word.
    pub(crate) fn texture(&self, first_word: u32, bits: u8) -> Texture {
        Texture {
            first_word,
            size: self.image.size(),
            wraps: self.wraps,
            is_nearest: self.is_nearest.into(),
            bits,
        }
    }

    fn bytes(&self) -> Vec<u8> {
        let Map { image, wraps, is_nearest, transform } = self;
        [image.key().as_bytes(), cast_slice(wraps), &[u8::from(*is_nearest)], cast_slice(transform)].concat()
    }
}

impl Look {
    /// The default.
    pub const PLAIN: Look = Look {
        color: [1.0; 4],
        color_map: None,
        alpha_map: None,
        alpha: AlphaMode::Opaque,
        transmission: 0.0,
        transmission_map: None,
    };

    /// A lower alpha is a hole. `None` where alpha means nothing.
    pub(crate) fn cutoff(&self) -> Option<f32> {
        match self.alpha {
            AlphaMode::Opaque => None,
            AlphaMode::Mask(cutoff) => (cutoff > 0.0).then_some(cutoff),
            AlphaMode::Blend => Some(1.0 / 32.0),
        }
    }

    /// Whether it is, whatever its maps and its vertices hold.
    pub(crate) fn is_opaque(&self) -> bool {
        self.cutoff().is_none() && self.transmission <= 0.0
    }

    pub(crate) fn is_finite(&self) -> bool {
        let maps = self
            .color_map
            .iter()
            .chain(&self.alpha_map)
            .chain(&self.transmission_map)
            .flat_map(|map| map.transform);
        maps.flatten().chain(self.color).chain(self.cutoff()).chain([self.transmission]).all(f32::is_finite)
    }

    /// A hash of all that decides how opaque it is.
    pub(crate) fn alpha_key(&self) -> Key {
        let mut key = Key::builder("raykiln alpha of a look");
        if let Some(cutoff) = self.cutoff() {
            let numbers = [cutoff, self.color[3], (self.alpha == AlphaMode::Blend).into()];
            let own = self.alpha_map.as_ref().map(|map| [map.bytes(), vec![1]].concat());
            let map = own.or_else(|| self.color_map.as_ref().map(Map::bytes));
            key = key.input(cast_slice(&numbers)).input(map.unwrap_or_default());
        }
        let map = self.transmission_map.as_ref().map_or(Vec::new(), Map::bytes);
        key.input(self.transmission.to_le_bytes()).input(map).finish()
    }

    /// The same for its colour.
    pub(crate) fn color_key(&self) -> Key {
        let map = self.color_map.as_ref().map_or(Vec::new(), Map::bytes);
        Key::builder("raykiln colour of a look").input(cast_slice(&self.color)).input(map).finish()
    }
}

impl Default for Look {
    fn default() -> Look {
        Look::PLAIN
    }
}
