//! Nearest points, signs and winding numbers.

use bytemuck::cast_slice;
use fastrand::Rng;
use glam::{DAffine3, DVec3};
use raykiln_baker::scene::Scene;
use raykiln_fixtures::{Shape, cuboid, sphere};
use raykiln_loader::{Field, Grid, Hit, Kind, Points, RayArrays};
use raykiln_tests::reference::Reference;
use raykiln_tests::scenes::{alone, jumble, placed, point, soup, thicket, with_ids};
use raykiln_tests::{Ignored, Table};

use crate::asking::Asking;
use crate::subject::Subject;
use crate::touring::Touring;

const FIELDS: [Field; 9] = [
    Field::Hit,
    Field::Distance,
    Field::Position64,
    Field::Normal,
    Field::Body,
    Field::Material,
    Field::SignedDistance,
    Field::WindingNumber,
    Field::Inside,
];

fn arrays(points: &[DVec3]) -> RayArrays<&[u8]> {
    RayArrays::points(points.len(), cast_slice::<_, [f64; 3]>(points))
}

/// From a thousandth of a triangle's size to thirty times that away from it.
fn points_about(reference: &Reference, count: usize, random: &mut Rng) -> Vec<DVec3> {
    let mut one = || {
        let [a, b, c] = random.choice(&reference.triangles).map_or(DVec3::AXES, |it| it.corners);
        a.lerp(b, random.f64()).lerp(c, random.f64())
            + point(random) * a.distance(b) * 30.0 * 3e-5f64.powf(random.f64())
    };
    (0..count).map(|_| one()).collect()
}

fn assert_signs_agree(table: &Table) {
    let each = table.get::<f32>(Field::Distance).into_iter().zip(table.get::<u8>(Field::Inside));
    assert!(
        each.map(|(distance, flag)| if flag == 1 { -distance } else { distance })
            .eq(table.get::<f32>(Field::SignedDistance))
    );
}

/// Returns how many are inside.
fn judge(asking: &Asking, reference: &Reference, points: &[DVec3]) -> usize {
    let table = asking.ask(Kind::Nearest, &arrays(points), &FIELDS);
    reference.judge_nearest(points, &table.get(Field::Hit), &table);
    assert_signs_agree(&table);
    // Alone, the sign takes a faster way.
    let alone = asking.ask(Kind::Winding, &arrays(points), &[Field::Inside]);
    assert_eq!(alone.get::<u8>(Field::Inside), table.get::<u8>(Field::Inside));
    reference.judge_windings(points, &table)
}

fn stretched_balls(random: &mut Rng) -> Scene {
    let shear = |random: &mut Rng| {
        DAffine3::from_cols(point(random), point(random) * 0.2, point(random) * 3.0, point(random) * 2.0)
    };
    placed([sphere(2)], (0..12).map(|_| (0, shear(random))))
}

pub fn nearest_points_and_winding_numbers_agree_with_brute_force(subject: Subject) {
    let (mut random, mut inside) = (Rng::with_seed(20), 0);
    for make in [jumble, jumble, jumble, thicket, stretched_balls] {
        let scene = make(&mut random);
        let (asking, reference) = (Asking::new(subject, &scene), Reference::new(&scene));
        let points = points_about(&reference, 300, &mut random);
        inside += judge(&asking, &reference, &points);

        let narrow = Vec::from_iter(points.iter().map(|point| point.as_vec3()));
        let wide = Vec::from_iter(narrow.iter().map(|point| point.as_dvec3()));
        let narrow = RayArrays::points(points.len(), cast_slice::<_, [f32; 3]>(&narrow));
        let [narrow, wide] = [narrow, arrays(&wide)]
            .map(|it| asking.ask(Kind::Nearest, &it, &[Field::Hit, Field::SignedDistance]));
        narrow.assert_identical(&wide);
    }
    assert!(inside > 100, "{inside}");
}

pub fn a_filter_holds_for_distances_and_signs(subject: Subject) {
    let mut random = Rng::with_seed(21);
    for make in [jumble, stretched_balls].repeat(4) {
        let scene = with_ids(make(&mut random), &mut random);
        let ignored = Ignored::at_random(&scene, &mut random);
        let (asking, reference) =
            (Asking::new(subject, &scene).ignoring(&ignored), ignored.reference(&scene));
        judge(&asking, &reference, &points_about(&reference, 100, &mut random));
    }
}

pub fn ties_go_to_the_lowest_ids(subject: Subject) {
    let scene = placed([cuboid([-1.0; 3], [1.0; 3])], [(0, DAffine3::IDENTITY); 40]);
    let (reference, corner) = (Reference::new(&scene), DVec3::new(1.0, -1.0, 1.0));
    let first_there = reference.triangles.iter().find(|it| it.corners.contains(&corner)).unwrap().ids;
    let table = Asking::new(subject, &scene).ask(
        Kind::Nearest,
        &arrays(&[DVec3::ZERO, corner * 3.0, corner]),
        &[Field::Hit],
    );
    let ids = table.get::<Hit>(Field::Hit).into_iter().map(|hit| (hit.instance, hit.triangle));
    assert_eq!(Vec::from_iter(ids), [(0, 0), first_there, first_there]);
}

pub fn the_sign_is_right_on_a_lattice_through_faulty_solids(subject: Subject) {
    let cube = || cuboid([-1.0; 3], [1.0; 3]);
    let changed = |change: fn(&mut Vec<[u32; 3]>)| {
        let mut shape = cube();
        change(&mut shape.triangles);
        alone(shape)
    };
    let scenes = [
        alone(cube()),
        changed(|all| all.truncate(11)),
        changed(|all| all.extend_from_within(..2)),
        changed(|all| all.iter_mut().for_each(|corners| corners.reverse())),
        placed([cube()], [(0, DAffine3::from_scale(DVec3::new(-1.0, 1.0, 1.0)))]),
        placed(
            [cuboid([-1.0; 3], [0.25, 1.0, 1.0]), cuboid([-0.25, -1.0, -1.0], [1.0; 3])],
            [0, 1].map(|mesh| (mesh, DAffine3::IDENTITY)),
        ),
    ];
    let grid = Grid::new([-2.0; 3], [0.5; 3], [9; 3]).unwrap();
    let points =
        Vec::from_iter((0..729).map(|n| DVec3::from([n / 81, n / 9 % 9, n % 9].map(f64::from)) * 0.5 - 2.0));
    for (index, scene) in scenes.iter().enumerate() {
        let asking = Asking::new(subject, scene);
        judge(&asking, &Reference::new(scene), &points);
        let table = asking.ask(Kind::Nearest, &Points::from(&grid).0, &FIELDS);
        table.assert_identical(&asking.ask(Kind::Nearest, &arrays(&points), &FIELDS));
        for (point, flag) in points.iter().zip(table.get::<u8>(Field::Inside)) {
            let reach = point.abs().max_element();
            assert!(reach == 1.0 || (flag == 1) == (reach < 1.0), "{point} in scene {index}");
        }
    }
}

pub fn what_is_invalid_empty_or_too_far_has_no_nearest_point(subject: Subject) {
    let points = [DVec3::X * 3.0, DVec3::X * 3.001, DVec3::NAN, DVec3::Y.with_x(f64::INFINITY), DVec3::ZERO];
    let cube = Asking::new(subject, &alone(cuboid([-1.0; 3], [1.0; 3])));
    let (table, none) = (cube.ask(Kind::Nearest, &arrays(&points).within(0.0, 2.0), &FIELDS), f32::INFINITY);
    assert_eq!(
        (table.get::<f32>(Field::SignedDistance), table.invalid_rays),
        (vec![2.0, none, none, none, -1.0], 2)
    );
    assert_eq!(table.get::<Hit>(Field::Hit)[1..4], [Hit::MISS; 3]);
    let table = cube.ask(Kind::Nearest, &arrays(&points[4..]).within(0.0, 0.5), &FIELDS);
    assert_eq!(table.get::<f32>(Field::SignedDistance), [-none]);
    let table = cube.ask(Kind::Winding, &arrays(&points), &[Field::Inside]);
    assert_eq!((table.get::<u8>(Field::Inside), table.invalid_rays), (vec![0, 0, 0, 0, 1], 2));

    let table = Asking::new(subject, &placed([], [])).ask(Kind::Nearest, &arrays(&points), &FIELDS);
    assert_eq!(
        (table.get(Field::Hit), table.get(Field::SignedDistance)),
        (vec![Hit::MISS; 5], vec![none; 5])
    );
    assert!(cube.ask(Kind::Nearest, &arrays(&[]), &FIELDS).get::<Hit>(Field::Hit).is_empty());
}

pub fn degenerate_triangles_give_no_nan(subject: Subject) {
    let ([a, b, c], sliver) = ([[0.0; 3], [1.0, 0.0, 0.0], [2.0, 0.0, 0.0]], [1.0, 1e-20, 0.0]);
    let scene = alone(soup([[a; 3], [a, b, b], [a, b, c], [a, c, sliver], [a, b, [0.0, 0.0, 1e-30]]]));
    let mut random = Rng::with_seed(22);
    let points = Vec::from_iter((0..200).map(|_| point(&mut random) * 2.0).chain([
        DVec3::ZERO,
        DVec3::X,
        DVec3::X * 0.5,
    ]));
    assert_eq!(judge(&Asking::new(subject, &scene), &Reference::new(&scene), &points), 0);
}

pub fn far_points_keep_their_precision(subject: Subject) {
    let site = DVec3::new(4.5e6, 300.0, -6.1e6);
    let scene = placed(
        [cuboid([-1.0; 3], [1.0; 3])],
        [DVec3::ZERO, site].map(|at| (0, DAffine3::from_translation(at))),
    );
    let bundle = subject.bake(&scene);
    let points =
        [1.0001, 0.9999].map(|height| site - DVec3::from(bundle.origin()) + DVec3::new(0.3, height, 0.1));
    let found = Asking::of(subject, &bundle)
        .ask(Kind::Nearest, &arrays(&points), &FIELDS)
        .get::<f32>(Field::SignedDistance);
    assert!((found[0] - 1e-4).abs() < 1e-6 && (found[1] + 1e-4).abs() < 1e-6, "{found:?}");
}

fn judge_world(touring: &Touring, scenes: &[Scene], ignored: Option<u32>, random: &mut Rng) -> usize {
    let environment = random.usize(0..touring.plan.environments);
    let (whole, firsts) = touring.plan.flattened(scenes, environment, ignored);
    let (reference, ids) = (Reference::new(&whole), [environment as u32, ignored.unwrap_or(u32::MAX)]);
    let points = points_about(&reference, 100, random);
    let table =
        touring.ask(Kind::Nearest, &arrays(&points).environment(&ids[..1]).ignore_body(&ids[1..]), &FIELDS);
    let in_whole = |(hit, body): (Hit, u32)| {
        if hit.is_hit() { Hit { instance: firsts[body as usize] + hit.instance, ..hit } } else { hit }
    };
    let hits = Vec::from_iter(table.get(Field::Hit).into_iter().zip(table.get(Field::Body)).map(in_whole));
    reference.judge_nearest(&points, &hits, &table);
    assert_signs_agree(&table);
    reference.judge_windings(&points, &table)
}

pub fn a_world_has_the_points_of_its_scene_baked_whole(subject: Subject) {
    let (mut random, mut inside) = (Rng::with_seed(23), 0);
    let scenes = [jumble(&mut random), alone(sphere(1)), stretched_balls(&mut random), placed([], [])];
    for environments in [1, 3] {
        let mut touring = Touring::new(subject, &scenes, environments);
        for round in 0..7 {
            (0..round).for_each(|_| touring.change_at_random(&mut random));
            let ignored = random.choice(touring.worlds[0].bodies()).filter(|_| round % 2 == 0);
            inside += judge_world(&touring, &scenes, ignored, &mut random);
        }
    }
    assert!(inside > 50, "{inside}");
}

pub fn a_deformed_body_has_its_new_inside(subject: Subject) {
    let (mut random, Shape { vertices, .. }, scenes) =
        (Rng::with_seed(24), sphere(2), [alone(sphere(2)), alone(sphere(2))]);
    let mut touring = Touring::new(subject, &scenes[..1], 1).also_deformable(&scenes[1..]);
    let body = touring.add(1, DAffine3::from_rotation_x(1.0));
    for swell in [3.0, 0.2] {
        let bent =
            vertices.iter().map(|it| it.map(f64::from)).map(|[x, y, z]| [x * swell + y * y, y, z + 5.0]);
        touring.reshape(body, bent.collect());
        assert!(judge_world(&touring, &scenes, None, &mut random) > 10);
    }
}
