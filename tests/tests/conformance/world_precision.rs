//! What a pose must not cost a ray.

use fastrand::Rng;
use glam::{DAffine3, DMat3, DVec3, Vec3};
use raykiln_fixtures::{cuboid, sphere};
use raykiln_loader::{Field, Hit, Kind, Ray, Ray64, RayArrays, Series, Surface};
use raykiln_tests::reference::Reference;
use raykiln_tests::scenes::{aimed_rays, alone, between, placed, point, rotation, scattered};

use crate::subject::Subject;
use crate::touring::Touring;

const SITE: DVec3 = DVec3::new(9_000_000.3, 100.0, -4_000_000.7);

pub fn far_bodies_and_far_bundles_keep_their_precision(subject: Subject) {
    let (mut random, cube) = (Rng::with_seed(1), || cuboid([-1.0; 3], [1.0; 3]));
    let (turn, to_site) = (DAffine3::from_mat3(rotation(&mut random)), DAffine3::from_translation(SITE));
    // A near bundle that is placed far away, and a far one that is brought to zero.
    let scenes = [alone(cube()), placed([cube()], [(0, to_site)])];
    let touring = Touring::of(subject, &scenes, [(0, to_site * turn), (1, turn * to_site.inverse())]);
    let targets =
        Vec::from_iter((0..200).map(|_| turn.transform_point3((point(&mut random) * 0.9).with_y(1.0))));
    let above = turn.transform_vector3(DVec3::Y * 3.0);
    let far =
        Vec::from_iter(targets.iter().map(|&at| Ray64::new((SITE + at + above).into(), (-above).into())));
    let near = Vec::from_iter(targets.iter().map(|&at| between(at + above, at)));
    let fields = [Field::T, Field::Position64, Field::Offset];
    for (site, table) in [
        (SITE, touring.ask(Kind::Closest, &far, &fields)),
        (DVec3::ZERO, touring.ask(Kind::Closest, &near, &fields)),
    ] {
        assert!(table.get::<f32>(Field::T).iter().all(|t| (t - 1.0).abs() < 1e-5));
        assert!(
            table
                .get::<DVec3>(Field::Position64)
                .iter()
                .zip(&targets)
                .all(|(found, at)| found.distance(site + at) < 1e-5)
        );
        assert!(table.get::<f32>(Field::Offset).iter().all(|&offset| offset < 1e-4));
    }
}

pub fn no_ray_leaks_between_tiles(subject: Subject) {
    let mut random = Rng::with_seed(2);
    let whole = DAffine3::from_mat3_translation(rotation(&mut random), DVec3::new(300.0, -20.0, 70.0));
    let tile = raykiln_tests::scenes::soup([
        [[0.0; 3], [0.0, 0.0, 1.0], [1.0, 0.0, 0.0]],
        [[1.0, 0.0, 1.0], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0]],
    ]);
    let tiles = (0..16).map(|n| {
        (0, whole * DAffine3::from_translation(DVec3::new(f64::from(n % 4), 0.0, f64::from(n / 4))))
    });
    let touring = Touring::of(subject, &[alone(tile)], tiles);
    let mut at_seam = |n: u32| {
        let (line, along) =
            (f64::from(1 + n % 3), if n.is_multiple_of(5) { 2.0 } else { 0.1 + random.f64() * 3.8 });
        let target =
            if n.is_multiple_of(2) { DVec3::new(line, 0.0, along) } else { DVec3::new(along, 0.0, line) };
        between(
            whole.transform_point3(target + (point(&mut random) * 3.0).with_y(4.0)),
            whole.transform_point3(target),
        )
    };
    let rays = Vec::from_iter((0..20_000).map(&mut at_seam));
    assert!(
        touring
            .ask(Kind::Any, &rays, &[Field::Occluded])
            .get::<u8>(Field::Occluded)
            .iter()
            .all(|&flag| flag == 1)
    );
}

pub fn a_ray_leaves_a_posed_surface_for_good(subject: Subject) {
    let mut random = Rng::with_seed(5);
    let turned = DAffine3::from_mat3_translation(rotation(&mut random), DVec3::X * 7.0);
    let scenes = [alone(sphere(1)), placed([scattered(&mut random, 20)], [(0, turned)])];
    for scale in [1e-3, 1.0, 1e6] {
        let mut stretch = |away: f64| {
            let sides = point(&mut random).map(|x| 30f64.powf(x.abs() - 0.5).copysign(x)) * scale;
            let linear = rotation(&mut random) * DMat3::from_diagonal(sides) * rotation(&mut random);
            DAffine3::from_mat3_translation(linear, point(&mut random) * away * scale)
        };
        let touring = Touring::of(
            subject,
            &scenes,
            [(0, stretch(0.0)), (0, stretch(1000.0)), (1, stretch(0.0)), (1, stretch(100.0))],
        );
        let rays =
            aimed_rays(&mut random, &Reference::new(&touring.plan.flattened(&scenes, 0, None).0), 10_000);
        let first = touring.ask(
            Kind::Closest,
            &rays,
            &[Field::Hit, Field::Body, Field::Position, Field::Normal, Field::Offset],
        );
        let surfaces = first
            .get(Field::Position)
            .into_iter()
            .zip(first.get(Field::Normal))
            .zip(first.get(Field::Offset));
        // At ever flatter angles.
        let spawned = Vec::from_iter(surfaces.map(|((position, normal), offset)| {
            let up = Vec3::from_array(normal).as_dvec3();
            let way = (up.cross(point(&mut random)) + up * point(&mut random).x * 1e-8f64.powf(random.f64()))
                .as_vec3()
                .into();
            Ray::new(Surface { position, normal, offset }.spawn(way), way)
        }));
        let ids = |table: &raykiln_tests::Table| {
            let hits = table.get::<Hit>(Field::Hit).into_iter().zip(table.get::<u32>(Field::Body));
            Vec::from_iter(hits.map(|(hit, body)| hit.is_hit().then_some((body, hit.triangle))))
        };
        let (own, next) =
            (ids(&first), ids(&touring.ask(Kind::Closest, &spawned, &[Field::Hit, Field::Body])));
        assert!(own.iter().flatten().count() > 7000);
        assert_eq!(
            own.iter().zip(&next).position(|(own, next)| own.is_some() && own == next),
            None,
            "at a scale of {scale}"
        );
    }
}

pub fn points_on_a_far_body_see_each_other(subject: Subject) {
    let mut random = Rng::with_seed(7);
    let (scenes, pose) =
        ([alone(sphere(2))], DAffine3::from_mat3_translation(rotation(&mut random), DVec3::splat(3000.0)));
    let touring = Touring::of(subject, &scenes, [(0, pose)]);
    let reference = Reference::new(&touring.plan.flattened(&scenes, 0, None).0);
    let centre_of = |placed: &raykiln_tests::reference::Placed| {
        (placed.corners.iter().sum::<DVec3>() / 3.0).as_vec3().to_array()
    };
    let points = Vec::from_iter(reference.triangles.iter().map(centre_of));
    let pairs =
        RayArrays::between(points.len().pow(2), Series::from(&points[..]).repeat(points.len()), &points[..]);
    assert!(
        touring
            .ask(Kind::Any, &pairs, &[Field::Visible])
            .get::<u8>(Field::Visible)
            .iter()
            .all(|&flag| flag == 1)
    );
    let outside = RayArrays::between(
        2,
        &[[2990.0f32, 3000.0, 3000.0]][..],
        &[[3010.0f32, 3000.0, 3000.0], [3000.0, 3010.0, 3000.0]][..],
    );
    assert_eq!(touring.ask(Kind::Any, &outside, &[Field::Visible]).get::<u8>(Field::Visible), [0, 1]);
}
