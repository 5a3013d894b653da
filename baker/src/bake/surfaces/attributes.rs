//! Makes the attributes part.

use std::collections::BTreeMap;

use glam::{DVec2, DVec3, Vec2, Vec3};
use raykiln_cache_format::parts::attributes::{
    self, NO_NORMAL, NORMAL_BITS, NORMAL_ZERO, Shading, TEXCOORD_BITS,
};
use raykiln_cache_format::parts::scene::{NONE, Run};
use raykiln_cache_format::parts::texture::Texture;
use raykiln_cache_format::{Key, Part, Section};
use rayon::prelude::*;

use super::patch::{Patch, check_lengths, each_once, in_steps};
use crate::Error;
use crate::scene::{Map, linear, renumbered};

/// Texture coordinates are kept as `f32` where a step would be longer than this, in the mesh or in its image.
const COARSEST_STEP: f64 = 1.0 / (1 << 14) as f64;

/// One primitive's share of the arrays.
struct Packed {
    indices: Vec<[u32; 3]>,
    vertices: Vec<u64>,
    wide: Vec<u64>,
    colors: Vec<u64>,
    low: DVec2,
    step: DVec2,
}

pub fn part(key: Key, patches: &[Patch], keeps_normals: bool) -> Result<Part, Error> {
    let images = patches.iter().filter_map(|patch| Some(&patch.look.color_map.as_ref()?.image));
    let mut texels = Vec::new();
    let place = |(key, own): (Key, Vec<[u8; 4]>)| {
        (key, Run::append(&mut texels, own.into_iter().map(u32::from_le_bytes)))
    };
    let runs = BTreeMap::from_iter(
        each_once(images.map(|it| (it.key(), it)), |it| it.decode())?.into_iter().map(place),
    );

    let packed: Vec<Packed> = patches.par_iter().map(|patch| Packed::of(patch, keeps_normals)).collect();
    let (mut shadings, mut indices, mut vertices) = (Vec::new(), Vec::new(), Vec::new());
    for (Patch { look, .. }, own) in patches.iter().zip(packed) {
        let mut first =
            |words: Vec<u64>| if words.is_empty() { NONE } else { Run::append(&mut vertices, words).first };
        let map = look.color_map.as_ref();
        shadings.push(Shading {
            first_wide: first(own.wide),
            first_color: first(own.colors),
            vertices: Run::append(&mut vertices, own.vertices),
            triangles: Run::append(&mut indices, own.indices),
            low: own.low.as_vec2().into(),
            step: own.step.as_vec2().into(),
            factor: look.color,
            texture: map.map_or_else(Texture::default, |map| map.texture(runs[&map.image.key()].first, 32)),
            transform: map.map_or(Map::IDENTITY, |map| map.transform),
        });
    }
    check_lengths(
        &[indices.len(), vertices.len(), texels.len()],
        "triangles, vertices or texels with attributes",
    )?;
    let sections = vec![
        Section::new(&attributes::SHADINGS, shadings),
        Section::new(&attributes::INDICES, indices),
        Section::new(&attributes::VERTICES, vertices),
        Section::new(&attributes::TEXELS, texels),
        Section::new(&attributes::LINEAR, (0..=255).map(|byte| linear(f64::from(byte) / 255.0)).collect()),
    ];
    Ok(Part::new(attributes::KIND, key, sections))
}

impl Packed {
    fn of(&Patch { mesh, triangles, look }: &Patch, keeps_normals: bool) -> Packed {
        let shading = &mesh.shading;
        // A triangle beyond a primitive's stands for its last, so one does for all where they have nothing.
        let (used, indices) =
            if shading.is_empty() { (vec![0], vec![[0; 3]]) } else { renumbered(triangles) };
        let texcoord = |&vertex: &u32| {
            let own = Vec2::from(shading.texcoords.get(vertex as usize).copied().unwrap_or_default());
            Vec2::select(own.is_finite_mask(), own, Vec2::ZERO)
        };
        let (low, high) = used
            .iter()
            .map(texcoord)
            .fold((Vec2::MAX, Vec2::MIN), |(low, high), own| (low.min(own), high.max(own)));
        // Steps that are powers of two keep 0, 1/2 and 1 exact.
        let shortest = (high.as_dvec2() - low.as_dvec2()) / f64::from((1 << TEXCOORD_BITS) - 2);
        let step =
            shortest.max(DVec2::splat(f32::MIN_POSITIVE.into())).map(|length| length.log2().ceil().exp2());
        let low = (low.as_dvec2() / step).floor() * step;
        let rows = look.color_map.iter().flat_map(|map| map.transform).chain(Map::IDENTITY);
        let is_wide =
            rows.map(|[x, y, _]| Vec2::new(x, y).abs().as_dvec2().dot(step)).any(|it| it > COARSEST_STEP);

        let vertex = |vertex: &u32| {
            let normal = shading.normals.get(*vertex as usize).filter(|_| keeps_normals).copied();
            let steps = ((texcoord(vertex).as_dvec2() - low) / step).round().as_u64vec2();
            let steps = steps.min(glam::U64Vec2::splat((1 << TEXCOORD_BITS) - 1));
            (steps.y << TEXCOORD_BITS | steps.x) << (2 * NORMAL_BITS)
                | packed_normal(normal.unwrap_or_default())
        };
        let wide = used
            .iter()
            .filter(|_| is_wide)
            .map(|vertex| bytemuck::cast::<_, u64>(texcoord(vertex).to_array()));
        let colors = used.iter().filter_map(|&vertex| shading.colors.get(vertex as usize));
        let mut colors = Vec::from_iter(colors.map(|color| bytemuck::cast::<_, u64>(color.map(in_steps))));
        if colors.iter().all(|&color| color == u64::MAX) {
            colors.clear();
        }
        Packed {
            indices,
            vertices: used.iter().map(vertex).collect(),
            wide: wide.collect(),
            colors,
            low,
            step,
        }
    }
}

fn packed_normal(normal: [f32; 3]) -> u64 {
    let normal = Vec3::from(normal).as_dvec3();
    let on_octahedron @ DVec3 { x, y, z } = normal / normal.abs().element_sum();
    if !on_octahedron.is_finite() {
        return NO_NORMAL.into();
    }
    let unfolded = if z < 0.0 { [(1.0 - y.abs()).copysign(x), (1.0 - x.abs()).copysign(y)] } else { [x, y] };
    let [x, y] = unfolded.map(|own| ((own + 1.0) * f64::from(NORMAL_ZERO)).round() as u64);
    y << NORMAL_BITS | x
}
