//! Scenes far from the origin.

use glam::DVec3;
use raykiln_baker::import::{ImportOptions, Origin};
use raykiln_fixtures::affine;
use serde_json::json;

use crate::support::*;

const FAR: [f64; 3] = [528_980.85, 183_526.1, 6_378_137.3];

fn at(origin: Origin) -> ImportOptions {
    options(|it| it.origin = origin)
}

fn far_triangle() -> Gltf {
    Gltf::triangle()
        .with("nodes/0", json!({"mesh": 0, "camera": 0, "translation": FAR}))
        .with("cameras", json!([{"perspective": {"yfov": 1}}]))
}

#[test]
fn only_a_scene_that_f32_cannot_resolve_is_warned_of() {
    let warning =
        "the scene is far from the origin, where f32 rays move in steps of 0.5; trace f64 rays, or bake";
    assert_warns(&far_triangle().import().unwrap(), &[warning]);
    assert_warns(&far_triangle().with("nodes/0/scale", json!([2e4, 2e4, 1])).import().unwrap(), &[warning]);
    assert_warns(&Gltf::triangle().import_with(&at(Origin::At(FAR))).unwrap(), &[warning]);

    assert_warns(&Gltf::triangle().with("nodes/0/translation", json!([500, 0, 0])).import().unwrap(), &[]);
    assert_warns(&Gltf::triangle().with("nodes/0/scale", json!([1e7, 1e7, 1e7])).import().unwrap(), &[]);
}

#[test]
fn centring_keeps_a_millimetre_at_the_earths_radius() {
    let scene = far_triangle().import_with(&at(Origin::Center)).unwrap();
    assert!(DVec3::from(scene.origin).abs_diff_eq(DVec3::from(FAR) + DVec3::new(0.5, 0.5, 0.0), 1e-8));
    assert_warns(&scene, &[]);
    let ray_height = (6_378_137.301 - scene.origin[2]) as f32;
    assert!((ray_height - placed(&scene)[0][0][2] - 0.001).abs() < 1e-8);
}

#[test]
fn an_origin_moves_instances_and_cameras_but_not_vertices() {
    let scene = far_triangle().import_with(&at(Origin::At(FAR))).unwrap();
    assert_eq!(scene.origin, FAR);
    assert_eq!(affine(scene.instances[0].rows()).translation, DVec3::ZERO);
    assert_eq!(scene.cameras[0].eye, [0.0; 3]);
    assert_eq!(scene.meshes[0].vertices, TRIANGLE);
}

#[test]
fn the_centre_is_that_of_the_finite_triangles() {
    let vertices = [[0.0, 0.0, 0.0], [1e6; 3], [f32::NAN; 3], [4.0, 0.0, 0.0], [0.0, 2.0, 0.0]];
    let gltf = Gltf::of(&vertices).with_indices(&[0u8, 3, 4, 0, 1, 2]);
    assert_eq!(gltf.import_with(&at(Origin::Center)).unwrap().origin, [2.0, 1.0, 0.0]);
    assert_eq!(Gltf::new().import_with(&at(Origin::Center)).unwrap().origin, [0.0; 3]);
}

#[test]
fn an_origin_parses_from_a_word_or_three_numbers() {
    assert_eq!("center".parse(), Ok(Origin::Center));
    assert_eq!("-1, 2.5,3e6".parse(), Ok(Origin::At([-1.0, 2.5, 3e6])));
    for text in ["", "middle", "1,2", "1,2,3,4", "1,2,inf", "1,NaN,3"] {
        assert!(text.parse::<Origin>().is_err(), "{text}");
    }
}
