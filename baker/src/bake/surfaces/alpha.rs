//! Makes the alpha part. A triangle that is the same all over gets one number, and only the others need their image.

use std::collections::BTreeMap;

use raykiln_cache_format::parts::alpha::{self, Corners, HOLE, Layer, MIXED, Opacity};
use raykiln_cache_format::parts::scene::Run;
use raykiln_cache_format::parts::texture::Texture;
use raykiln_cache_format::{Key, Part, Section};
use rayon::prelude::*;

use super::channel::{ALPHA, ALPHA_OR_RED, Channel, RED};
use super::patch::{Patch, check_lengths, each_once, in_steps};
use crate::Error;
use crate::scene::{AlphaMode, Map};

/// What a layer's value is the product of.
struct Factors<'a> {
    factor: f32,
    /// With which of its channels.
    map: Option<(&'a Map, usize)>,
    texcoords: &'a [[f32; 2]],
    colors: &'a [[f32; 4]],
    /// Below it, all values are alike.
    cutoff: f32,
    /// Whether all the others are too.
    is_mask: bool,
}

enum Class {
    Uniform(f32),
    /// With the least and the most that it may have.
    Mixed(Corners, [f32; 2]),
}

#[derive(Default)]
struct Arrays {
    values: Vec<u32>,
    corners: Vec<Corners>,
    texels: Vec<u32>,
    /// By image and channel, the first word and the bits of a texel.
    stored: BTreeMap<(Key, usize), (u32, u8)>,
}

/// `None` where every point turns out to be opaque.
pub fn part(key: Key, patches: &[Patch]) -> Result<Option<Part>, Error> {
    let factors = Vec::from_iter(patches.iter().map(factors_of));
    let maps = factors.iter().flatten().filter_map(|layer| layer.map);
    let channels = each_once(
        maps.map(|(map, index)| ((map.image.key(), index), (&map.image, index))),
        |&(image, index)| Channel::new(image, index),
    )?;
    let (mut arrays, mut opacities) = (Arrays::default(), Vec::new());
    for (patch, factors) in patches.iter().zip(&factors) {
        let [(alpha, [low, high]), (transmission, [least_passed, most_passed])] =
            factors.each_ref().map(|own| {
                let channel = own.map.map(|(map, index)| &channels[&(map.image.key(), index)]);
                arrays.layer(own, channel, patch.triangles)
            });
        let Factors { cutoff, is_mask, .. } = factors[0];
        let opacity = |alpha: f32, passed: f32| match alpha {
            _ if alpha < cutoff => HOLE,
            _ if is_mask => 1.0 - passed,
            _ => alpha * (1.0 - passed),
        };
        let range = [opacity(low, most_passed), opacity(high, least_passed)];
        opacities.push(Opacity { alpha, transmission, cutoff, is_blended: (!is_mask).into(), range });
    }
    let Arrays { values, corners, texels, .. } = arrays;
    check_lengths(&[values.len(), texels.len()], "triangles or words of images with alpha")?;
    Ok(opacities.iter().any(|own| own.range[0] < 1.0).then(|| {
        let sections = vec![
            Section::new(&alpha::OPACITIES, opacities),
            Section::new(&alpha::VALUES, values),
            Section::new(&alpha::CORNERS, corners),
            Section::new(&alpha::TEXELS, texels),
        ];
        Part::new(alpha::KIND, key, sections)
    }))
}

/// Those of its alpha, and of its transmission.
fn factors_of<'a>(&Patch { mesh, look, .. }: &Patch<'a>) -> [Factors<'a>; 2] {
    let (shading, fraction) = (&mesh.shading, |factor: f32| factor.clamp(0.0, 1.0).abs());
    let constant =
        |factor| Factors { factor, map: None, texcoords: &[], colors: &[], cutoff: 0.0, is_mask: false };
    let alpha = look.cutoff().map_or(constant(1.0), |cutoff| Factors {
        factor: fraction(look.color[ALPHA]),
        map: look
            .alpha_map
            .as_ref()
            .map(|map| (map, ALPHA_OR_RED))
            .or(look.color_map.as_ref().map(|map| (map, ALPHA))),
        texcoords: &shading.texcoords,
        colors: &shading.colors,
        cutoff,
        is_mask: look.alpha != AlphaMode::Blend,
    });
    let own_texcoords = Some(&shading.transmission_texcoords).filter(|own| !own.is_empty());
    let transmission = Factors {
        map: look.transmission_map.as_ref().filter(|_| look.transmission > 0.0).map(|map| (map, RED)),
        texcoords: own_texcoords.unwrap_or(&shading.texcoords),
        ..constant(fraction(look.transmission))
    };
    [alpha, transmission]
}

impl Factors<'_> {
    fn class(&self, channel: Option<&Channel>, triangle: [u32; 3]) -> Class {
        let [a, b, c] =
            triangle.map(|at| self.colors.get(at as usize).map_or(u16::MAX, |it| in_steps(it[ALPHA])));
        let (mut texcoords, mut texels) = ([[0.0; 2]; 3], [255; 2]);
        if let Some(((map, _), channel)) = self.map.zip(channel) {
            texcoords = triangle.map(|at| {
                let [u, v] = self.texcoords.get(at as usize).copied().unwrap_or_default().map(f64::from);
                let moved =
                    map.transform.map(|row| row.map(f64::from)).map(|[x, y, z]| (x * u + y * v + z) as f32);
                moved.map(|coordinate| if coordinate.is_finite() { coordinate } else { 0.0 })
            });
            texels = channel.under(map, texcoords);
        }
        let value =
            |steps: u16, texel: u8| self.factor * (f32::from(steps) / 65535.0) * (f32::from(texel) / 255.0);
        match [value(a.min(b).min(c), texels[0]), value(a.max(b).max(c), texels[1])] {
            [_, most] if most < self.cutoff => Class::Uniform(0.0),
            [least, _] if self.is_mask && least >= self.cutoff => Class::Uniform(1.0),
            [least, most] if least == most => Class::Uniform(least),
            range => Class::Mixed(Corners { texcoords, factors: [a, b, c, 0] }, range),
        }
    }
}

impl Arrays {
    /// Also gives the least and the most that it may have.
    fn layer(
        &mut self,
        own: &Factors,
        channel: Option<&Channel>,
        triangles: &[[u32; 3]],
    ) -> (Layer, [f32; 2]) {
        let uniform = |factor| (Layer { factor, ..Layer::default() }, [factor; 2]);
        if own.map.is_none() && own.colors.is_empty() {
            return uniform(own.factor);
        }
        let classes: Vec<_> = triangles
            .par_iter()
            .with_min_len(1 << 10)
            .map(|&triangle| own.class(channel, triangle))
            .collect();
        let range @ [least, most] = classes.iter().fold([1.0f32, 0.0], |[least, most], class| match *class {
            Class::Uniform(value) => [least.min(value), most.max(value)],
            Class::Mixed(_, [low, high]) => [least.min(low), most.max(high)],
        });
        if least >= most {
            return uniform(least);
        }
        let first_corners = self.corners.len();
        let word = |class| match class {
            Class::Uniform(value) => value.to_bits(),
            Class::Mixed(corners, _) => MIXED | Run::append(&mut self.corners, [corners]).first,
        };
        let triangles = Run::append(&mut self.values, classes.into_iter().map(word));
        let sampled = own.map.zip(channel).filter(|_| self.corners.len() > first_corners);
        let texture = sampled.map_or_else(Texture::default, |((map, index), channel)| {
            let &mut (first_word, bits) = self.stored.entry((map.image.key(), index)).or_insert_with(|| {
                let (bits, words) = channel.packed();
                (Run::append(&mut self.texels, words).first, bits)
            });
            map.texture(first_word, bits)
        });
        (Layer { triangles, factor: own.factor, texture }, range)
    }
}
