//! Materials, images and the attributes of vertices.

use glam::Vec3;
use image::ImageFormat;
use raykiln_baker::Baker;
use raykiln_baker::import::ErrorKind::{Forbidden, Invalid, TooLarge, Unreadable, Unsupported};
use raykiln_baker::import::ImportOptions;
use raykiln_baker::scene::Look;
use raykiln_loader::{Backend, Ray, Tracer};
use serde_json::{Value, json};

use crate::poses::{morphed, skinned};
use crate::support::*;

const ATTRIBUTES: &str = "meshes/0/primitives/0/attributes";
const COLOR: &str = "materials/0/pbrMetallicRoughness";
const USE: &str = "materials/0/pbrMetallicRoughness/baseColorTexture";

fn leaf() -> Gltf {
    Gltf::leaf().with_image(&png(&HALVES))
}

fn with_attributes() -> ImportOptions {
    options(|it| it.attributes = true)
}

/// How much passes at four places across the square, in tenths: `0` is solid and `.` is clear.
#[track_caller]
fn across(gltf: &Gltf, options: &ImportOptions) -> String {
    let baked =
        Baker::in_memory().backend(Backend::Cpu).bake_scene(&gltf.import_with(options).unwrap()).unwrap();
    let rays = [0.125, 0.375, 0.625, 0.875].map(|x| Ray::new([x, 0.25, 1.0], [0.0, 0.0, -1.0]));
    let shares =
        Tracer::builder().backend(Backend::Cpu).build(&baked.bundle).unwrap().transmittance(&rays).unwrap();
    shares
        .into_iter()
        .map(|share| char::from_digit((share * 10.0).round() as u32, 10).unwrap_or('.'))
        .collect()
}

/// A KTX2 file of two blocks of UASTC, each of one colour.
fn ktx2(colors: [[u8; 4]; 2]) -> Vec<u8> {
    let header = [0, 1, 8, 4, 0, 0, 1, 1, 0, 104, 44, 0, 0, 0, 0, 0, 0, 160, 0, 32, 0, 32, 0u32];
    let descriptor = [
        44,
        0,
        40 << 16 | 2,
        2 << 16 | 1 << 8 | 166,
        0x0303,
        16,
        0,
        3 << 24 | 127 << 16,
        0,
        0,
        u32::MAX,
        0,
        0,
        0,
    ];
    let blocks = colors.map(|color| (u128::from(u32::from_le_bytes(color)) << 5 | 0x17).to_le_bytes());
    let words: [&[u32]; 2] = [&header, &descriptor];
    [b"\xabKTX 20\xbb\r\n\x1a\n", bytemuck::cast_slice(&words.concat()), blocks.as_flattened()].concat()
}

#[test]
fn a_mask_follows_the_specification() {
    let transform = &format!("{USE}/extensions/KHR_texture_transform");
    let doubled = || leaf().with(transform, json!({"scale": [2, 1]}));
    let blended = || leaf().with("samplers/0", json!({"wrapS": 33071}));
    let mirrored = QUAD.map(|[x, y, _]| [1.0 - x, y]);
    let other_set = || leaf().with_accessor(&format!("{ATTRIBUTES}/TEXCOORD_1"), &mirrored);
    let fading = QUAD.map(|[x, ..]| [255, 255, 255, (255.0 * (1.0 - x)) as u8]);
    let diffuse = json!({"diffuseTexture": {"index": 0, "texCoord": 1}});
    let cases = [
        (leaf(), "..00"),
        (leaf().with("materials/0/alphaMode", "OPAQUE".into()), "0000"),
        (leaf().with("materials/0/alphaCutoff", 0.into()), "0000"),
        (leaf().with("materials/0/alphaCutoff", 1.into()), "..00"),
        (leaf().with("materials/0/alphaCutoff", 1.1.into()), "...."),
        (leaf().with(&format!("{COLOR}/baseColorFactor"), json!([1, 1, 1, 0.4])), "...."),
        (blended().with("materials/0/alphaCutoff", 0.2.into()), ".000"),
        (blended().with("materials/0/alphaCutoff", 0.8.into()), "...0"),
        (doubled(), ".0.0"),
        (doubled().with("samplers/0/wrapS", 33071.into()), ".000"),
        (doubled().with("samplers/0/wrapS", 33648.into()), ".00."),
        (leaf().with(transform, json!({"offset": [0.25, 0]})), ".00."),
        // A quarter turn takes Y to the image's X.
        (
            leaf().with(transform, json!({"rotation": std::f64::consts::FRAC_PI_2, "offset": [0.5, 0]})),
            "0000",
        ),
        (other_set(), "..00"),
        (other_set().with(&format!("{USE}/texCoord"), 1.into()), "00.."),
        (other_set().with(transform, json!({"texCoord": 1})), "00.."),
        (other_set().with("materials/0/extensions/KHR_materials_pbrSpecularGlossiness", diffuse), "00.."),
        (leaf().with(&format!("{USE}/texCoord"), 3.into()), "...."),
        (leaf().with(&format!("{ATTRIBUTES}/TEXCOORD_0"), (-1).into()), "...."),
        (leaf().with_accessor(&format!("{ATTRIBUTES}/COLOR_0"), &[[0f32; 3]; 4]), "..00"),
        (
            leaf()
                .with_accessor(&format!("{ATTRIBUTES}/COLOR_0"), &fading)
                .with("accessors/3/normalized", true.into())
                .with("materials/0/alphaCutoff", 0.25.into()),
            "..0.",
        ),
    ];
    for (index, (gltf, wanted)) in cases.iter().enumerate() {
        assert_eq!(across(gltf, &ImportOptions::default()), *wanted, "case {index}");
        assert_eq!(across(gltf, &with_attributes()), *wanted, "case {index}");
        assert_eq!(across(gltf, &options(|it| it.opaque = true)), "0000", "case {index}");
    }
    assert_eq!(across(&doubled(), &ignoring("KHR_texture_transform")), "..00");
}

#[test]
fn glass_lets_through_by_its_alpha_and_its_transmission() {
    let blend = |alphas: [u8; 4]| {
        Gltf::leaf().with_image(&png(&alphas.map(|it| [it; 4]))).with("materials/0/alphaMode", "BLEND".into())
    };
    let transmitting =
        |gltf: Gltf, how: Value| gltf.with("materials/0/extensions/KHR_materials_transmission", how);
    let mapped = json!({"transmissionFactor": 0.5, "transmissionTexture": {"index": 0}});
    for (gltf, wanted) in [
        (blend([0, 51, 153, 255]), ".840"),
        (transmitting(blend([0, 51, 153, 255]), json!({"transmissionFactor": 0.5})), ".975"),
        (transmitting(leaf().with("materials/0/alphaMode", Value::Null), mapped), "0055"),
    ] {
        assert_eq!(across(&gltf, &ImportOptions::default()), wanted);
    }
    let bundle = Baker::in_memory().bake_scene(&blend([7, 8, 7, 8]).import().unwrap()).unwrap().bundle;
    let rays = [0.125, 0.375].map(|x| Ray::new([x, 0.25, 1.0], [0.0, 0.0, -1.0]));
    assert_eq!(
        Tracer::builder().backend(Backend::Cpu).build(&bundle).unwrap().occluded(&rays).unwrap(),
        [false, true]
    );
}

#[test]
fn images_are_told_apart_by_their_content() {
    let newer = |extension: &str, bytes: &[u8]| {
        let gltf = Gltf::leaf().with_image(bytes).with("textures/0/source", 9.into());
        gltf.with(&format!("textures/0/extensions/{extension}/source"), 0.into())
    };
    let uri = format!(
        "data:image/png,{}",
        String::from_iter(png(&HALVES).iter().map(|byte| format!("%{byte:02x}")))
    );
    for (gltf, wanted) in [
        (Gltf::leaf().with("images/0/uri", uri.into()), "..00"),
        (newer("EXT_texture_webp", &encoded(&HALVES, ImageFormat::WebP)), "..00"),
        (newer("KHR_texture_basisu", &ktx2(HALVES)), "..00"),
        (Gltf::leaf().with_image(&encoded(&HALVES, ImageFormat::Jpeg)), "0000"),
    ] {
        assert_eq!(across(&gltf, &ImportOptions::default()), wanted);
    }
}

#[test]
fn an_image_that_alpha_needs_is_refused_by_name_unless_all_is_opaque() {
    let mut huge = ktx2(HALVES);
    huge[96..104].copy_from_slice(&(1u64 << 40).to_le_bytes());
    // Its header gives 16,000 texels a side.
    let jpeg = encoded(&HALVES, ImageFormat::Jpeg);
    let frame = jpeg.array_windows().position(|marker| marker == b"\xff\xc0").unwrap() + 5;
    let vast = [&jpeg[..frame], b"\x3e\x80\x3e\x80", &jpeg[frame + 4..]].concat();
    for (gltf, kind, words) in [
        (Gltf::leaf(), Unreadable, "images[0] (\"leaf.png\")"),
        (Gltf::leaf().with("images/0/uri", "https://example.com/leaf.png".into()), Forbidden, "leaf.png"),
        (Gltf::leaf().with("images/0", json!({})), Invalid, "images[0]: the image is missing"),
        (Gltf::leaf().with_image(b"DDS no image of ours"), Invalid, "images[0] (\"leaf\"): this is no PNG"),
        (Gltf::leaf().with_image(&png(&HALVES)[..20]), Invalid, "images[0] (\"leaf\"): broken"),
        (Gltf::leaf().with_image(&ktx2(HALVES)[..90]), Invalid, "KTX2"),
        (Gltf::leaf().with_image(&huge), TooLarge, "images[0]"),
        (Gltf::leaf().with_image(&vast), TooLarge, "images[0]"),
        (leaf().with("textures/0", json!({})), Unsupported, "materials[0]: textures[0] has no PNG"),
        (leaf().with(&format!("{USE}/index"), 4.into()), Invalid, "textures[4] is out of range"),
        (leaf().with("materials/0/alphaCutoff", "half".into()), Invalid, "alphaCutoff"),
        (leaf().with("accessors/2/count", 3.into()), Invalid, "TEXCOORD_0 has 3 vertices"),
    ] {
        assert_refused(gltf.import(), kind, &[words, "--opaque"]);
        assert_eq!(across(&gltf, &options(|it| it.opaque = true)), "0000");
        let unmasked = gltf.with("materials/0/alphaMode", "OPAQUE".into()).import().unwrap();
        assert!(
            unmasked.materials[0].look == Look::PLAIN && unmasked.meshes[0].shading == Default::default()
        );
    }
}

#[test]
fn a_damaged_image_is_refused_or_decoded() {
    let texels = Vec::from_iter((0..200).map(|n: u8| [n, n / 3, 7, n.wrapping_mul(n)]));
    let formats = [ImageFormat::Png, ImageFormat::WebP, ImageFormat::Jpeg];
    let (mut random, mut refused) = (fastrand::Rng::with_seed(19), 0);
    for sound in formats.map(|format| encoded(&texels, format)).into_iter().chain([ktx2(HALVES)]) {
        for _ in 0..150 {
            let mut bytes = sound.clone();
            bytes[random.usize(0..sound.len())] ^= 1 << random.u8(0..8);
            let imported = Gltf::leaf().with_image(&bytes).import().map_err(From::from);
            if let Err(error) =
                imported.and_then(|scene| Baker::in_memory().backend(Backend::Cpu).bake_scene(&scene))
            {
                let message = error.to_string();
                assert!(
                    ["scene.glb", "\"leaf\"", "--opaque"].iter().all(|it| message.contains(it)),
                    "{message}"
                );
                refused += 1;
            }
        }
    }
    assert!(refused > 150, "{refused}");
}

#[test]
fn attributes_are_morphed_and_skinned_like_positions() {
    let with_normals =
        |gltf: Gltf| gltf.with_accessor(&format!("{ATTRIBUTES}/NORMAL"), &[[0f32, 0.0, 1.0]; 3]);
    let shading = |gltf: Gltf| gltf.import_with(&with_attributes()).unwrap().meshes.remove(0).shading;
    let is_near = |found: [f32; 3], wanted: [f32; 3]| {
        Vec3::from(found).abs_diff_eq(Vec3::from(wanted).normalize(), 1e-6)
    };

    // The second target's normals are the positions.
    let gltf = with_normals(morphed()).with("meshes/0/weights", json!([1, 2, 0]));
    let gltf = gltf.with_accessor(&format!("{ATTRIBUTES}/TEXCOORD_0"), &[[1f32, 2.0]; 3]);
    let found =
        shading(gltf.with_accessor("meshes/0/primitives/0/targets/1/TEXCOORD_0", &[[0.5f32, 0.0]; 3]));
    assert!(is_near(found.normals[0], [0.0, 0.0, 1.0]) && is_near(found.normals[1], [2.0, 0.0, 1.0]));
    assert_eq!(found.texcoords, [[2.0; 2]; 3]);

    let half = std::f64::consts::FRAC_1_SQRT_2;
    let turned = || with_normals(skinned()).with("nodes/2/rotation", json!([0, half, 0, half]));
    let found = shading(turned()).normals;
    assert!(
        is_near(found[0], [0.0, 0.0, 1.0])
            && is_near(found[1], [1.0, 0.0, 0.0])
            && is_near(found[2], [3.0, 0.0, 1.0])
    );
    // A mirrored node's mesh is stored mirrored.
    assert!(is_near(shading(turned().with("nodes/0/scale", json!([-1, 1, 1]))).normals[1], [-1.0, 0.0, 0.0]));
}

#[test]
fn a_primitive_that_lacks_an_attribute_leaves_the_others_theirs() {
    let mut gltf = Gltf::triangle();
    let colors = gltf.accessor(&[[0.5f32; 3]; 3]);
    gltf.add_primitive(json!({"attributes": {"POSITION": 0, "COLOR_0": colors, "NORMAL": 0}}));
    gltf.add_primitive(json!({"attributes": {"POSITION": 0}}));
    let shading = gltf.import_with(&with_attributes()).unwrap().meshes.remove(0).shading;
    assert_eq!(shading.colors, [[[1.0; 4]; 3], [[0.5, 0.5, 0.5, 1.0]; 3], [[1.0; 4]; 3]].concat());
    assert_eq!(shading.normals, [[[0.0; 3]; 3], TRIANGLE, [[0.0; 3]; 3]].concat());
}
