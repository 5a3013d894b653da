//! No ray passes between triangles that meet without sharing an edge.

use fastrand::Rng;
use glam::{DAffine3, DMat3, DVec3};
use raykiln_baker::scene::Scene;
use raykiln_fixtures::{Shape, height_grid};
use raykiln_loader::{Ray, Ray64};
use raykiln_tests::scenes::{alone, between, placed, point, rotation};

use crate::subject::Subject;

/// Each ray goes from a start to its target, where it must hit, in `f32` and in `f64`.
fn assert_hit_at_target(subject: Subject, scene: &Scene, aims: &[[DVec3; 2]], tolerance: f32) {
    let rays = Vec::from_iter(aims.iter().map(|&[from, to]| between(from, to)));
    let mut hits = subject.judged(scene, &rays).hits;
    if !matches!(subject, Subject::Program(_)) {
        let rays = Vec::from_iter(aims.iter().map(|&[from, to]| Ray64::new(from.into(), (to - from).into())));
        hits.extend(subject.answers64(scene, &rays).hits);
    }
    let leaks = Vec::from_iter(hits.iter().enumerate().filter(|(_, hit)| (hit.t - 1.0).abs() > tolerance));
    assert!(leaks.is_empty(), "{} of {} leak, such as {:?}", leaks.len(), hits.len(), leaks[0]);
}

pub fn no_ray_leaks_along_a_triangle_of_no_area(subject: Subject) {
    // A tetrahedron. One face is cut in two at the edge along X, where a triangle of no area sews it to the next.
    let vertices = vec![[0.0, 0.0, 0.0], [8.0, 0.0, 0.0], [0.0, 8.0, 0.0], [0.0, 0.0, 8.0], [2.0, 0.0, 0.0]];
    let triangles = vec![[0, 4, 2], [4, 1, 2], [1, 0, 3], [0, 2, 3], [2, 1, 3], [0, 1, 4]];
    let mut random = Rng::with_seed(1);
    let mut aim = |_| [point(&mut random) * 0.9 + 1.1, DVec3::X * (0.1 + 7.8 * random.f64())];
    let aims = Vec::from_iter((0..5000).map(&mut aim));
    // OptiX closes the seam by moving its vertices.
    assert_hit_at_target(
        subject,
        &alone(Shape { vertices, triangles }),
        &aims,
        if subject.is_exact() { 1e-5 } else { 1e-4 },
    );
}

fn tile(cells: u32, side: f32) -> Shape {
    let mut tile = height_grid(cells, 0);
    let place = |x: f32| (x / cells as f32 - 0.5) * side;
    tile.vertices.iter_mut().for_each(|vertex| *vertex = [place(vertex[0]), 0.0, place(vertex[2])]);
    tile
}

pub fn no_ray_leaks_between_instances_that_meet(subject: Subject) {
    for seed in 0..12 {
        let mut random = Rng::with_seed(seed);
        let (side, cells) = ([1.0, 0.3, 0.001, 700.0][seed as usize % 4], [1, 1, 8][seed as usize % 3]);
        let stretch = DMat3::from_diagonal(DVec3::new(1.7, 1.0, -0.9));
        let turn = if seed < 4 { DMat3::IDENTITY } else { rotation(&mut random) * stretch };
        let floor =
            DAffine3::from_mat3_translation(turn, point(&mut random) * side * 30f64.powf(random.f64()));
        let lay = |index: u32| {
            let centre = DVec3::new((index % 4).into(), 0.0, (index / 4).into()) * side;
            let quarters = f64::from(index * 7 / 3) * std::f64::consts::FRAC_PI_2;
            (0, floor * DAffine3::from_translation(centre) * DAffine3::from_rotation_y(quarters))
        };
        let scene = placed([tile(cells, side as f32)], (0..16).map(lay));
        let mut aim = |index: u32| {
            let (seam, along) = (f64::from(random.u8(0..3)) + 0.5, random.f64() * 3.0);
            let target = [DVec3::new(seam, 0.0, along), DVec3::new(along, 0.0, seam)][index as usize % 2];
            let lean = point(&mut random) * DVec3::new(3.0, 0.0, 3.0) * f64::from(index % 3);
            [target + (DVec3::Y + lean) * (1.0 + random.f64()), target]
                .map(|own| floor.transform_point3(own * side))
        };
        println!("seed {seed}");
        assert_hit_at_target(subject, &scene, &Vec::from_iter((0..3000).map(&mut aim)), 1e-4);
    }
}

pub fn a_ray_beside_an_open_edge_misses(subject: Subject) {
    let scene =
        placed([tile(1, 1.0)], [0.0, 1.000_02].map(|x| (0, DAffine3::from_translation(DVec3::X * x))));
    let rays = [0.499_99, 0.500_01, 0.500_03].map(|x| Ray::new([x, 5.0, 0.1], [0.0, -1.0, 0.0]));
    assert_eq!(
        Vec::from_iter(subject.judged(&scene, &rays).hits.iter().map(|hit| hit.instance)),
        [0, u32::MAX, 1]
    );
}
