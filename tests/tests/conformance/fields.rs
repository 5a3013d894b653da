//! What can be asked of a hit, and leaving from there.

use fastrand::Rng;
use glam::{DAffine3, DMat3, DVec3, Vec3};
use raykiln_baker::scene::Mesh;
use raykiln_baker::scene::Scene;
use raykiln_fixtures::{Shape, cuboid, height_grid, sphere};
use raykiln_loader::{Field, Hit, Kind, Ray, Ray64, RayArrays, Surface};
use raykiln_tests::Table;
use raykiln_tests::reference::Reference;
use raykiln_tests::scenes::{aimed_rays, between, jumble, placed, point, rotation, scattered, with_ids};

use crate::asking::Asking;
use crate::subject::Subject;

const OF_SURFACE: [Field; 5] = [Field::Hit, Field::Position, Field::Position64, Field::Normal, Field::Offset];

fn surfaces<T: bytemuck::Pod>(table: &Table, position: Field) -> Vec<Surface<T>> {
    let parts = table.get(position).into_iter().zip(table.get(Field::Normal)).zip(table.get(Field::Offset));
    parts.map(|((position, normal), offset)| Surface { position, normal, offset }).collect()
}

pub fn every_field_is_the_same_alone_and_with_the_others(subject: Subject) {
    let mut random = Rng::with_seed(3);
    let mut scene = with_ids(jumble(&mut random), &mut random);
    scene.keeps_attributes = true;
    for mesh in scene.meshes.iter_mut().skip(1) {
        let mut polygon = 7;
        mesh.polygons.resize_with(mesh.triangles.len(), || {
            polygon += [0, 0, 1, 1, 1, 0, 1, 0, 1, 5][random.usize(..10)];
            polygon
        });
    }
    let (rays, asking) =
        (aimed_rays(&mut random, &Reference::new(&scene), 600), Asking::new(subject, &scene));
    for kind in [Kind::Closest, Kind::First(2), Kind::All] {
        let fields = Vec::from_iter(Field::ALL.iter().copied().filter(|field| field.suits(Kind::All)));
        let together = asking.ask(kind, &rays, &fields);
        fields.iter().for_each(|&field| asking.ask(kind, &rays, &[field]).assert_identical(&together));

        let ids = [
            Field::Body,
            Field::Node,
            Field::Mesh,
            Field::Primitive,
            Field::PrimitiveTriangle,
            Field::Material,
            Field::Polygon,
        ];
        let ids = ids.map(|field| together.get::<u32>(field));
        for (place, hit) in together.get::<Hit>(Field::Hit).into_iter().enumerate() {
            let expected = scene.instances.get(hit.instance as usize).map_or([u32::MAX; 7], |instance| {
                let Mesh { primitives, polygons, .. } = &scene.meshes[instance.mesh as usize];
                let run = primitives.iter().rfind(|it| it.first_triangle <= hit.triangle).unwrap();
                let within = hit.triangle - run.first_triangle;
                [
                    0,
                    2 * hit.instance,
                    100 + instance.mesh,
                    run.source_primitive,
                    within,
                    run.material.unwrap_or(u32::MAX),
                    polygons.get(hit.triangle as usize).copied().unwrap_or(hit.triangle),
                ]
            });
            assert_eq!(ids.each_ref().map(|array| array[place]), expected);
        }
    }
}

pub fn a_position_is_as_exact_as_its_triangle_however_far_the_ray_came(subject: Subject) {
    let mut random = Rng::with_seed(4);
    for site in [DVec3::ZERO, DVec3::new(500_000.3, 40.0, -5_000_000.2)] {
        let scene = placed([sphere(1)], [(0, DAffine3::from_mat3_translation(rotation(&mut random), site))]);
        let (reference, asking) = (Reference::new(&scene), Asking::new(subject, &scene));
        let aims =
            Vec::from_iter((0..500).map(|_| {
                [point(&mut random).normalize() * 1e5, point(&mut random) * 0.4].map(|it| site + it)
            }));
        let rays = Vec::from_iter(aims.iter().map(|&[from, to]| Ray64::new(from.into(), (to - from).into())));
        let mut tables = vec![asking.ask(Kind::Closest, &rays, &OF_SURFACE)];
        let rounded = Vec::from_iter(rays.iter().map(Ray64::rounded));
        tables.extend((site == DVec3::ZERO).then(|| asking.ask(Kind::Closest, &rounded, &OF_SURFACE)));
        for table in &tables {
            let positions = table.get::<DVec3>(Field::Position64);
            assert!(
                positions.iter().map(|position| position.as_vec3()).eq(table.get::<Vec3>(Field::Position))
            );
            for (hit, position) in table.get::<Hit>(Field::Hit).iter().zip(positions) {
                let placed = reference.placed(hit).unwrap();
                assert!(
                    placed.normal.dot(position - placed.corners[0]).abs() < 2e-7
                        && position.distance(site) < 1.0 + 1e-6
                );
            }
        }
        let gaps = tables[0].get::<DVec3>(Field::Position64).into_iter().zip(&aims);
        assert!(
            gaps.map(|(position, &[from, to])| (position - to).reject_from(to - from).length())
                .all(|gap| gap < 1e-6)
        );
    }
    let miss = Asking::new(subject, &placed([], [])).ask(
        Kind::Closest,
        &[Ray::new([0.0; 3], [1.0; 3])],
        &OF_SURFACE,
    );
    assert!(miss.get::<Vec3>(Field::Position)[0].is_nan() && miss.get::<f32>(Field::Offset) == [0.0]);
}

fn scaled(shape: &Shape, scale: f64) -> Shape {
    Shape {
        vertices: shape.vertices.iter().map(|vertex| vertex.map(|x| x * scale as f32)).collect(),
        ..shape.clone()
    }
}

/// Scenes of each size, with meshes of that size and with instances that scale them to it.
fn scenes_of_every_size(random: &mut Rng) -> Vec<(f64, Scene)> {
    let scene = |scale: f64| {
        let mut stretch = |scale: f64, away: f64| {
            let sides = point(random).map(|x| 30f64.powf(x.abs() - 0.5).copysign(x)) * scale;
            DAffine3::from_mat3_translation(
                rotation(random) * DMat3::from_diagonal(sides),
                point(random) * away,
            )
        };
        let instances = [
            (0, DAffine3::IDENTITY),
            (1, stretch(1.0, 10.0 * scale)),
            (1, stretch(-1.0, 1000.0 * scale)),
            (2, stretch(scale, 0.0)),
            (3, stretch(-scale, 100.0 * scale)),
        ];
        let floor = scaled(&cuboid([-50.0, -1.0, -50.0], [50.0, 0.0, 50.0]), scale);
        (
            scale,
            placed([floor, scaled(&sphere(1), scale), height_grid(3, 1), scattered(random, 20)], instances),
        )
    };
    [1e-3, 0.3, 1.0, 700.0, 1e6].map(scene).into()
}

pub fn a_spawned_ray_never_hits_its_own_triangle(subject: Subject) {
    let mut random = Rng::with_seed(5);
    for (scale, scene) in scenes_of_every_size(&mut random) {
        let (reference, asking) = (Reference::new(&scene), Asking::new(subject, &scene));
        let rays = aimed_rays(&mut random, &reference, 10_000);
        let wide = Vec::from_iter(rays.iter().map(|&ray| Ray64::from(ray)));
        let first = asking.ask(Kind::Closest, &rays, &OF_SURFACE);
        let first64 =
            asking.ask(Kind::Closest, &wide, &[Field::Hit, Field::Position64, Field::Normal, Field::Offset]);
        // Any way, at ever flatter angles, and along an edge.
        let mut way = |hit: &Hit| {
            let Some(placed) = reference.placed(hit) else { return Vec3::X };
            let [a, b, _] = placed.corners;
            let tangent = if random.u8(0..4) == 0 {
                (b - a).normalize()
            } else {
                placed.normal.cross(point(&mut random))
            };
            (tangent + placed.normal * point(&mut random).x * 1e-8f64.powf(random.f64())).as_vec3()
        };
        let [hits, hits64] = [&first, &first64].map(|table| table.get::<Hit>(Field::Hit));
        let leaving = |(surface, hit): (Surface, &Hit)| {
            let way = way(hit).into();
            Ray::new(surface.spawn(way), way)
        };
        let spawned = Vec::from_iter(surfaces(&first, Field::Position).into_iter().zip(&hits).map(leaving));
        let leaving = |(surface, hit): (Surface<f64>, &Hit)| {
            let way = way(hit).as_dvec3().into();
            Ray64::new(surface.spawn(way), way)
        };
        let spawned64 =
            Vec::from_iter(surfaces(&first64, Field::Position64).into_iter().zip(&hits64).map(leaving));
        for kind in [Kind::Closest, Kind::First(1)] {
            let next =
                [asking.ask(kind, &spawned, &[Field::Hit]), asking.ask(kind, &spawned64, &[Field::Hit])];
            for (own, next) in [&hits, &hits64].into_iter().zip(next) {
                let is_own = |(own, next): &(&Hit, Hit)| {
                    own.is_hit() && (own.instance, own.triangle) == (next.instance, next.triangle)
                };
                assert_eq!(
                    own.iter().zip(next.get(Field::Hit)).find(is_own),
                    None,
                    "{kind:?} at a scale of {scale}"
                );
                assert!(own.iter().filter(|hit| hit.is_hit()).count() > 7000);
            }
        }
        // What occludes is some other triangle.
        let occluded = asking.ask(Kind::Any, &spawned, &[Field::Occluded]).get::<u8>(Field::Occluded);
        let closest = asking.ask(Kind::Closest, &spawned, &[Field::Hit]).get::<Hit>(Field::Hit);
        assert_eq!(
            occluded.iter().zip(&closest).position(|(&flag, hit)| flag == 1 && !hit.is_hit()),
            None,
            "{scale}"
        );
    }
}

pub fn a_spawned_ray_skips_no_other_surface(subject: Subject) {
    let mut random = Rng::with_seed(6);
    for scale in [1e-3, 1.0, 1e6] {
        // The faces of a sheet that is a hundred thousand times as wide as it is thick.
        let sheet = scaled(&cuboid([-0.5, 0.0, -0.5], [0.5, 1e-5, 0.5]), scale);
        let transform = DAffine3::from_mat3(rotation(&mut random) * -1.0);
        let asking = Asking::new(subject, &placed([sheet], [(0, transform)]));
        let mut ray = |_| {
            let target = point(&mut random).with_y(0.0) * 0.4;
            let [from, to] =
                [target + DVec3::Y * 1e3, target].map(|it| transform.transform_point3(it * scale));
            between(from, to)
        };
        let rays = Vec::from_iter((0..500).map(&mut ray));
        let first = asking.ask(Kind::Closest, &rays, &OF_SURFACE);
        // From so far, either face may be the first.
        let inwards = |surface: Surface| {
            let way = surface.normal.map(|part| -part);
            Ray::new(surface.spawn(way), way)
        };
        let spawned = Vec::from_iter(surfaces(&first, Field::Position).into_iter().map(inwards));
        let gaps = asking.ask(Kind::Closest, &spawned, &[Field::T]).get::<f32>(Field::T);
        assert!(
            gaps.iter().all(|&gap| (0.8e-5..1.01e-5).contains(&(f64::from(gap) / scale))),
            "{scale}: {gaps:?}"
        );
        assert!(asking.counts(&spawned).iter().all(|&count| count == 1));
    }
}

pub fn points_on_a_surface_see_each_other_unless_something_lies_between(subject: Subject) {
    let mut random = Rng::with_seed(7);
    for site in [DVec3::ZERO, DVec3::new(500_000.3, 40.0, -5_000_000.2)] {
        // The inside of a ball, which a closed wall divides. Some points lie a hair from that wall.
        let here = DAffine3::from_mat3_translation(rotation(&mut random) * 30.0, site);
        let scene =
            placed([sphere(2), cuboid([0.01, -2.0, -2.0], [0.011, 2.0, 2.0])], [(0, here), (1, here)]);
        let (reference, asking) = (Reference::new(&scene), Asking::new(subject, &scene));
        let on_ball = |index: usize| {
            let [a, b, c] = reference.triangles[random.usize(0..128)].corners;
            let hair = here.transform_point3(point(&mut random).with_x(0.0099) * DVec3::new(1.0, 0.5, 0.5));
            [a, a.midpoint(b), a.lerp(b.lerp(c, random.f64()), random.f64()), hair][index % 4]
        };
        let points = Vec::from_iter((0..60).map(on_ball).map(|point| point.to_array()));
        let side = |point: &[f64; 3]| here.inverse().transform_point3((*point).into()).x < 0.0105;
        let expected = Vec::from_iter(
            points.iter().flat_map(|a| points.iter().map(move |b| u8::from(side(a) == side(b)))),
        );

        let rounded = Vec::from_iter(points.iter().map(|point| point.map(|x| x as f32)));
        let widths: [raykiln_loader::Series<_>; 2] = [points[..].into(), rounded[..].into()];
        let widths = &widths[..if site == DVec3::ZERO { 2 } else { 1 }];
        for (from, to) in widths.iter().flat_map(|from| widths.iter().map(move |to| (*from, *to))) {
            let pairs = RayArrays::between(60 * 60, from.repeat(60), to);
            let table = asking.ask(Kind::Any, &pairs, &[Field::Visible]);
            assert!(table.get::<u8>(Field::Visible) == expected && table.invalid_rays == 0, "at {site}");
        }
        let unknown = RayArrays::between(60, &[[f32::NAN; 3]][..], &points[..]);
        let table = asking.ask(Kind::Any, &unknown, &[Field::Visible]);
        assert_eq!((table.get::<u8>(Field::Visible), table.invalid_rays), (vec![0; 60], 60));
    }
}
