//! Unusual placements.

use fastrand::Rng;
use glam::{DAffine3, DMat3, DVec3, Vec3};
use raykiln_cache_format::parts::packs::PACK;
use raykiln_cache_format::parts::scene::PLACEMENTS;
use raykiln_cache_format::parts::tree::LEAF;
use raykiln_fixtures::{affine, cuboid, height_grid, sphere};
use raykiln_loader::Ray;
use raykiln_tests::reference::Reference;
use raykiln_tests::scenes::{aimed_rays, between, jumble, placed, point, rotation, soup, thicket};

use crate::subject::Subject;

fn scale(x: f64, y: f64, z: f64) -> DMat3 {
    DMat3::from_diagonal(DVec3::new(x, y, z))
}

/// One beside the other along X.
fn in_a_row(linears: &[DMat3]) -> impl Iterator<Item = (u32, DAffine3)> {
    (0..).zip(linears).map(|(place, &linear)| {
        (0, DAffine3::from_mat3_translation(linear, DVec3::X * f64::from(place * 20)))
    })
}

pub fn mirrored_sheared_and_unevenly_scaled(subject: Subject) {
    let mut random = Rng::with_seed(6);
    let shear = DMat3::from_cols_array(&[1.0, 0.0, 0.0, 2.5, 1.0, 0.0, -0.7, 0.4, 1.0]);
    let linears = [
        scale(-1.0, 1.0, 1.0),
        scale(-1.0, -1.0, 1.0),
        -DMat3::IDENTITY,
        shear,
        -shear,
        rotation(&mut random) * scale(5.0, 0.01, -1.0),
    ];
    let scene = placed([sphere(2)], in_a_row(&linears));
    assert!(subject.probe(&scene, &mut random, 5000) > 0.8);

    // However it is placed, a closed shape shows its front to the outside.
    let inwards = |index: usize| {
        let centre = affine(scene.instances[index % linears.len()].rows()).translation;
        between(centre + point(&mut random).normalize() * 9.0, centre)
    };
    let rays: Vec<Ray> = (0..600).map(inwards).collect();
    for (ray, normal) in rays.iter().zip(subject.judged(&scene, &rays).normals) {
        assert!(Vec3::from(normal).dot(ray.direction.into()) < 0.0, "{ray:?} sees a back: {normal:?}");
    }
}

pub fn scaled_flat_or_to_nothing(subject: Subject) {
    let mut random = Rng::with_seed(7);
    let nearly_flat =
        |random: &mut Rng, height| rotation(random) * scale(1.0, height, 1.0) * DMat3::from_rotation_x(0.3);
    let linears = [
        DMat3::ZERO,
        scale(1.0, 0.0, 0.0),
        scale(1.0, 0.0, 1.0),
        DMat3::IDENTITY,
        scale(1.0, 1e-12, 1.0),
        nearly_flat(&mut random, 1e-9),
        nearly_flat(&mut random, -1e-9),
        rotation(&mut random) * scale(-2.0, 0.0, 0.5),
    ];
    let scene = placed([height_grid(4, 2)], in_a_row(&linears));
    assert!(subject.probe(&scene, &mut random, 3000) > 0.8);

    let hits = subject
        .judged(
            &scene,
            &[0.0, 20.5, 41.25]
                .map(|x| Ray::new([x, 3.0, if x > 40.0 { 1.5 } else { 0.0 }], [0.0, -1.0, 0.0])),
        )
        .hits;
    assert_eq!((hits[0].is_hit(), hits[1].is_hit(), hits[2].instance), (false, false, 2));
    subject.assert_values(&[hits[2].t], &[3.0]);
}

pub fn coincident_instances_give_the_lowest_id(subject: Subject) {
    // Boxes of different depths share their top face. Those placed once share a GAS; the other is instanced.
    let shapes = [1.0, 2.0, 3.0].map(|depth| cuboid([0.0, 0.0, -depth], [1.0, 1.0, 0.0]));
    for order in [[0, 1, 0, 2, 0], [1, 0, 0, 0, 2], [2, 1, 0, 0, 0]] {
        let scene = placed(shapes.clone(), order.map(|mesh| (mesh, DAffine3::IDENTITY)));
        let hit = subject.judged(&scene, &[Ray::new([0.25, 0.5, 2.0], [0.0, 0.0, -1.0])]).hits[0];
        subject.assert_values(&[hit.t], &[2.0]);
        assert!(hit.instance == 0 || !subject.is_exact());
    }
}

pub fn far_away_vertices_keep_their_precision(subject: Subject) {
    let centre = DVec3::new(528_980.0, 183_526.0, 6_378_137.0);
    let corners = [[-4.0, -4.0, 0.0], [4.0, -4.0, 0.0], [0.0, 4.0, 0.0]]
        .map(|offset| (centre + DVec3::from(offset)).as_vec3().into());
    let scene = placed([soup([corners])], [(0, DAffine3::from_translation(-centre))]);
    let t = subject.judged(&scene, &[Ray::new([0.1, 0.1, 0.001], [0.0, 0.0, -1.0])]).hits[0].t;
    assert!((t - 0.001).abs() < 1e-9, "t is {t}");
}

pub fn random_scenes_agree_with_brute_force(subject: Subject) {
    // Each start of OptiX takes long.
    for seed in 0..if subject.is_exact() { 40 } else { 12 } {
        println!("seed {seed}");
        let mut random = Rng::with_seed(seed);
        let scene = jumble(&mut random);
        let mut rays = aimed_rays(&mut random, &Reference::new(&scene), 1500);
        for ray in &mut rays[..500] {
            let tmin = random.f32() * 2.0 - 0.5;
            *ray = ray.within(tmin, tmin + random.f32());
        }
        subject.judged(&scene, &rays);
    }
}

pub fn overlapping_instances_are_opened_and_keep_their_hits(subject: Subject) {
    let mut random = Rng::with_seed(8);
    let scene = thicket(&mut random);
    let placements = subject.bake(&scene).scene().records(&PLACEMENTS).unwrap();
    let pairs = placements.iter().filter(|placement| placement.root & LEAF != 0).count();
    assert!(pairs > 100 && placements.len() - pairs > 20, "{pairs} of {}", placements.len());
    assert!(subject.probe(&scene, &mut random, 3000) > 0.8);
}

pub fn a_flattened_scene_keeps_its_hits(subject: Subject) {
    let mut random = Rng::with_seed(18);
    for _ in 0..4 {
        let scene = jumble(&mut random);
        let reference = Reference::new(&scene);
        let (bundle, rays) = (
            subject.bake_with(&scene, |baker| baker.flatten(true)),
            aimed_rays(&mut random, &reference, 1000),
        );
        reference.judge(&rays, &subject.try_answers(&bundle, &rays).unwrap());
        let counts = bundle.mesh_triangles().unwrap().into_iter().map(|mesh| mesh.indices.len());
        assert!(counts.eq(scene.meshes.iter().map(|mesh| mesh.triangles.len())));
    }
}

pub fn a_scene_of_many_packs_keeps_its_hits(subject: Subject) {
    let mut random = Rng::with_seed(19);
    let shapes = Vec::from_iter((0..9).map(|seed| height_grid(45 * (seed % 3), seed.into())));
    let turned =
        |mesh: u32| (mesh, DAffine3::from_mat3_translation(rotation(&mut random), point(&mut random) * 30.0));
    let scene = placed(shapes, Vec::from_iter((0..9).map(turned)));
    assert!(subject.bake(&scene).entry().portable.iter().filter(|part| part.kind() == PACK).count() > 2);
    assert!(subject.probe(&scene, &mut random, 200) > 0.5);
}
