//! Hits are as right far from zero, and on huge triangles, as anywhere.

use fastrand::Rng;
use glam::{DAffine3, DMat3, DVec3, Vec3};
use raykiln_baker::scene::{Mesh, Scene};
use raykiln_fixtures::{cuboid, sphere};
use raykiln_loader::{Field, Kind, Ray, Ray64, RayArrays};
use raykiln_tests::reference::Reference;
use raykiln_tests::scenes::{alone, instance, placed, point, rotation, soup};

use crate::asking::Asking;
use crate::subject::Subject;

/// Between two powers of ten, evenly by its logarithm.
fn magnitude(random: &mut Rng, least: f64, greatest: f64) -> f64 {
    10f64.powf(least + (greatest - least) * random.f64())
}

/// A point well inside a triangle, and its unit normal.
fn inside([a, b, c]: [DVec3; 3], random: &mut Rng) -> (DVec3, DVec3) {
    (a.lerp(b.lerp(c, 0.1 + 0.8 * random.f64()), 0.1 + 0.8 * random.f64()), (b - a).cross(c - a).normalize())
}

/// Aims at each triangle, which is the only one of its instance, from a millimetre to thirty metres away.
fn assert_right_to_a_tenth_of_a_millimetre(
    subject: Subject,
    scene: &Scene,
    triangles: &[[DVec3; 3]],
    random: &mut Rng,
) {
    let mut aim = |corners| {
        let ((target, normal), distance) = (inside(corners, random), magnitude(random, -3.0, 1.5));
        let away = (normal + point(random) * 0.4).normalize();
        (Ray64::new((target + away * distance).into(), (-away).into()), distance)
    };
    let (rays, distances): (Vec<_>, Vec<_>) =
        triangles.iter().flat_map(|&corners| [corners; 200]).map(&mut aim).unzip();
    for (index, (hit, distance)) in
        subject.answers64(scene, &rays).hits.into_iter().zip(distances).enumerate()
    {
        let is_right = hit.instance as usize == index / 200 && (f64::from(hit.t) - distance).abs() < 1e-4;
        assert!(is_right, "{:?} gets {hit:?}, not {distance}", rays[index]);
    }
}

const CORNERS: [DVec3; 3] =
    [DVec3::new(-0.4, 0.0, -0.3), DVec3::new(0.6, 0.1, -0.2), DVec3::new(0.1, -0.1, 0.5)];

pub fn f64_rays_are_right_to_a_tenth_of_a_millimetre_at_any_site(subject: Subject) {
    for seed in 0..8 {
        let random = &mut Rng::with_seed(seed);
        let (mut scene, mut triangles) = (Scene::default(), Vec::new());
        for index in 0..9 {
            let site = point(random).normalize() * if index == 0 { 0.0 } else { magnitude(random, 5.0, 7.0) };
            let linear = rotation(random) * DMat3::from_diagonal(DVec3::splat(magnitude(random, -2.0, 2.5)));
            let placement = DAffine3::from_mat3_translation(linear, site);
            let corners = CORNERS.map(|corner| placement.transform_point3(corner));
            // Far by its transform, or by its vertices.
            let (vertices, transform) =
                if index % 2 == 0 { (CORNERS, placement) } else { (corners, DAffine3::IDENTITY) };
            scene.meshes.push(Mesh::from_f64(&vertices.map(Into::into), vec![[0, 1, 2]]).unwrap());
            scene.instances.push(instance(index, transform));
            triangles.push(corners);
        }
        assert_right_to_a_tenth_of_a_millimetre(subject, &scene, &triangles, random);
    }
}

pub fn far_f32_vertices_under_one_transform_are_as_right(subject: Subject) {
    let random = &mut Rng::with_seed(1);
    let sites = [DVec3::ZERO, DVec3::new(5e5, 0.0, 5e6), DVec3::new(-7e6, 4e6, 3e5)];
    let shapes = sites.map(|site| soup([CORNERS.map(|corner| (site + corner * 100.0).as_vec3().into())]));
    let turn = DAffine3::from_mat3(rotation(random));
    let scene = placed(shapes, (0..3).map(|mesh| (mesh, turn)));
    let triangles = Vec::from_iter(Reference::new(&scene).triangles.iter().map(|placed| placed.corners));
    assert_right_to_a_tenth_of_a_millimetre(subject, &scene, &triangles, random);
}

/// From so far away that `f32` cannot tell which triangle the ray is in.
pub fn f64_rays_leak_through_no_closed_mesh(subject: Subject) {
    let (random, centre) = (&mut Rng::with_seed(2), DVec3::new(5e5, 0.3, 5e6));
    let scene = placed([sphere(4)], [(0, DAffine3::from_mat3_translation(rotation(random), centre))]);
    let reference = Reference::new(&scene);
    let mut aim = |_| {
        let [a, b, _] = random.choice(&reference.triangles).unwrap().corners;
        let seam = a.lerp(b, random.f64());
        let away = (seam - centre + point(random) * 0.3) * magnitude(random, 0.0, 4.0);
        Ray64::new((seam + away).into(), (-away).into())
    };
    let hits = subject.answers64(&scene, &Vec::from_iter((0..20_000).map(&mut aim))).hits;
    assert_eq!(hits.iter().find(|hit| (hit.t - 1.0).abs() > 1e-5), None);
}

pub fn the_error_in_t_does_not_grow_with_the_triangle(subject: Subject) {
    for seed in 0..10 {
        let random = &mut Rng::with_seed(seed);
        let (half, is_level) = (10f64.powi(seed as i32 / 2), seed % 2 == 0);
        let turn = if is_level { DMat3::IDENTITY } else { rotation(random) };
        let corner = |x: f64, z: f64| (turn * DVec3::new(x, 0.0, z) * half).as_vec3().to_array();
        let [a, b, c, d] = [corner(-1.0, -1.0), corner(1.0, -1.0), corner(1.0, 1.0), corner(-1.0, 1.0)];
        let scene = placed([soup([[a, b, c], [a, c, d]])], [(0, DAffine3::IDENTITY)]);
        let reference = Reference::new(&scene);

        let (mut rays, mut exact) = (Vec::new(), Vec::new());
        while rays.len() < 2000 {
            let corners = reference.triangles[rays.len() / 2 % 2].corners;
            let (target, normal) = inside(corners, random);
            let towards = (point(random) * 0.4 - normal).as_vec3();
            let origin =
                (target - towards.as_dvec3() * magnitude(random, -3.0, -1.0).max(half * 2e-7)).as_vec3();
            exact.extend([
                normal.dot(corners[0] - origin.as_dvec3()) / normal.dot(towards.as_dvec3()),
                f64::INFINITY,
            ]);
            rays.extend([towards, -towards].map(|direction| Ray::new(origin.into(), direction.into())));
        }
        for ((ray, hit), exact) in rays.iter().zip(subject.judged(&scene, &rays).hits).zip(exact) {
            let t = f64::from(hit.t);
            assert!(
                t == exact || (t / exact - 1.0).abs() < 2e-5,
                "{half} wide: {ray:?} gets {t}, not {exact}"
            );
        }
    }
}

pub fn what_overflows_hides_nothing_else(subject: Subject) {
    let at = |size: f32| CORNERS.map(|corner| (corner.as_vec3() * size + Vec3::X * (size - 1.0)).to_array());
    let scaled = DAffine3::from_scale(DVec3::splat(1e6));
    let mut scenes =
        vec![placed([soup([at(1.0)]), soup([at(1e30)])], [(0, scaled), (1, scaled), (1, scaled)])];
    // OptiX refuses a GAS that has both.
    if subject.is_exact() {
        scenes.push(placed([soup([at(1.0)]), soup([at(1e30)])], [(0, scaled), (1, scaled)]));
        scenes.push(placed([soup([at(1.0), at(1e30)])], [(0, scaled)]));
        scenes.push(placed([soup([at(1.0), at(1e27)])], [(0, scaled), (0, scaled)]));
    }
    for scene in scenes {
        let hit = subject.judged(&scene, &[Ray::new([1e5, 1e6, 0.0], [0.0, -1e6, 0.0])]).hits[0];
        assert_eq!((hit.instance, hit.triangle), (0, 0));
    }
}

pub fn f64_rays_and_eyes_are_as_right_from_any_distance(subject: Subject) {
    let (mut random, asking) = (Rng::with_seed(9), Asking::new(subject, &alone(cuboid([-1.0; 3], [1.0; 3]))));
    for distance in [30.0, 1e4, 1e6, 1e8] {
        // To the top face, as near as 10⁻⁴ to its edges and to its diagonal.
        let mut aim = |_| {
            let (near_edge, eye) =
                (1.0 - 1e-4f64.powf(random.f64()), point(&mut random).with_y(0.5) * distance);
            [eye, DVec3::new(near_edge, 1.0, (near_edge - 1e-4) * point(&mut random).x.signum())]
        };
        let aims = Vec::from_iter((0..1000).map(&mut aim));
        let rays = Vec::from_iter(aims.iter().map(|&[from, to]| Ray64::new(from.into(), (to - from).into())));
        for kind in [Kind::Closest, Kind::First(1)] {
            let table = asking.ask(kind, &rays, &[Field::T, Field::Position64]);
            assert!(table.get::<f32>(Field::T).iter().all(|&t| (t - 1.0).abs() <= f32::EPSILON));
            let positions = table.get::<DVec3>(Field::Position64);
            assert!(
                positions.iter().zip(&aims).all(|(position, [_, to])| position.distance(*to) < 1e-6),
                "{distance}"
            );
        }
        // A hit's own t is within limits that are both that t.
        let all = asking.ask(Kind::All, &rays, &[Field::T]).by_ray::<f32>(Field::T);
        let pinned =
            Vec::from_iter(rays.iter().zip(&all).map(|(ray, own)| ray.within(own[0].into(), own[0].into())));
        assert!(
            all.iter().all(|own| own.len() == 2) && asking.counts(&pinned).iter().all(|&count| count > 0)
        );

        let [eyes, points] = [0, 1].map(|end| Vec::from_iter(aims.iter().map(|aim| aim[end].to_array())));
        for (from, to) in [(&eyes, &points), (&points, &eyes)] {
            let table =
                asking.ask(Kind::Any, &RayArrays::between(1000, &from[..], &to[..]), &[Field::Visible]);
            assert_eq!(table.get::<u8>(Field::Visible), [1; 1000], "{distance}");
        }
    }
}
