//! What rays pass through.

use fastrand::Rng;
use glam::DAffine3;
use raykiln_baker::scene::Primitive;
use raykiln_fixtures::cuboid;
use raykiln_loader::{Cull, Field, Hit, Kind, Ray, Ray64};
use raykiln_tests::reference::Reference;
use raykiln_tests::scenes::{aimed_rays, jumble, placed, thicket, with_ids, with_neighbours};
use raykiln_tests::{Answers, Ignored};

use crate::asking::Asking;
use crate::subject::Subject;

pub fn each_kind_and_filter_agrees_with_brute_force(subject: Subject) {
    for seed in 0..16 {
        let mut random = Rng::with_seed(seed);
        let scene =
            with_ids(if seed % 4 == 3 { thicket(&mut random) } else { jumble(&mut random) }, &mut random);
        let ignored = Ignored::at_random(&scene, &mut random);
        let (reference, asking) =
            (ignored.reference(&scene), Asking::new(subject, &scene).ignoring(&ignored));
        let mut rays = aimed_rays(&mut random, &reference, 400);
        with_neighbours(&mut rays);
        let wide = Vec::from_iter(rays.iter().map(|&ray| Ray64::from(ray)));
        for source in [(&rays).into(), (&wide).into()] {
            let source: raykiln_loader::RaySource = source;
            reference.judge(&rays, &Answers::of_tables(|kind, fields| asking.ask(kind, source, fields)));
            let all = asking.ask(Kind::All, source, &[Field::Hit, Field::Normal]);
            reference.judge_all(&rays, &all.by_ray(Field::Hit), &all.by_ray(Field::Normal));
        }
    }
}

pub fn a_filter_gives_the_hits_of_a_scene_baked_without_those_parts(subject: Subject) {
    let mut changed = 0;
    for seed in 0..8 {
        let mut random = Rng::with_seed(seed);
        let scene = with_ids(jumble(&mut random), &mut random);
        let ignored = Ignored { cull: None, ..Ignored::at_random(&scene, &mut random) };
        // What is left out keeps its number, and has no area.
        let mut without = scene.clone();
        for mesh in &mut without.meshes {
            for (triangle, corners) in (0..).zip(&mut mesh.triangles) {
                let material =
                    mesh.primitives.iter().rfind(|it| it.first_triangle <= triangle).unwrap().material;
                *corners = if material.is_some() && material == ignored.material { [0; 3] } else { *corners };
            }
        }
        for (instance, _) in
            without.instances.iter_mut().zip(&ignored.instances).filter(|(_, is_ignored)| **is_ignored)
        {
            *instance = raykiln_baker::scene::Instance::new(instance.mesh, [[0.0; 4]; 3]);
        }
        let rays = aimed_rays(&mut random, &Reference::new(&scene), 600);
        let whole = Asking::new(subject, &scene);
        let unfiltered = whole.counts(&rays);
        let both = [whole.ignoring(&ignored), Asking::new(subject, &without)];
        for kind in
            [Kind::All, Kind::First(2), Kind::Closest].into_iter().take(2 + usize::from(subject.is_exact()))
        {
            let [filtered, baked] = both.each_ref().map(|asking| asking.ask(kind, &rays, &[Field::Hit]));
            // The other bake pairs triangles otherwise, and so rounds otherwise.
            let is_same = |(a, b): (Hit, Hit)| {
                (a.instance, a.triangle) == (b.instance, b.triangle)
                    && (a == b || (a.t - b.t).abs() < 1e-5 * a.t)
            };
            assert!(
                filtered.splits == baked.splits
                    && filtered.get(Field::Hit).into_iter().zip(baked.get(Field::Hit)).all(is_same),
                "seed {seed}"
            );
        }
        changed += both[0].counts(&rays).iter().zip(unfiltered).filter(|&(&count, all)| count < all).count();
    }
    assert!(changed > 1000, "{changed}");
}

pub fn an_ignored_face_hides_no_coincident_one(subject: Subject) {
    let mirrored = DAffine3::from_scale([1.0, 1.0, -1.0].into());
    let mut scene = placed([cuboid([-1.0; 3], [1.0; 3])], [(0, DAffine3::IDENTITY), (0, mirrored)]);
    scene = with_ids(scene, &mut Rng::with_seed(0));
    scene.meshes[0].primitives = vec![Primitive::new(0, 0, Some(0))];
    let rays = Vec::from_iter(
        glam::Vec3::AXES
            .iter()
            .flat_map(|&axis| [axis, -axis])
            .map(|way| Ray::new((way * -3.0).into(), way.into())),
    );
    for (cull, t) in [(None, 2.0), (Some(Cull::Back), 2.0), (Some(Cull::SingleSidedFront), 4.0)] {
        let asking = Asking::new(subject, &scene).ignoring(&Ignored {
            instances: vec![true, false],
            cull,
            ..Ignored::default()
        });
        let hits = asking.ask(Kind::Closest, &rays, &[Field::Hit]).get::<Hit>(Field::Hit);
        assert!(hits.iter().all(|hit| (hit.t, hit.instance) == (t, 1)), "{cull:?}: {hits:?}");
    }
}
