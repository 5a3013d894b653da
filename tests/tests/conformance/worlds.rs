//! Bodies under poses.

use bytemuck::cast_slice;
use fastrand::Rng;
use glam::{DAffine3, DMat3, DVec3, Vec3};
use raykiln_baker::scene::Scene;
use raykiln_fixtures::{cuboid, sphere};
use raykiln_loader::{Backend, Cull, Field, Hit, Kind, Ray, Ray64, RayArrays, RaySource, Series};
use raykiln_tests::plan::any_pose;
use raykiln_tests::reference::Reference;
use raykiln_tests::scenes::{aimed_rays, alone, between, jumble, placed, point, with_ids};
use raykiln_tests::{Answers, Ignored, Table};

use crate::subject::Subject;
use crate::touring::Touring;

const KINDS: [Kind; 5] = [Kind::Closest, Kind::Any, Kind::Count, Kind::First(3), Kind::All];

const LEFT_OUT: [Field; 4] = [Field::Steps, Field::ShadingNormal, Field::Texcoord, Field::Color];

fn fields_of(kind: Kind) -> Vec<Field> {
    Field::ALL.iter().copied().filter(|&field| field.suits(kind) && !LEFT_OUT.contains(&field)).collect()
}

/// Asks each kind of query in some environment, and compares with brute force. Returns how many hits there were.
pub fn judge(touring: &Touring, scenes: &[Scene], ignores_a_body: bool, random: &mut Rng) -> usize {
    let (environment, ignored) =
        (random.usize(0..touring.plan.environments), random.choice(touring.worlds[0].bodies()));
    let rays = aimed_rays(random, &Reference::new(&touring.plan.flattened(scenes, environment, None).0), 150);
    let ignored = ignored.filter(|_| ignores_a_body);
    let (whole, firsts) = touring.plan.flattened(scenes, environment, ignored);
    let column = |first: usize| Series::new(&cast_slice(&rays)[4 * first..], rays.len(), size_of::<Ray>());
    let ids = [environment as u32, ignored.unwrap_or(u32::MAX)];
    let arrays =
        RayArrays::new(rays.len(), column(0), column(3)).environment(&ids[..1]).ignore_body(&ids[1..]);

    let [closest, any, counts, first, all] = KINDS.map(|kind| touring.ask(kind, &arrays, &fields_of(kind)));
    let in_whole = |(hit, body): (Hit, u32)| match hit.is_hit() {
        true => Hit { instance: firsts[body as usize] + hit.instance, ..hit },
        false => hit,
    };
    let hits = |table: &Table| {
        Vec::from_iter(table.get(Field::Hit).into_iter().zip(table.get(Field::Body)).map(in_whole))
    };
    let (reference, occluded) =
        (Reference::new(&whole), any.get::<u8>(Field::Occluded).iter().map(|&it| it == 1).collect());
    let answers =
        Answers { hits: hits(&closest), normals: closest.get(Field::Normal), occluded, invalid_rays: 0 };
    reference.judge(&rays, &answers);
    let (listed, first) = (hits(&all), hits(&first));
    let lists = Vec::from_iter(
        all.splits.array_windows().map(|&[start, end]| listed[start as usize..end as usize].to_vec()),
    );
    reference.judge_all(&rays, &lists, &all.by_ray(Field::Normal));
    for ((list, count), first) in lists.iter().zip(counts.get::<u32>(Field::Count)).zip(first.chunks(3)) {
        assert!(list.len() == count as usize && list.iter().chain(&[Hit::MISS; 3]).take(3).eq(first));
    }
    let positions = closest.get::<DVec3>(Field::Position64).into_iter().zip(&answers.normals);
    for ((ray, hit), (position, normal)) in
        rays.iter().zip(&answers.hits).zip(positions).filter(|((_, hit), _)| hit.is_hit())
    {
        let [origin, direction, normal] =
            [ray.origin, ray.direction, *normal].map(|it| Vec3::from(it).as_dvec3());
        let (along, steepness) =
            (origin + direction * f64::from(hit.t), direction.normalize().dot(normal).abs());
        // The flatter a ray meets a surface, the less sure its `t` is.
        assert!(
            along.distance(position) * steepness.min(0.01) < 1e-5,
            "{along} is not {position}, at {steepness}"
        );
    }
    listed.len()
}

pub fn a_world_equals_its_scene_baked_whole_after_any_changes(subject: Subject) {
    let (mut random, mut met) = (Rng::with_seed(16), 0);
    let scenes =
        [with_ids(jumble(&mut random), &mut random), alone(sphere(1)), jumble(&mut random), placed([], [])];
    for environments in [1, 3] {
        let mut touring = Touring::new(subject, &scenes, environments);
        for round in 0..10 {
            (0..round).for_each(|_| touring.change_at_random(&mut random));
            met += judge(&touring, &scenes, round % 2 == 0, &mut random);
        }
    }
    assert!(met > 5000, "{met}");
}

pub fn one_body_at_the_identity_has_its_tracers_bits(subject: Subject) {
    let mut random = Rng::with_seed(3);
    for scene in
        [with_ids(jumble(&mut random), &mut random), placed([sphere(2)], [(0, any_pose(&mut random))])]
    {
        let mut rays = aimed_rays(&mut random, &Reference::new(&scene), 1500);
        rays.iter_mut()
            .step_by(7)
            .for_each(|ray| *ray = ray.within(random.f32() * 3.0 - 2.0, random.f32() * 3.0));
        let from_afar = |ray: &Ray| {
            let Ray64 { origin, direction, .. } = (*ray).into();
            Ray64::new((DVec3::from(origin) - DVec3::from(direction) * 1e5).into(), direction)
        };
        let (far, touring) = (
            Vec::from_iter(rays.iter().map(from_afar)),
            Touring::of(subject, &[scene], [(0, DAffine3::IDENTITY)]),
        );
        let tracer = subject.builder().build(&touring.bundles[0]).unwrap();
        for (kind, rays) in
            KINDS.into_iter().flat_map(|kind| [(kind, RaySource::from(&rays)), (kind, (&far).into())])
        {
            touring.ask(kind, rays, &fields_of(kind)).assert_identical(&Table::of(
                &tracer,
                kind,
                rays,
                &fields_of(kind),
            ));
        }
        // These take a tracer's plain kernels, and a lone body's.
        for (kind, fields) in
            [(Kind::Closest, &[Field::Hit, Field::Normal, Field::Body][..]), (Kind::Any, &[Field::Occluded])]
        {
            touring.ask(kind, &rays, fields).assert_identical(&Table::of(
                &tracer,
                kind,
                (&rays).into(),
                fields,
            ));
        }
    }
}

pub fn a_lone_body_may_be_moved_hidden_or_broken(subject: Subject) {
    let ray = [Ray::new([0.5, 0.25, 5.0], [0.0, 0.0, -1.0])];
    for (scale, is_visible, t) in
        [(1.0, true, 4.0), (2.0, true, 3.0), (1.0, false, f32::INFINITY), (0.0, true, f32::INFINITY)]
    {
        let pose = DAffine3::from_scale(DVec3::splat(scale));
        let mut touring = Touring::of(subject, &[alone(cuboid([-1.0; 3], [1.0; 3]))], [(0, pose)]);
        touring.worlds.iter().for_each(|world| world.set_visible(&[0], &[is_visible]).unwrap());
        touring.plan.bodies[0].is_visible = vec![is_visible];
        subject.assert_values(&touring.ask(Kind::Closest, &ray, &[Field::T]).get(Field::T), &[t]);
        let occluded = touring.ask(Kind::Any, &ray, &[Field::Occluded]).get::<u8>(Field::Occluded);
        assert_eq!(occluded, [u8::from(t.is_finite())]);
    }
}

pub fn coincident_bodies_come_by_their_ids_however_many(subject: Subject) {
    let twice = placed([cuboid([-1.0; 3], [1.0; 3])], [(0, DAffine3::IDENTITY); 2]);
    let touring = Touring::of(subject, &[twice], [(0, DAffine3::from_translation(DVec3::Z)); 21]);
    // From near, and from so far that the ray is brought up to each body.
    for height in [5.0, 500.0] {
        let rays = [Ray::new([0.5, 0.25, height], [0.0, 0.0, -1.0])];
        let faces = [height - 2.0, height].into_iter();
        let expected =
            Vec::from_iter(faces.flat_map(|t| (0..42).map(move |index| (t, index / 2, index % 2))));
        for kind in [Kind::Closest, Kind::First(16), Kind::First(50), Kind::All] {
            let table = touring.ask(kind, &rays, &[Field::Hit, Field::Body]);
            let found = table.get::<Hit>(Field::Hit).into_iter().zip(table.get::<u32>(Field::Body));
            let count = if kind == Kind::All { 84 } else { kind.places() };
            assert_eq!(
                Vec::from_iter(found.map(|(hit, body)| (hit.t, body, hit.instance))),
                expected[..count]
            );
        }
    }
}

pub fn a_broken_pose_harms_no_other_body(subject: Subject) {
    let dependent = DMat3::from_cols_array(&[0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]);
    let poses = [
        DAffine3::NAN,
        DAffine3::ZERO,
        DAffine3::from_translation(DVec3::INFINITY),
        DAffine3::from_translation(DVec3::Z),
        DAffine3::from_scale(DVec3::new(1.0, 1.0, 0.0)),
        DAffine3::from_mat3(dependent),
        DAffine3::from_scale(DVec3::splat(1e39)),
        // These two are whole, but far away and tiny.
        DAffine3::from_translation(DVec3::splat(-9e33)),
        DAffine3::from_scale(DVec3::splat(1e-45)),
    ];
    let touring = Touring::of(subject, &[alone(cuboid([-1.0; 3], [1.0; 3]))], poses.map(|pose| (0, pose)));
    let table =
        touring.ask(Kind::All, &[Ray::new([0.05, 0.025, 5.0], [0.0, 0.0, -1.0])], &[Field::T, Field::Body]);
    assert_eq!((table.get::<f32>(Field::T), table.get::<u32>(Field::Body)), (vec![3.0, 5.0], vec![3, 3]));
    for world in &touring.worlds {
        assert_eq!(world.broken_poses().unwrap(), 6);
        world.set_poses(&[0, 1], &[[0.0f32, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0], [0.0; 7]]).unwrap();
        world.remove(2).unwrap();
        assert_eq!(world.broken_poses().unwrap(), 4);
    }
}

pub fn each_of_thousands_of_bodies_is_found(subject: Subject) {
    let mut random = Rng::with_seed(4);
    // On a lattice, in no order; and at each power of two, which makes the tree deep.
    let mut places =
        Vec::from_iter((0..3000).map(|n| DVec3::new(f64::from(n % 60), 0.0, f64::from(n / 60)) * 3.0));
    places.extend(
        (8..21).flat_map(|power| [DVec3::X, DVec3::Z, DVec3::NEG_ONE].map(|way| way * f64::from(1 << power))),
    );
    random.shuffle(&mut places);
    let touring = Touring::of(
        subject,
        &[alone(sphere(1))],
        places.iter().map(|&at| (0, DAffine3::from_translation(at))),
    );
    let rays =
        Vec::from_iter(places.iter().map(|&at| between(at + (point(&mut random) * 0.5).with_y(4.0), at)));
    assert!(
        touring
            .ask(Kind::Closest, &rays, &[Field::Body])
            .get::<u32>(Field::Body)
            .into_iter()
            .eq(0..rays.len() as u32)
    );
    let along_a_row = [Ray::new([-5.0, 0.1, 3.2], [1.0, 0.0, 0.0])];
    assert_eq!(touring.ask(Kind::Count, &along_a_row, &[Field::Count]).get::<u32>(Field::Count), [120]);
}

/// Filters are put together on the host, so the CUDA source has no part of its own in this.
pub fn a_filter_holds_for_each_bundle_that_has_its_parts(subject: Subject) {
    let mut random = Rng::with_seed(9);
    let scenes = [with_ids(jumble(&mut random), &mut random), alone(cuboid([99.0; 3], [101.0; 3]))];
    let touring = Touring::of(subject, &scenes, [(1, DAffine3::IDENTITY)]);
    let (world, tracer) =
        (&touring.worlds[0], Subject::Backend(Backend::Cpu).builder().build(&touring.bundles[0]).unwrap());
    let own = Ignored { material: None, cull: None, ..Ignored::at_random(&scenes[0], &mut random) };
    assert_eq!(world.body(&touring.bundles[0]).filter(&own.filter(&tracer)).add().unwrap(), 1);
    let rays = aimed_rays(&mut random, &Reference::new(&scenes[0]), 1000);
    let rays = Vec::from_iter(rays.into_iter().map(|ray| ray.within(0.0, 1.2)));

    let of_world = world
        .filtered(&world.filter().ignore_materials(["paint 1"]).cull(Cull::Front).build().unwrap())
        .unwrap();
    let both = Ignored { material: Some(1), cull: Some(Cull::Front), ..own.clone() };
    for (found, ignored) in [(&**world, own), (&of_world, both)] {
        let expected = tracer.filtered(&ignored.filter(&tracer)).unwrap();
        for kind in KINDS {
            let fields = Vec::from_iter(fields_of(kind).into_iter().filter(|&field| field != Field::Body));
            Table::of(found, kind, (&rays).into(), &fields).assert_identical(&Table::of(
                &expected,
                kind,
                (&rays).into(),
                &fields,
            ));
        }
    }
    let at_cube = Ray::new([100.0, 100.5, 95.0], [0.0, 0.0, 1.0]);
    assert_eq!([world.closest_hit(&at_cube).t, of_world.closest_hit(&at_cube).t], [4.0, 6.0]);
}
