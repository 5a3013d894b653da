//! How opaque a point is.

use raykiln_cache_format::parts::alpha::{Alpha, Corners, HOLE, Layer, MIXED};

use super::point::{Point, place_in};
use super::texture::{sample, taps};

/// The part of the light that it stops, from 0 to 1; or [`HOLE`].
#[inline(always)]
pub fn opacity_at(alpha: &Alpha, point: Point) -> f32 {
    let own = &alpha.opacities[point.primitive];
    let opacity = match value_of(alpha, &own.alpha, point) {
        value if value >= own.cutoff && own.is_blended != 0 => value,
        value if value >= own.cutoff => 1.0,
        _ => return HOLE,
    };
    if own.transmission.factor == 0.0 {
        opacity
    } else {
        opacity * (1.0 - value_of(alpha, &own.transmission, point))
    }
}

/// Whether that is the same all over the point's triangle.
pub fn is_uniform(alpha: &Alpha, point: Point) -> bool {
    let own = &alpha.opacities[point.primitive];
    [own.alpha.triangles, own.transmission.triangles]
        .into_iter()
        .all(|run| run.count == 0 || alpha.values[place_in(run, point.triangle)] < MIXED)
}

#[inline(always)]
fn value_of(alpha: &Alpha, Layer { triangles, factor, texture }: &Layer, point: Point) -> f32 {
    if triangles.count == 0 {
        return *factor;
    }
    let word = alpha.values[place_in(*triangles, point.triangle)];
    if word < MIXED {
        return f32::from_bits(word);
    }
    let Corners { texcoords: [a, b, c], factors } = alpha.corners[(word ^ MIXED) as usize];
    let value = factor * (point.among(factors[0].into(), factors[1].into(), factors[2].into()) / 65535.0);
    if !texture.exists() {
        return value;
    }
    let taps =
        [taps(texture, 0, point.among(a[0], b[0], c[0])), taps(texture, 1, point.among(a[1], b[1], c[1]))];
    let most = if texture.bits == 1 { 1 } else { 0xff };
    value * (sample(texture, &alpha.texels, taps, |bits| (bits & most) as f32) / most as f32)
}
