//! Queries that do not fit their tracer.

use raykiln_fixtures::{cuboid, sphere};
use raykiln_loader::{Backend, Cull, Error, Field, Hit, Query, Ray, RayArrays, Series, Tracer};
use raykiln_tests::bake;
use raykiln_tests::scenes::alone;

fn tracer(shape: raykiln_fixtures::Shape) -> Tracer {
    Tracer::builder().backend(Backend::Cpu).build(&bake(&alone(shape), Backend::Cpu)).unwrap()
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, Error>, why: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(why), "{message}");
}

#[test]
fn a_filter_is_of_one_bundle_and_names_only_what_that_has() {
    let (cube, ball) = (tracer(cuboid([-1.0; 3], [1.0; 3])), tracer(sphere(1)));
    let insides = cube.filter().cull(Cull::Front).build().unwrap();
    assert_refused(ball.filtered(&insides), "from another bundle");
    assert_refused(cube.filter().ignore_instances([1]).build(), "there is no instance #1: the scene has 1");
    assert_refused("backs".parse::<Cull>(), "those are back, front, single-sided, single-sided-front");

    let (filtered, ray) =
        (cube.filtered(&insides).unwrap().on_cpu(), Ray::new([0.0, 0.0, 3.0], [0.0, 0.0, -1.0]));
    assert_eq!([cube.closest_hit(&ray).t, filtered.closest_hit(&ray).t], [2.0, 4.0]);
    assert_eq!([&cube, &filtered].map(|tracer| tracer.is_occluded(&ray.within(0.0, 3.0))), [true, false]);
}

#[test]
fn arrays_and_fields_must_fit_their_query() {
    let (tracer, rays, points) = (tracer(sphere(0)), [Ray::new([0.0; 3], [1.0; 3]); 2], [[0f32; 3]; 3]);
    assert_refused(
        tracer.count_hits(&RayArrays::new(4, &points[..], &points[..1])),
        "the origins are 3, which does not fit 4 rays",
    );
    assert_refused(
        tracer.count_hits(&RayArrays::new(3, &points[..], Series::from(&points[..]).repeat(0))),
        "the directions are 3, for 0",
    );
    let short = Series::new(&[0u8; 35][..], 3, 12);
    assert_refused(
        tracer.all_hits(&RayArrays::new(3, short, &points[..]), &[]),
        "the origins reach past the end",
    );
    assert_refused(tracer.visible(&points, &points[..2]), "3 points have 2 others");
    assert_eq!(tracer.visible(&points[..1], &[[0.1; 3], [9.0; 3], [0.0; 3]]).unwrap(), [true, false, true]);

    assert_refused(tracer.first_hits(&rays, 0), "at least one");
    assert_refused(
        tracer.trace(Query::first(&rays, 3).field(Field::Hit, &mut [Hit::MISS; 2])),
        "2 rays of 3 hits have room for 2",
    );
    assert_refused(tracer.all_hits(&rays, &[Field::Count]), "a list of hits has no field count");
}

#[test]
fn a_query_that_would_ignore_what_it_is_given_is_refused() {
    use raykiln_loader::{Backend, Bundle, Field, Kind, Query, Ray, RayArrays, Sight, Tracer};
    let cube = Bundle::open("golden/0.1/cube.rkb").unwrap();
    let tracer = Tracer::builder().backend(Backend::Cpu).build(&cube).unwrap();
    let (rays, point) = ([Ray::new([0.0; 3], [1.0; 3])], [[0f32; 3]]);
    let between = RayArrays::between(1, &point[..], &point[..]).within(0.5, 1.0);
    let mut sight = Sight::new(1);
    (sight.tmin, sight.range) = (Some(5.0), 1.0);
    let refusals = [
        (
            tracer.trace(Query::new(Kind::Nearest, &rays[..]).field(Field::Distance, &mut [0f32])).err(),
            "these are rays",
        ),
        (tracer.trace(Query::visible(&between, &mut [false])).err(), "takes no tmin or tmax"),
        (
            tracer.trace(Query::closest(&rays[..]).field(Field::Position, &mut [[0f64; 3]])).err(),
            "Position64",
        ),
        (tracer.count_hits(&RayArrays::new(1 << 60, &point[..], &point[..])).err(), "no memory"),
        (sight.rays(&point).err(), "beyond the range"),
    ];
    for (error, words) in refusals {
        assert!(error.is_some_and(|error| error.to_string().contains(words)), "{words}");
    }
}

#[test]
fn a_scene_with_no_finite_place_is_refused() {
    use raykiln_baker::scene::Scene;
    for edit in [|it: &mut Scene| it.origin[0] = f64::NAN, |it: &mut Scene| it.meshes[0].centre[0] = f64::NAN]
    {
        let mut scene = raykiln_tests::scenes::alone(raykiln_fixtures::cuboid([0.0; 3], [1.0; 3]));
        edit(&mut scene);
        let error = raykiln_baker::Baker::in_memory().bake_scene(&scene).unwrap_err();
        assert!(error.to_string().contains("is not finite"), "{error}");
    }
}
