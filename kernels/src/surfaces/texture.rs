//! Sampling an image as a viewer magnifies it.

use raykiln_cache_format::parts::texture::{Texture, Wrap};

use crate::vec3::two_to;

/// The two texels along one axis that a point lies between.
#[derive(Clone, Copy, Default)]
pub struct Taps {
    texels: [u32; 2],
    share: f32,
}

#[inline(always)]
pub fn taps(texture: &Texture, axis: usize, coordinate: f32) -> Taps {
    let (side, wrap, is_nearest) = (texture.size[axis] as i32, texture.wraps[axis], texture.is_nearest != 0);
    let place = coordinate.mul_add(side as f32, if is_nearest { 0.0 } else { -0.5 });
    // Unlike `clamp`, this leaves no NaN.
    let place = place.max(-two_to(30)).min(two_to(30));
    let (mut first, share) = (place.floor() as i32, if is_nearest { 0.0 } else { place - place.floor() });
    let mut second = first + 1;
    if first >= 0 && second < side {
        return Taps { texels: [first as u32, second as u32], share };
    }
    let period = if wrap == Wrap::MIRROR { 2 * side } else { side };
    if wrap != Wrap::CLAMP {
        first = first.rem_euclid(period);
        second = (first + 1) % period;
    }
    let within = |texel: i32| match texel {
        _ if texel < side || wrap == Wrap::CLAMP => texel.clamp(0, side - 1) as u32,
        _ => (period - 1 - texel) as u32,
    };
    Taps { texels: [within(first), within(second)], share }
}

/// Blends what `value` makes of each texel's bits.
#[inline(always)]
pub fn sample(
    texture: &Texture,
    words: &[u32],
    [across, down]: [Taps; 2],
    value: impl Fn(u32) -> f32,
) -> f32 {
    let texel = |x: u32, y: u32| {
        let bit = (y * texture.size[0] + x) as usize * usize::from(texture.bits);
        value(words[texture.first_word as usize + bit / 32] >> (bit % 32))
    };
    let ([left, right], [upper, lower]) = (across.texels, down.texels);
    let upper = between(texel(left, upper), texel(right, upper), across.share);
    between(upper, between(texel(left, lower), texel(right, lower), across.share), down.share)
}

#[inline(always)]
fn between(a: f32, b: f32, share: f32) -> f32 {
    share.mul_add(b - a, a)
}
