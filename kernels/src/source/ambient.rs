//! The rays that find how much of the sky a picture's surfaces see. The twin of `cuda/ambient.cuh`.

use bytemuck::{Pod, Zeroable};

use crate::vec3::{Vec3, add, dot, normalized, scale, two_to};
use crate::{Ray64, Surface};

/// The [ambient rays](SeenSurface::ambient_ray) of a run of pixels.
pub struct Ambience<'a> {
    /// One for each pixel.
    pub seen: &'a [SeenSurface],
    /// Where the run begins, row by row.
    pub first_pixel: u32,
    /// How many rays each gets. Fewer than 2^31.
    pub samples: u32,
    /// Their length.
    pub range: f32,
    /// Whether their origins keep more than `f32`.
    pub is_f64: bool,
}

/// What a pixel's ray has hit.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct SeenSurface {
    /// Where rays leave it, in the scene. NaNs where it has hit nothing.
    origin: [f64; 3],
    /// Of the side that is seen.
    normal: Vec3,
    unused: u32,
}

/// Steps of the R2 sequence (Roberts 2018), as fractions of 2^32.
const R2_STEPS: [u32; 2] = [0xc13f_a9a9, 0x91e1_0da5];

impl SeenSurface {
    /// The side of a surface that a ray in this direction meets.
    pub fn new(surface: Surface<f64>, direction: Vec3) -> SeenSurface {
        let normal =
            if dot(surface.normal, direction) > 0.0 { scale(surface.normal, -1.0) } else { surface.normal };
        SeenSurface { origin: surface.spawn(normal.map(f64::from)), normal, unused: 0 }
    }

    /// One of the cosine-weighted rays, `range` long, that leave it for a pixel. Where that sees nothing, it is invalid.
    pub fn ambient_ray(&self, pixel: u32, sample: u32, range: f32) -> Ray64 {
        // Each pixel starts the sequence somewhere else, which turns banding into fine noise.
        let fraction = |axis: usize| {
            let start = scramble(pixel.wrapping_mul(2) + axis as u32);
            (start.wrapping_add(R2_STEPS[axis].wrapping_mul(sample)) >> 8) as f32 * two_to(-24)
        };
        let (height, angle) = (1.0 - 2.0 * fraction(0), std::f32::consts::TAU * fraction(1));
        let radius = (1.0 - height * height).sqrt();
        let on_sphere = [radius * angle.cos(), height, radius * angle.sin()];
        Ray64::new(self.origin, normalized(add(self.normal, on_sphere)).map(f64::from))
            .within(0.0, range.into())
    }
}

/// MurmurHash3's finaliser.
fn scramble(x: u32) -> u32 {
    let x = (x ^ x >> 16).wrapping_mul(0x85eb_ca6b);
    let x = (x ^ x >> 13).wrapping_mul(0xc2b2_ae35);
    x ^ x >> 16
}
