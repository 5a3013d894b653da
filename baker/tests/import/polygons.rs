//! Cutting polygons into triangles.

use std::f64::consts::TAU;

use fastrand::Rng;
use glam::{DQuat, DVec2, DVec3, Vec3};
use raykiln_baker::import::ErrorKind::TooLarge;

use crate::support::*;

fn import(points: &[DVec2], turn: DQuat) -> Imported {
    let vertices = points
        .iter()
        .map(|point| turn * point.extend(0.0))
        .map(|DVec3 { x, y, z }| format!("v {x} {y} {z}\n"));
    let corners = (1..=points.len()).map(|index| format!(" {index}"));
    import_bytes(format!("{}f{}\n", String::from_iter(vertices), String::from_iter(corners)).as_bytes())
}

/// Triangles that all face as it does, and have its area, cover just it. It may begin at any corner, and go either way.
#[track_caller]
fn assert_covered(mut points: Vec<DVec2>, random: &mut Rng) {
    let start = random.usize(..points.len());
    points.rotate_left(start);
    if random.bool() {
        points.reverse();
    }
    let area: f64 = points.iter().zip(points.iter().cycle().skip(1)).map(|(a, b)| a.perp_dot(*b)).sum();
    let turn = [DQuat::IDENTITY, DQuat::from_array([(); 4].map(|()| random.f64() - 0.5)).normalize()]
        [random.usize(..2)];
    let (scene, normal) = (import(&points, turn).unwrap(), turn * DVec3::Z * area.signum());
    let own = |corners: &Triangle| {
        let [a, b, c] = corners.map(|corner| Vec3::from(corner).as_dvec3());
        (b - a).cross(c - a).dot(normal).abs()
    };
    assert_eq!(scene.meshes[0].triangles.len(), points.len() - 2);
    let covered = placed(&scene).iter().map(own).sum::<f64>();
    assert!((covered / area.abs() - 1.0).abs() < 1e-4, "{covered} of {area}: {points:?} {turn:?}");
}

fn star(corners: usize, random: &mut Rng) -> Vec<DVec2> {
    (0..corners)
        .map(|index| DVec2::from_angle(TAU * index as f64 / corners as f64) * (0.1 + random.f64()))
        .collect()
}

#[test]
fn a_concave_polygon_is_covered_just_once() {
    let random = &mut Rng::with_seed(1);
    let dart: &[[i8; 2]] = &[[0, 0], [4, 1], [0, 2], [3, 1]];
    let comb = &[
        [0, 0],
        [2, 0],
        [4, 0],
        [5, 0],
        [5, 3],
        [4, 3],
        [4, 1],
        [3, 1],
        [3, 3],
        [2, 3],
        [2, 1],
        [1, 1],
        [1, 1],
        [1, 3],
        [0, 3],
        [0, 0],
    ];
    let window = &[[0, 0], [6, 0], [6, 6], [0, 6], [0, 0], [2, 2], [2, 4], [4, 4], [4, 2], [2, 2]];
    let windows = &[
        [0, 0],
        [1, 0],
        [1, 1],
        [1, 2],
        [2, 2],
        [2, 1],
        [1, 1],
        [1, 0],
        [3, 0],
        [3, 1],
        [3, 2],
        [4, 2],
        [4, 1],
        [3, 1],
        [3, 0],
        [5, 0],
        [5, 3],
        [0, 3],
    ];
    let spiral =
        &[[0, 0], [5, 0], [5, 5], [1, 5], [1, 2], [3, 2], [3, 3], [2, 3], [2, 4], [4, 4], [4, 1], [0, 1]];
    for _ in 0..200 {
        for shape in [dart, comb, window, windows, spiral] {
            assert_covered(shape.iter().map(|point| point.map(f64::from).into()).collect(), random);
        }
        assert_covered(star(random.usize(4..60), random), random);
    }
}

#[test]
fn one_that_crosses_itself_still_gives_its_count() {
    let random = &mut Rng::with_seed(2);
    for count in 4..100 {
        let points =
            Vec::from_iter((0..count).map(|_| DVec2::new(random.u8(..5).into(), random.u8(..5).into())));
        assert_eq!(import(&points, DQuat::IDENTITY).unwrap().meshes[0].triangles.len(), count - 2);
    }
}

#[test]
fn only_a_concave_one_has_a_limit() {
    let circle =
        Vec::from_iter((0..20_000).map(|index| DVec2::from_angle(TAU * f64::from(index) / 20_000.0)));
    assert_eq!(import(&circle, DQuat::IDENTITY).unwrap().meshes[0].triangles.len(), 19_998);
    assert_refused(
        import(&star(20_000, &mut Rng::with_seed(3)), DQuat::IDENTITY),
        TooLarge,
        &["face 0", "16384"],
    );
}
