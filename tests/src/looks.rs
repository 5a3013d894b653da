//! Scenes with alpha and attributes, and what those are at a point, worked out in `f64` from the plain scene.

use std::array::from_fn;

use fastrand::Rng;
use glam::{DVec2, DVec3, DVec4, Vec2, Vec3, Vec4};
use raykiln_baker::scene::{AlphaMode, Image, Look, Map, Mesh, Scene, Wrap};
use raykiln_fixtures::affine;

use crate::scenes::{point, with_ids};

/// The same scene [with ids](with_ids) and attributes. Its materials are a mask, a blend, and one that transmits.
pub fn with_looks(scene: Scene, random: &mut Rng) -> Scene {
    let mut scene = with_ids(scene, random);
    scene.keeps_attributes = true;
    let modes = [AlphaMode::Mask(0.1 + 0.5 * random.f32()), AlphaMode::Blend, AlphaMode::Opaque];
    for (material, alpha) in scene.materials.iter_mut().zip(modes) {
        let look = &mut material.look;
        (look.alpha, look.color) =
            (alpha, from_fn(|_| if random.bool() { 1.0 } else { 0.7 + 0.3 * random.f32() }));
        look.color_map = (random.u8(0..8) > 0).then(|| any_map(random));
        look.transmission =
            if alpha == AlphaMode::Opaque || random.u8(0..4) == 0 { random.f32() } else { 0.0 };
        look.transmission_map = random.bool().then(|| any_map(random));
    }
    for Mesh { vertices, shading, .. } in &mut scene.meshes {
        // Triangles cover from a part of a texel to several tiles.
        let (reach, start) = (0.05 * 400f32.powf(random.f32()), point(random).as_vec3());
        let mut each = |chance: u8| {
            if random.u8(0..4) < chance { &vertices[..] } else { &[] }.iter().map(|&it| Vec3::from(it))
        };
        let (normals, texcoords, others, colors) = (each(3), each(3), each(2), each(2));
        shading.texcoords = texcoords.map(|at| (start + at * reach).truncate().into()).collect();
        shading.transmission_texcoords = others.map(|at| [at.z, at.x]).collect();
        shading.normals =
            normals.map(|_| (start.normalize() + point(random).as_vec3() * 0.4).normalize().into()).collect();
        shading.colors = colors.map(|_| from_fn(|_| (2.0 * random.f32()).min(1.0))).collect();
    }
    scene
}

/// It has blocks of texels that are alike, so that some triangles are the same all over.
fn any_map(random: &mut Rng) -> Map {
    let ([width, height], block, is_binary) =
        (from_fn(|_| random.u32(1..48)), random.u32(1..16), random.bool());
    let seed = random.u64(..);
    let texel = |index: u32| {
        let mut own = Rng::with_seed(seed ^ u64::from(index % width / block * 64 + index / width / block));
        from_fn(|_| if is_binary || own.bool() { 255 * own.u8(0..2) } else { own.u8(..) })
    };
    let mut map = Map::new(Image::from_texels(width, (0..width * height).map(texel).collect()).unwrap());
    map.wraps = from_fn(|_| [Wrap::REPEAT, Wrap::CLAMP, Wrap::MIRROR][random.usize(0..3)]);
    map.is_nearest = random.bool();
    if random.bool() {
        map.transform = from_fn(|_| point(random).as_vec3().into());
    }
    map
}

/// A point of a triangle.
#[derive(Clone, Copy, Debug)]
pub struct Spot {
    /// Its instance and triangle.
    pub ids: (u32, u32),
    /// Those of its second and third corner.
    pub weights: DVec2,
}

/// What a viewer has at a spot.
#[derive(Clone, Copy, Debug)]
pub struct Painted {
    /// `None` in a hole.
    pub opacity: Option<f64>,
    /// Zero where the mesh has none.
    pub normal: DVec3,
    /// Before any transform.
    pub texcoord: DVec2,
    /// Linear.
    pub color: DVec4,
}

/// A scene, with the texels of each material's two maps.
pub struct Viewer<'a>(&'a Scene, Vec<[Vec<[u8; 4]>; 2]>);

impl<'a> Viewer<'a> {
    /// Decodes its images.
    pub fn new(scene: &'a Scene) -> Viewer<'a> {
        let texels = |map: &Option<Map>| map.as_ref().map_or(Vec::new(), |map| map.image.decode().unwrap());
        Viewer(
            scene,
            scene
                .materials
                .iter()
                .map(|it| [&it.look.color_map, &it.look.transmission_map].map(texels))
                .collect(),
        )
    }

    /// As glTF defines it.
    pub fn at(&self, Spot { ids: (instance, triangle), weights }: Spot) -> Painted {
        let instance = &self.0.instances[instance as usize];
        let Mesh { shading, triangles, primitives, .. } = &self.0.meshes[instance.mesh as usize];
        let shares = [1.0 - weights.x - weights.y, weights.x, weights.y];
        let corners = || triangles[triangle as usize].into_iter().map(|at| at as usize).zip(shares);
        let pair = |all: &[[f32; 2]]| {
            corners().filter_map(|(at, share)| Some(Vec2::from(*all.get(at)?).as_dvec2() * share)).sum()
        };
        let normal: DVec3 = corners()
            .filter_map(|(at, share)| Some(Vec3::from(*shading.normals.get(at)?).as_dvec3() * share))
            .sum();
        let tint = corners()
            .map(|(at, share)| shading.colors.get(at).map_or(Vec4::ONE, |&it| it.into()).as_dvec4() * share);

        let material = primitives.iter().rfind(|it| it.first_triangle <= triangle).and_then(|it| it.material);
        let look = material.map_or(&Look::PLAIN, |index| &self.0.materials[index as usize].look);
        let texels =
            material.map_or([&[][..]; 2], |index| self.1[index as usize].each_ref().map(Vec::as_slice));
        let texcoord = pair(&shading.texcoords);
        let other = if shading.transmission_texcoords.is_empty() {
            texcoord
        } else {
            pair(&shading.transmission_texcoords)
        };
        let linear =
            |value: f64| if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) };
        let from_srgb = |texel: DVec4| texel.truncate().map(linear).extend(texel.w);
        let color = Vec4::from(look.color).as_dvec4()
            * tint.sum::<DVec4>()
            * sample(&look.color_map, texels[0], texcoord, from_srgb);
        let passed =
            f64::from(look.transmission) * sample(&look.transmission_map, texels[1], other, |texel| texel).x;
        let alpha = match look.alpha {
            AlphaMode::Mask(cutoff) => (color.w >= cutoff.into()).then_some(1.0),
            AlphaMode::Blend => (color.w >= 1.0 / 32.0).then_some(color.w),
            _ => Some(1.0),
        };
        let normal = (affine(instance.rows()).matrix3.inverse().transpose() * normal).normalize_or_zero();
        Painted { opacity: alpha.map(|alpha| alpha * (1.0 - passed)), normal, texcoord, color }
    }
}

fn sample(map: &Option<Map>, texels: &[[u8; 4]], at: DVec2, decode: impl Fn(DVec4) -> DVec4) -> DVec4 {
    let Some(map) = map else { return DVec4::ONE };
    let size = map.image.size().map(f64::from);
    let place = DVec2::from(map.transform.map(|row| Vec3::from(row).as_dvec3().dot(at.extend(1.0))))
        * DVec2::from(size);
    let texel = |whole: DVec2| {
        let [x, y] = [0, 1].map(|axis| match (map.wraps[axis], whole[axis], size[axis]) {
            (Wrap::CLAMP, at, side) => at.clamp(0.0, side - 1.0),
            (Wrap::MIRROR, at, side) if (at / side).floor() % 2.0 != 0.0 => side - 1.0 - at.rem_euclid(side),
            (_, at, side) => at.rem_euclid(side),
        });
        decode(DVec4::from(texels[(y * size[0] + x) as usize].map(f64::from)) / 255.0)
    };
    if map.is_nearest {
        return texel(place.floor());
    }
    let first = (place - 0.5).floor();
    let tap = |whole: DVec2| texel(whole) * (1.0 - (whole + 0.5 - place).abs()).element_product();
    [DVec2::ZERO, DVec2::X, DVec2::Y, DVec2::ONE].map(|step| tap(first + step)).into_iter().sum()
}
