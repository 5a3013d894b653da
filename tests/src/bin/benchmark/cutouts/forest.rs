//! A forest of leaf cards.

use fastrand::Rng;
use glam::{DAffine3, DVec2, DVec3};
use raykiln_baker::scene::{AlphaMode, Image, Map, Material, Primitive, Scene};
use raykiln_fixtures::{Shape, cuboid};
use raykiln_tests::scenes::{placed, point, rotation};

const KINDS: u32 = 8;
const ROWS: u32 = 14;
const CARDS: u32 = 3000;
const TEXELS: u32 = 256;

/// Trees of a trunk and a ball of cards, whose crowns touch, on a slab.
pub fn scene() -> Scene {
    let random = &mut Rng::with_seed(1);
    let side = 5.0 * ROWS as f32;
    let shapes = Vec::from_iter(
        (0..KINDS).map(|_| tree(random)).chain([cuboid([-3.0, -1.0, -3.0], [side, 0.0, side])]),
    );
    let planted = |index: u32| {
        let place =
            DVec3::new((index % ROWS).into(), 0.0, (index / ROWS).into()) * 5.0 + point(random).with_y(0.0);
        (index % KINDS, DAffine3::from_translation(place) * DAffine3::from_rotation_y(6.0 * random.f64()))
    };
    let mut scene = placed(shapes, (0..ROWS * ROWS).map(planted).chain([(KINDS, DAffine3::IDENTITY)]));
    for mesh in &mut scene.meshes[..KINDS as usize] {
        mesh.primitives = vec![Primitive::new(0, 0, None), Primitive::new(12, 1, Some(0))];
        let corners = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]];
        mesh.shading.texcoords = corners.into_iter().cycle().take(mesh.vertices.len()).collect();
    }
    let mut leaf = Material::new("leaf", true);
    (leaf.look.alpha, leaf.look.color_map) = (AlphaMode::Mask(0.5), Some(Map::new(sprig())));
    scene.materials.push(leaf);
    scene
}

fn tree(random: &mut Rng) -> Shape {
    let mut tree = cuboid([-0.15, 0.0, -0.15], [0.15, 6.0, 0.15]);
    for _ in 0..CARDS {
        let centre = point(random).normalize() * 3.0 * random.f64().cbrt() + DVec3::Y * 6.0;
        let (turn, first) = (rotation(random), tree.vertices.len() as u32);
        let corner = |[x, y]: [f64; 2]| (centre + turn * DVec3::new(x, y, 0.0) * 0.2).as_vec3().to_array();
        tree.vertices.extend([[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]].map(corner));
        tree.triangles.extend([[0, 1, 2], [0, 2, 3]].map(|corners| corners.map(|corner| first + corner)));
    }
    tree
}

/// Five leaves with soft edges, which cover about a third of it.
fn sprig() -> Image {
    let texel = |index: u32| {
        let at = DVec2::new((index % TEXELS).into(), (index / TEXELS).into()) / f64::from(TEXELS / 2) - 1.0;
        let depth = (2.5 * at.to_angle()).cos().abs().sqrt() * 0.8 - at.length();
        [40, 120, 30, (128.0 + depth * 8000.0) as u8]
    };
    Image::from_texels(TEXELS, (0..TEXELS * TEXELS).map(texel).collect()).expect("it is square")
}
