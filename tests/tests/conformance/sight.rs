//! How far observers see.

use fastrand::Rng;
use glam::{DAffine3, DVec3};
use raykiln_fixtures::{cuboid, height_grid};
use raykiln_loader::{Hit, Sight, Tracer};
use raykiln_tests::scenes::{alone, placed, point, rotation};

use crate::subject::Subject;

fn views(tracer: &Tracer, sight: &Sight, observers: &[[f32; 3]]) -> (Vec<f32>, Vec<u32>) {
    let count = observers.len() * sight.directions as usize;
    let (mut distances, mut blockers, mut alone) = (vec![-1.0; count], vec![7; count], vec![-1.0; count]);
    tracer.sight(sight, observers, &mut distances, Some(&mut blockers)).unwrap();
    tracer.sight(sight, observers, &mut alone, None).unwrap();
    assert!(distances == alone);
    (distances, blockers)
}

pub fn azimuth_runs_counter_clockwise_from_x(subject: Subject) {
    let (room, post) =
        (cuboid([-3.0, -5.0, -2.0], [1.0, 6.0, 4.0]), cuboid([-0.1, -9.0, 2.5], [0.1, 9.0, 3.0]));
    let tracer = subject
        .builder()
        .build(&subject.bake(&placed([room, post], [0, 1].map(|mesh| (mesh, DAffine3::IDENTITY)))))
        .unwrap();
    let see = |change: fn(&mut Sight)| {
        let mut sight = Sight::new(4);
        change(&mut sight);
        views(&tracer, &sight, &[[0.0; 3]])
    };
    subject.assert_values(&see(|_| {}).0, &[1.0, 2.0, 3.0, 2.5]);
    assert_eq!(see(|sight| sight.range = 2.75).1, [0, 0, Hit::MISS.instance, 1]);
    subject.assert_values(&see(|sight| sight.up = [0.0, 0.0, 2.0]).0, &[1.0, 6.0, 3.0, 5.0]);
    subject.assert_values(&see(|sight| (sight.elevations, sight.height) = ([90.0; 2], 2.0)).0, &[4.0; 4]);
}

pub fn an_observer_does_not_see_the_surface_that_it_stands_on(subject: Subject) {
    let ground = height_grid(20, 3);
    let (observers, mut sight) = (ground.vertices.clone(), Sight::new(90));
    let tracer = subject.builder().build(&subject.bake(&alone(ground))).unwrap();
    sight.elevations = [-90.0, 90.0];
    let (distances, _) = views(&tracer, &sight, &observers);
    assert!(
        distances.iter().all(|&distance| distance > 0.1)
            && distances.iter().any(|distance| distance.is_finite())
    );
}

pub fn only_that_surface_is_skipped_however_far_from_zero(subject: Subject) {
    let mut random = Rng::with_seed(5);
    for site in [DVec3::ZERO, DVec3::new(500_000.3, 0.0, -5_000_000.2)] {
        // A wall 5 mm from the observer, on a slope, and a box 300 km away.
        let (slope, wall) = (rotation(&mut random), cuboid([0.005, -1.0, -9.0], [1.0, 9.0, 9.0]));
        let here = DAffine3::from_mat3_translation(slope, site);
        let instances = [(0, here), (1, here), (1, DAffine3::from_translation(site + DVec3::Z * 3e5))];
        let scene = placed([cuboid([-9.0, -1e-9, -9.0], [9.0, 0.0, 9.0]), wall], instances);
        let tracer = subject.builder().build(&subject.bake(&scene)).unwrap();
        let (mut sight, mut distances) = (Sight::new(500), [0.0; 500]);
        (sight.elevations, sight.range) = ([-90.0, 90.0], 0.5);
        tracer.sight64(&sight, &[site.into()], &mut distances, None).unwrap();
        for (index, distance) in (0..).zip(distances) {
            let [azimuth, elevation] = sight.angles(index).map(f64::to_radians);
            let direction = DVec3::new(azimuth.cos(), elevation.tan(), -azimuth.sin()) * elevation.cos();
            let exact = 0.005 / direction.dot(slope.x_axis);
            let is_right = if (0.0..0.5).contains(&exact) {
                (f64::from(distance) - exact).abs() < 1e-5
            } else {
                distance.is_infinite()
            };
            assert!(is_right, "direction {index} at {site}: {distance}, not {exact}");
        }
    }
}

/// On a GPU, so many that they take several chunks.
pub fn each_of_many_observers_gets_its_own_row(subject: Subject) {
    let tracer = subject.builder().build(&subject.bake(&alone(cuboid([-2.0; 3], [2.0; 3])))).unwrap();
    let (mut random, count) =
        (Rng::with_seed(4), if tracer.backend() == raykiln_loader::Backend::Cpu { 100 } else { 400_000 });
    let observers = Vec::from_iter((0..count).map(|_| point(&mut random).as_vec3().to_array()));
    let (distances, blockers) = views(&tracer, &Sight::new(180), &observers);
    assert!(blockers.iter().all(|&instance| instance == 0));
    for (&[x, _, z], row) in observers.iter().zip(distances.chunks(180)) {
        let expected = [(0, 2.0 - x), (45, 2.0 + z), (90, 2.0 + x), (135, 2.0 - z)];
        assert!(expected.iter().all(|&(direction, distance)| (row[direction] - distance).abs() < 1e-4));
    }
}
