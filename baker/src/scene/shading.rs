//! What a mesh's vertices have besides their positions.

use bytemuck::cast_slice;
use raykiln_cache_format::Key;

/// Each list has an element for each vertex, or is empty.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Shading {
    /// Zero stands for none.
    pub normals: Vec<[f32; 3]>,
    /// With none, they are zeros.
    pub texcoords: Vec<[f32; 2]>,
    /// With none, they are the `texcoords`.
    pub transmission_texcoords: Vec<[f32; 2]>,
    /// Linear, from 0 to 1. With none, they are ones.
    pub colors: Vec<[f32; 4]>,
}

impl Shading {
    pub(crate) fn lengths(&self) -> [usize; 4] {
        [self.normals.len(), self.texcoords.len(), self.transmission_texcoords.len(), self.colors.len()]
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.lengths() == [0; 4]
    }

    /// Makes that of `own` vertices into that of so many `more` as well.
    pub(crate) fn append(&mut self, own: usize, (more, count): (Shading, usize)) {
        fn join<T: Clone>(all: &mut Vec<T>, more: Vec<T>, lengths: [usize; 2], filler: T) {
            if !(all.is_empty() && more.is_empty()) {
                all.resize(lengths[0], filler.clone());
                all.extend(more);
                all.resize(lengths[1], filler);
            }
        }
        let lengths = [own, own + count];
        join(&mut self.normals, more.normals, lengths, [0.0; 3]);
        join(&mut self.texcoords, more.texcoords, lengths, [0.0; 2]);
        join(&mut self.transmission_texcoords, more.transmission_texcoords, lengths, [0.0; 2]);
        join(&mut self.colors, more.colors, lengths, [1.0; 4]);
    }

    /// A hash of what the corners of these triangles have. It is zeros where that is nothing.
    pub(crate) fn key(&self, triangles: &[[u32; 3]]) -> Key {
        if self.is_empty() {
            return bytemuck::Zeroable::zeroed();
        }
        Key::builder("raykiln shading")
            .input(cast_slice(triangles))
            .input(cast_slice(&self.normals))
            .input(cast_slice(&self.texcoords))
            .input(cast_slice(&self.transmission_texcoords))
            .input(cast_slice(&self.colors))
            .finish()
    }
}

/// What a value of sRGB, from 0 to 1, stands for.
pub fn linear(value: f64) -> f32 {
    (if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }) as f32
}
