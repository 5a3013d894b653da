//! Unusual meshes.

use fastrand::Rng;
use glam::{DAffine3, DVec3};
use raykiln_baker::scene::Scene;
use raykiln_fixtures::{Shape, height_grid, sphere};
use raykiln_loader::{Hit, Ray};
use raykiln_tests::scenes::{alone, placed, point, scattered, soup};

use crate::subject::Subject;

const CORNER: [[f32; 3]; 3] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];

fn down_at(x: f32, y: f32) -> Ray {
    Ray::new([x, y, 1.0], [0.0, 0.0, -1.0])
}

pub fn barycentrics_follow_the_sources_corners(subject: Subject) {
    // A square's two triangles become one leaf, whichever corner each is listed from.
    let vertices = vec![[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [1.0, 1.0, 0.0]];
    let weights = [0.625, 0.25, 0.125];
    for turns in (0..3).flat_map(|first| (0..3).map(move |second| [first, second])) {
        let turned = |indices: [u32; 3], turn: usize| [0, 1, 2].map(|corner| indices[(corner + turn) % 3]);
        let triangles = vec![turned([0, 1, 2], turns[0]), turned([3, 2, 1], turns[1])];
        let scene = alone(Shape { vertices: vertices.clone(), triangles });
        let answers = subject.judged(&scene, &[down_at(0.25, 0.125), down_at(0.75, 0.875)]);
        for (triangle, turn) in (0..).zip(turns) {
            let (hit, normal) = (answers.hits[triangle as usize], answers.normals[triangle as usize]);
            assert_eq!((hit.instance, hit.triangle, normal), (0, triangle, [0.0, 0.0, 1.0]));
            subject.assert_values(
                &[hit.t, hit.u, hit.v],
                &[1.0, weights[(1 + turn) % 3], weights[(2 + turn) % 3]],
            );
        }
    }
}

pub fn meshes_of_0_to_9_triangles(subject: Subject) {
    let mut random = Rng::with_seed(4);
    for count in 0..=9 {
        let mut connected = height_grid(3, 1);
        connected.triangles.truncate(count);
        for shape in [connected, scattered(&mut random, count)] {
            assert_eq!(subject.probe(&alone(shape), &mut random, 300) > 0.5, count > 0);
        }
    }
}

pub fn degenerate_triangles_keep_their_numbers_and_are_never_hit(subject: Subject) {
    let at = [0.25, 0.25, 0.5];
    let with = |odd: f32| [at, [1.0, 0.0, 0.5], [0.0, odd, 0.5]];
    let degenerate = [
        [at; 3],
        [at, at, [0.5, 0.5, 0.5]],
        [[0.0, 0.0, 0.5], at, [0.5, 0.5, 0.5]],
        with(f32::NAN),
        with(f32::INFINITY),
        with(f32::NEG_INFINITY),
        [[f32::NAN; 3]; 3],
    ];
    let slanted = |n: u16| {
        let lean = f32::from(n) / 997.0;
        Ray::new([0.25 + lean * 0.1, 0.25 - lean * 0.3, 1.5], [-lean * 0.1, lean * 0.3, -1.0])
    };
    let rays: Vec<Ray> = (0..500).map(slanted).collect();
    let among_good =
        subject.judged(&alone(soup(degenerate.into_iter().chain([CORNER]).chain(degenerate))), &rays);
    assert!(among_good.hits.iter().all(|hit| hit.triangle == 7 && (hit.t - 1.5).abs() < 1e-6));
    assert!(subject.judged(&alone(soup(degenerate)), &rays).hits.iter().all(|hit| !hit.is_hit()));
}

pub fn coincident_triangles_give_the_lowest_id(subject: Subject) {
    let scene = alone(soup(std::iter::repeat_n(CORNER, 100_000)));
    let hits = subject.judged(&scene, &[down_at(0.25, 0.5), down_at(0.75, 0.5)]).hits;
    subject.assert_values(&[hits[0].t, hits[0].u, hits[0].v, hits[1].t], &[1.0, 0.25, 0.5, f32::INFINITY]);
    assert!(hits[0].triangle == 0 || !subject.is_exact());

    let random = &mut Rng::with_seed(6);
    let slanting = |_| {
        Ray::new(
            (point(random) * 0.5 + DVec3::Z).as_vec3().into(),
            (point(random) * 0.5 - DVec3::Z).as_vec3().into(),
        )
    };
    let rays = Vec::from_iter((0..500).map(slanting));
    let hits = subject.judged(&alone(soup(std::iter::repeat_n(CORNER, 300))), &rays).hits;
    assert!(hits.iter().filter(|hit| hit.is_hit()).count() > 30);
    assert!(hits.iter().all(|hit| !hit.is_hit() || hit.triangle == 0 || !subject.is_exact()));
}

pub fn sizes_from_a_millionth_to_a_million(subject: Subject) {
    let mut random = Rng::with_seed(5);
    let sizes = [1e-6, 1e-3, 1.0, 1e3, 1e6];
    let scaled = |size: f32| Shape {
        vertices: sphere(2).vertices.iter().map(|vertex| vertex.map(|x| x * size)).collect(),
        ..sphere(2)
    };
    let in_vertices = sizes.map(|size| alone(scaled(size)));
    let nested_in_one_gas = placed(sizes.map(scaled), (0..5).map(|mesh| (mesh, DAffine3::IDENTITY)));
    let in_transforms =
        placed([sphere(2)], sizes.map(|size| (0, DAffine3::from_scale(DVec3::splat(size.into())))));
    for scene in in_vertices.iter().chain([&nested_in_one_gas, &in_transforms]) {
        assert!(subject.probe(scene, &mut random, 2000) > 0.8);
    }
}

/// SAH peels these off one at a time, so an unbounded tree would be as deep as they are many.
pub fn exponentially_spaced_triangles_are_all_found(subject: Subject) {
    // A deeper nest can hang OptiX, and is refused.
    let octaves = if subject.is_exact() { 200 } else { 20 };
    for (ratio, count) in [(2.0f32, octaves), (1.1, 7 * octaves)] {
        let places: Vec<f32> = (0..count).map(|n| ratio.powi(n - count / 2)).collect();
        let wall = |&x: &f32| [[x, -x, -x], [x, 2.0 * x, -x], [x, -x, 2.0 * x]];
        let scene = alone(soup(places.iter().map(wall)));
        // Each ray has all the further walls on its stack, or all the nearer ones.
        let gap = ratio.sqrt();
        let rays_at = |&x: &f32| {
            [Ray::new([x / gap, 0.0, 0.0], [1.0, 0.0, 0.0]), Ray::new([x * gap, 0.0, 0.0], [-1.0, 0.0, 0.0])]
        };
        let answers = subject.judged(&scene, &Vec::from_iter(places.iter().flat_map(rays_at)));
        let found: Vec<u32> = answers.hits.iter().map(|hit| hit.triangle).collect();
        assert_eq!(found, Vec::from_iter((0..count as u32).flat_map(|triangle| [triangle; 2])));
    }
}

pub fn an_empty_scene_is_missed(subject: Subject) {
    for scene in [Scene::default(), alone(Shape::default()), placed([soup([CORNER])], [])] {
        assert_eq!(subject.judged(&scene, &[down_at(0.25, 0.25)]).hits, [Hit::MISS]);
    }
}
