//! Origins and directions that lie apart.

use bytemuck::cast_slice;
use fastrand::Rng;
use raykiln_loader::{Field, Kind, Ray, Ray64, RayArrays, RaySource, Series};
use raykiln_tests::reference::Reference;
use raykiln_tests::scenes::{aimed_rays, jumble};

use crate::asking::Asking;
use crate::subject::Subject;

pub fn strided_and_broadcast_arrays_give_the_hits_of_their_rays(subject: Subject) {
    let mut random = Rng::with_seed(8);
    let scene = jumble(&mut random);
    let (mut rays, asking) =
        (aimed_rays(&mut random, &Reference::new(&scene), 70), Asking::new(subject, &scene));
    rays.iter_mut().for_each(|ray| *ray = ray.within(random.f32(), 0.9 + random.f32()));
    let wide = Vec::from_iter(rays.iter().map(|&ray| Ray64::from(ray)));
    let assert_same = |arrays: RayArrays<&[u8]>, whole: RaySource| {
        for kind in [Kind::Closest, Kind::All] {
            let fields = [Field::Hit, Field::Position, Field::Ray];
            for fields in [&fields[..1], &fields] {
                asking.ask(kind, &arrays, fields).assert_identical(&asking.ask(kind, whole, fields));
            }
        }
    };
    let column = |first: usize, count| Series::new(&cast_slice(&rays)[4 * first..], count, size_of::<Ray>());
    let wide_column =
        |first: usize| Series::new(&cast_slice(&wide)[8 * first..], 70, size_of::<Ray64>()).in_f64();
    assert_same(
        RayArrays::new(70, column(0, 70), column(3, 70)).tmin(column(6, 70)).tmax(column(7, 70)),
        (&rays).into(),
    );
    assert_same(
        RayArrays::new(70, wide_column(0), column(3, 70)).tmin(wide_column(6)).tmax(column(7, 70)),
        (&wide).into(),
    );

    // Of the shape (3, 70, 11), with one tmin for all.
    let each =
        |n: usize| Ray::new(rays[n / 11 % 70].origin, rays[n % 11].direction).within(0.1, rays[n / 770].tmax);
    let broadcast = RayArrays::new(2310, column(0, 70).repeat(11), column(3, 11));
    let whole = Vec::from_iter((0..2310).map(each));
    assert_same(broadcast.within(0.1, 0.0).tmax(column(7, 3).repeat(770)), (&whole).into());
    let from_one = Vec::from_iter(rays.iter().map(|ray| Ray::new(rays[0].origin, ray.direction)));
    assert_same(RayArrays::new(70, column(0, 1), column(3, 70)), (&from_one).into());
}
