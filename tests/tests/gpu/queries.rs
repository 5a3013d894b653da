//! Filters, counts and lists of hits, for rays in GPU memory and for long queries from the host.

use fastrand::Rng;
use glam::DAffine3;
use raykiln_kernels::cuda::{Buffer, Context, Device, Stream};
use raykiln_loader::{Backend, Bundle, DeviceQuery, Field, Kind, Ray, RayArrays, Series, Tracer};
use raykiln_tests::reference::Reference;
use raykiln_tests::scenes::{aimed_rays, instance, jumble, with_ids};
use raykiln_tests::{Ignored, Table, bake, empty_cache};

use crate::share_gpu;

/// Some rays have many more hits than a pool has room for at first, and every hundredth is invalid.
fn example(ray_count: usize) -> (Bundle, Ignored, Vec<Ray>) {
    let mut random = Rng::with_seed(8);
    let mut scene = jumble(&mut random);
    scene.instances.extend([instance(0, DAffine3::IDENTITY); 50]);
    let mut scene = with_ids(scene, &mut random);
    scene.keeps_attributes = true;
    let mut rays = aimed_rays(&mut random, &Reference::new(&scene), ray_count);
    rays.iter_mut().step_by(100).for_each(|ray| ray.direction = [0.0; 3]);
    (
        bake(&scene, Backend::Cuda),
        Ignored { material: Some(1), cull: None, ..Ignored::at_random(&scene, &mut random) },
        rays,
    )
}

fn fields_of(kind: Kind) -> Vec<Field> {
    Vec::from_iter(Field::ALL.iter().copied().filter(|&field| field.suits(kind) && field != Field::Steps))
}

/// Each GPU back end with the CPU, under the same filter.
fn on_both(bundle: &Bundle, ignored: &Ignored, test: impl Fn(&Tracer, &Tracer)) {
    let (_folder, cache) = empty_cache();
    let start = |backend| Tracer::builder().backend(backend).cache(cache.clone()).build(bundle).unwrap();
    let [cpu, gpus @ ..] = [Backend::Cpu, Backend::Cuda, Backend::Optix]
        .map(start)
        .map(|it| it.filtered(&ignored.filter(&it)).unwrap());
    for tracer in gpus {
        tracer.prepare().unwrap();
        let prepared = tracer.counters();
        test(&tracer, &cpu);
        assert_eq!(tracer.counters(), prepared);
    }
    let again = start(Backend::Cuda);
    assert!(again.prepare().is_ok() && again.counters().compilations == 0);
}

fn table_in_place(
    tracer: &Tracer,
    stream: &Stream,
    query: DeviceQuery,
    (kind, rays): (Kind, usize),
) -> Table {
    let (fields, context, counter) =
        (fields_of(kind), stream.context(), Buffer::from_slice(stream, &[0u64]).unwrap());
    let (query, splits) =
        (query.count_invalid_rays(counter.address()), Buffer::<u64>::new(context, rays + 1).unwrap());
    let (mut arrays, mut rows) = (Vec::new(), rays * kind.places());
    let mut room = |rows: usize| {
        arrays.extend(fields.iter().map(|field| Buffer::<u8>::new(context, rows * field.bytes()).unwrap()));
        Vec::from_iter(fields.iter().copied().zip(arrays.iter().map(Buffer::address)))
    };
    // SAFETY: the buffers and the stream are of the tracer's context, and the reads below wait.
    unsafe {
        if kind == Kind::All {
            rows = tracer.all_hits_on_gpu(query, splits.address(), stream.handle(), room).unwrap();
        } else {
            let query = room(rows).into_iter().fold(query, |query, (field, array)| query.field(field, array));
            tracer.enqueue(query, stream.handle()).unwrap();
        }
    }
    let mut table = Table::unwritten(&fields, rows);
    table.each().zip(arrays).for_each(|((_, bytes), array)| array.read(stream, 0, bytes).unwrap());
    table.splits = splits.read_vec(stream, if kind == Kind::All { rays + 1 } else { 0 }).unwrap();
    table.invalid_rays = counter.read_vec(stream, 1).unwrap()[0];
    table
}

const KINDS: [Kind; 5] = [Kind::All, Kind::Closest, Kind::Any, Kind::Count, Kind::First(3)];

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn rays_in_gpu_memory_get_every_kind_and_field() {
    let (_gpu, (bundle, ignored, rays)) = (share_gpu(), example(20_000));
    on_both(&bundle, &ignored, |tracer, cpu| {
        let stream = Stream::new(&Context::primary(Device::open(0).unwrap()).unwrap()).unwrap();
        let (copy, bytes) =
            (Buffer::from_slice(&stream, &rays).unwrap(), bytemuck::cast_slice::<_, u8>(&rays));
        fn fan<M: Copy>(origins: M, directions: M) -> RayArrays<M> {
            RayArrays::new(
                300 * 77,
                Series::new(origins, 300, 32).repeat(77),
                Series::new(directions, 77, 64),
            )
        }
        for kind in KINDS {
            for count in [rays.len(), 1, 0] {
                let found = table_in_place(
                    tracer,
                    &stream,
                    DeviceQuery::new(kind, copy.address(), count),
                    (kind, count),
                );
                found.assert_identical(&Table::of(cpu, kind, rays[..count].into(), &fields_of(kind)));
            }
            let query = DeviceQuery::of_arrays(kind, fan(copy.address(), copy.address() + 12));
            let expected = Table::of(cpu, kind, (&fan(bytes, &bytes[12..])).into(), &fields_of(kind));
            table_in_place(tracer, &stream, query, (kind, 300 * 77)).assert_identical(&expected);
        }
        assert!(cpu.all_hits(&rays, &[]).unwrap().len() > 8 * rays.len());
    });
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn long_queries_from_the_host_are_joined_in_order() {
    let (_gpu, (bundle, ignored, rays)) = (share_gpu(), example(150_000));
    on_both(&bundle, &ignored, |tracer, cpu| {
        let bytes = bytemuck::cast_slice::<_, u8>(&rays);
        let fan = RayArrays::new(
            3 * 70_001,
            Series::new(bytes, 3, 32).repeat(70_001),
            Series::new(&bytes[12..], 70_001, 64),
        );
        for (kind, rays) in KINDS.into_iter().flat_map(|kind| [(kind, (&rays).into()), (kind, (&fan).into())])
        {
            let fields = if kind == Kind::All {
                vec![Field::Hit, Field::Ray, Field::Position]
            } else {
                fields_of(kind)
            };
            Table::of(tracer, kind, rays, &fields).assert_identical(&Table::of(cpu, kind, rays, &fields));
        }
        let [found, expected] = [tracer, cpu].map(|it| it.first_hits(&rays[1..3], 200_000).unwrap());
        assert!(found == expected);
    });
}
