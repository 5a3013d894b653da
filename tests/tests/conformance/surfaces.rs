//! Holes, glass and attributes.

use fastrand::Rng;
use glam::{DAffine3, DVec2, DVec3, Vec2, Vec3, Vec4};
use raykiln_baker::scene::{Look, Scene};
use raykiln_fixtures::sphere;
use raykiln_loader::{Backend, Field, Hit, Kind, Ray};
use raykiln_tests::looks::{Painted, Spot, Viewer, with_looks};
use raykiln_tests::plan::any_pose;
use raykiln_tests::reference::Reference;
use raykiln_tests::scenes::{aimed_rays, alone, jumble, point, thicket, with_neighbours};
use raykiln_tests::{Ignored, Table};

use crate::asking::Asking;
use crate::subject::Subject;
use crate::touring::Touring;

const SHADED: [Field; 6] =
    [Field::Hit, Field::Body, Field::Normal, Field::ShadingNormal, Field::Texcoord, Field::Color];

fn solid(mut scene: Scene) -> Scene {
    scene.materials.iter_mut().for_each(|material| material.look = Look::PLAIN);
    scene
}

/// What a viewer has where a ray meets a triangle. `None` near a border of a hole or of a texel, where rounding decides.
fn painted(
    viewer: &Viewer,
    reference: &Reference,
    (ray, hit): (&Ray, &Hit),
    min_alpha: f64,
) -> Option<Painted> {
    let ([a, b, c], wide) = (reference.placed(hit)?.corners, |vector| Vec3::from(vector).as_dvec3());
    let solved =
        glam::DMat3::from_cols(b - a, c - a, -wide(ray.direction)).inverse() * (wide(ray.origin) - a);
    let (weights, ids) = (solved.truncate(), (hit.instance, hit.triangle));
    let doubt = 1e-5 + 2.0 * weights.distance(Vec2::new(hit.u, hit.v).as_dvec2());
    let at = |step: DVec2| viewer.at(Spot { ids, weights: weights + step * doubt });
    let mut own = at(DVec2::ZERO);
    let is_alike = |other: Painted| {
        let [ours, theirs] = [own, other].map(|it| it.opacity.unwrap_or(-1.0));
        (ours - theirs).abs() < 2e-3
            && (theirs - min_alpha).abs() > 4e-3 * min_alpha.ceil()
            && own.color.abs_diff_eq(other.color, 2e-3)
            && own.texcoord.abs_diff_eq(other.texcoord, 1e-3)
            && own.normal.abs_diff_eq(other.normal, 1e-3)
    };
    let is_sure = [DVec2::X, DVec2::Y, -DVec2::X, -DVec2::Y].map(at).into_iter().all(is_alike);
    own.opacity = own.opacity.filter(|&opacity| opacity >= min_alpha);
    is_sure.then_some(own)
}

/// Asks each kind of query, and compares with the crossings of the solid scene, less those that a viewer sees through. `firsts` has
/// each body's first instance. It returns how many of those there were, and how many others.
fn judge(
    scene: &Scene,
    rays: &[Ray],
    (firsts, min_alpha): (&[u32], f32),
    ask: impl Fn(Kind, &[Field]) -> Table,
) -> [usize; 2] {
    let (viewer, reference) = (Viewer::new(scene), Reference::new(scene));
    let crossings =
        Asking::new(Subject::Backend(Backend::Cpu), &solid(scene.clone())).ask(Kind::All, rays, &SHADED[..3]);
    reference.judge_all(rays, &crossings.by_ray(Field::Hit), &crossings.by_ray(Field::Normal));

    let [closest, first, all] = [Kind::Closest, Kind::First(2), Kind::All].map(|kind| ask(kind, &SHADED));
    let ids = |table: &Table| {
        let of = |(hit, body): (Hit, u32)| {
            hit.is_hit().then(|| (firsts[body as usize] + hit.instance, hit.triangle))
        };
        Vec::from_iter(table.get(Field::Hit).into_iter().zip(table.get(Field::Body)).map(of))
    };
    let [closest_ids, first_ids, all_ids] = [&closest, &first, &all].map(ids);
    let occluded = ask(Kind::Any, &[Field::Occluded]).get::<u8>(Field::Occluded);
    let counts = ask(Kind::Count, &[Field::Count]).get::<u32>(Field::Count);
    let shares = ask(Kind::Transmittance, &[Field::Transmittance]).get::<f32>(Field::Transmittance);
    let (normals, smooth): (Vec<[f32; 3]>, Vec<[f32; 3]>) =
        (all.get(Field::Normal), all.get(Field::ShadingNormal));
    let (texcoords, colors): (Vec<[f32; 2]>, Vec<[f32; 4]>) =
        (all.get(Field::Texcoord), all.get(Field::Color));
    let (closest_hits, closest_colors) =
        (closest.get::<Hit>(Field::Hit), closest.get::<[f32; 4]>(Field::Color));

    let mut totals = [0; 2];
    for (index, (ray, crossings)) in rays.iter().zip(crossings.by_ray::<Hit>(Field::Hit)).enumerate() {
        let seen = |hit: &Hit| {
            Some((
                Some((hit.instance, hit.triangle)),
                painted(&viewer, &reference, (ray, hit), min_alpha.into())?,
            ))
        };
        let Some(mut seen) = crossings.iter().map(seen).collect::<Option<Vec<_>>>() else { continue };
        // Rounding orders surfaces that lie in each other, and only a closest hit takes a triangle as a little wider.
        let Hit { t, u, v, .. } = closest_hits[index];
        if t.is_finite() && u.min(v).min(1.0 - u - v) < 1e-5
            || crossings.array_windows().any(|[a, b]| b.t - a.t < 1e-4 * b.t)
        {
            continue;
        }
        seen.retain(|(_, own)| own.opacity.is_some());
        totals = [totals[0] + crossings.len() - seen.len(), totals[1] + seen.len()];

        let (own, wanted) = (
            all.splits[index] as usize..all.splits[index + 1] as usize,
            Vec::from_iter(seen.iter().map(|it| it.0)),
        );
        assert_eq!(all_ids[own.clone()], wanted, "{ray:?}");
        let padded = [0, 1].map(|place| wanted.get(place).copied().flatten());
        assert_eq!((closest_ids[index], &first_ids[2 * index..][..2]), (padded[0], &padded[..]), "{ray:?}");
        assert_eq!((occluded[index] == 1, counts[index] as usize), (!seen.is_empty(), seen.len()), "{ray:?}");
        let passed: f64 =
            seen.iter().filter_map(|(_, own)| own.opacity).map(|opacity| 1.0 - opacity).product();
        assert!(
            (f64::from(shares[index]) - passed).abs() < 4e-3,
            "{ray:?} lets {} pass, not {passed}",
            shares[index]
        );
        let nearest_color = seen.first().map_or(Vec4::ZERO, |(_, own)| own.color.as_vec4());
        assert!(nearest_color.abs_diff_eq(closest_colors[index].into(), 8e-3), "{ray:?}");
        for (at, (_, Painted { normal, texcoord, color, .. })) in own.zip(seen) {
            let normal = if normal == DVec3::ZERO { normals[at].into() } else { normal.as_vec3() };
            let is_right = normal.abs_diff_eq(smooth[at].into(), 2e-3)
                && texcoord.as_vec2().abs_diff_eq(texcoords[at].into(), 1e-3)
                && color.as_vec4().abs_diff_eq(colors[at].into(), 8e-3);
            assert!(
                is_right,
                "{ray:?} has {:?}, not {:?}",
                (smooth[at], texcoords[at], colors[at]),
                (normal, texcoord, color)
            );
        }
    }
    totals
}

fn assert_enough(totals: impl Iterator<Item = [usize; 2]>, least: usize) {
    let [holes, others] = totals.fold([0; 2], |[holes, others], own| [holes + own[0], others + own[1]]);
    assert!(holes > least && others > least, "{holes} and {others}");
}

pub fn each_kind_of_query_sees_what_a_viewer_does(subject: Subject) {
    let of_seed = |seed| {
        let random = &mut Rng::with_seed(seed);
        let scene = with_looks(if seed % 6 == 5 { thicket(random) } else { jumble(random) }, random);
        let mut rays = aimed_rays(random, &Reference::new(&scene), 500);
        with_neighbours(&mut rays);
        let mut asking =
            Asking::of(subject, &subject.bake_with(&scene, |baker| baker.flatten(seed % 4 == 1)));
        let min_alpha = if seed % 3 == 0 { random.f32() } else { 0.0 };
        if min_alpha > 0.0 {
            asking = asking.ignoring(&Ignored {
                instances: vec![false; scene.instances.len()],
                min_alpha,
                ..Ignored::default()
            });
        }
        judge(&scene, &rays, (&[0], min_alpha), |kind, fields| asking.ask(kind, &rays, fields))
    };
    assert_enough((0..18).map(of_seed), 3000);
}

pub fn rays_that_travel_together_pass_through_the_same_holes(subject: Subject) {
    let mut changed = 0;
    for seed in 0..6 {
        let random = &mut Rng::with_seed(seed);
        let scene = with_looks(jumble(random), random);
        let (bundle, aimed) = (subject.bake(&scene), aimed_rays(random, &Reference::new(&scene), 12));
        let mut beside = |ray: Ray| {
            let direction = Vec3::from(ray.direction);
            Ray::new(ray.origin, (direction + point(random).as_vec3() * direction.length() * 0.02).into())
        };
        let rays = Vec::from_iter(aimed.into_iter().flat_map(|ray| [ray; 32]).map(&mut beside));
        let [alone, solid] = [scene.clone(), solid(scene)].map(|scene| {
            let tracer = Subject::Backend(Backend::Cpu).builder().build(&subject.bake(&scene)).unwrap();
            Vec::from_iter(rays.iter().map(|ray| tracer.closest_hit(ray)))
        });
        let together = subject.answers_together(&bundle, &rays);
        assert!(together.hits.iter().map(Hit::is_hit).eq(together.occluded));
        if subject.is_exact() || bundle.has_holes() {
            assert_eq!(together.hits, alone);
        }
        changed += alone.iter().zip(solid).filter(|&(own, solid)| *own != solid).count();
    }
    assert!(changed > 100, "{changed}");
}

pub fn a_world_has_the_surfaces_of_its_bodies(subject: Subject) {
    let of_seed = |seed| {
        let random = &mut Rng::with_seed(seed);
        let scenes = [with_looks(jumble(random), random)];
        let poses = Vec::from_iter(
            (0..1 + seed % 3)
                .map(|index| DAffine3::from_translation(DVec3::X * index as f64) * any_pose(random)),
        );
        let touring = Touring::of(subject, &scenes, poses.into_iter().map(|pose| (0, pose)));
        let (mut whole, firsts) = touring.plan.flattened(&scenes, 0, None);
        whole.materials = scenes[0].materials.clone();
        let rays = aimed_rays(random, &Reference::new(&whole), 400);
        judge(&whole, &rays, (&firsts, 0.0), |kind, fields| touring.ask(kind, &rays, fields))
    };
    assert_enough((0..9).map(of_seed), 500);
}

pub fn a_deformable_mesh_keeps_its_holes_and_not_its_normals(subject: Subject) {
    let random = &mut Rng::with_seed(2);
    let mut scene = with_looks(alone(sphere(2)), random);
    let mesh = &mut scene.meshes[0];
    (mesh.primitives[0].material, mesh.shading.normals) =
        (Some(0), vec![[1.0, 0.0, 0.0]; mesh.vertices.len()]);
    mesh.shading.colors = mesh.vertices.iter().map(|&[x, ..]| [1.0, 1.0, 1.0, x.abs()]).collect();
    let scenes = [scene];
    let mut touring = Touring::new(subject, &scenes, 1).also_deformable(&scenes);
    let body = touring.add(1, DAffine3::IDENTITY);
    let mut bent = scenes[0].clone();
    bent.meshes[0].vertices.iter_mut().for_each(|[x, y, _]| *x += *y * *y);
    bent.meshes[0].shading.normals.clear();
    touring.reshape(body, bent.meshes[0].vertices.iter().map(|vertex| vertex.map(f64::from)).collect());
    let rays = aimed_rays(random, &Reference::new(&bent), 1000);
    assert_enough(
        [judge(&bent, &rays, (&[0], 0.0), |kind, fields| touring.ask(kind, &rays, fields))].into_iter(),
        50,
    );
}
