//! Cameras and what they see, for `raykiln render` and for benchmarks. It may change in any release.

pub mod framing;
pub mod lens;
pub mod look;

/// One channel of a colour, as pictures and point clouds store it.
pub fn to_srgb(linear: f32) -> f32 {
    if linear <= 0.003_130_8 { 12.92 * linear } else { 1.055 * linear.min(1.0).powf(1.0 / 2.4) - 0.055 }
}
