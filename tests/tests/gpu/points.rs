//! Points in large batches, and in users' programs.

use bytemuck::{cast_slice, zeroed_vec};
use fastrand::Rng;
use raykiln_baker::Baker;
use raykiln_loader::{Backend, Hit, Tracer};
use raykiln_tests::plan::{any_pose, rows_of};
use raykiln_tests::programs::{NEAR, with_program};
use raykiln_tests::reference::Reference;
use raykiln_tests::scenes::{aimed_rays, jumble, point};
use raykiln_tests::{bake, empty_cache};

use crate::share_gpu;

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_program_finds_the_points_that_a_query_does() {
    let (_gpu, (_folder, cache), random) = (share_gpu(), empty_cache(), &mut Rng::with_seed(8));
    let scene = jumble(random);
    let points =
        Vec::from_iter(aimed_rays(random, &Reference::new(&scene), 3000).iter().map(|ray| ray.origin));
    let baker = Baker::new(cache.clone()).backend(Backend::Cuda);
    let bundle = with_program(baker, NEAR, |baker| baker.bake_scene(&scene)).unwrap().bundle;
    let [cpus, cuda, optix] = [Backend::Cpu, Backend::Cuda, Backend::Optix].map(|backend| {
        let builder = || Tracer::builder().backend(backend).cache(cache.clone());
        let world = builder().build_world(1).unwrap();
        world.body(&bundle).add().unwrap();
        world.body(&bundle).pose(&[rows_of(any_pose(&mut Rng::with_seed(1)))]).add().unwrap();
        let filtered =
            |it: &Tracer| it.filtered(&it.filter().ignore_instances([1]).build().unwrap()).unwrap();
        let tracer = builder().build(&bundle).unwrap();
        [filtered(&tracer), tracer, Tracer::clone(&world)]
    });
    for (gpu, cpu) in cuda.iter().chain(&optix).zip(cpus.iter().cycle()) {
        let mut hits = vec![Hit::MISS; points.len()];
        let [mut positions, mut distances, mut windings] =
            [3, 1, 1].map(|width| zeroed_vec::<f32>(width * points.len()));
        let launch = gpu.launch("near", &[points.len() as u64]).unwrap().input("points", &points);
        let launch = launch.output("hits", &mut hits).output("positions", &mut positions);
        launch.output("distances", &mut distances).output("windings", &mut windings).run().unwrap();

        let nearest = cpu.closest_points(&points, f32::INFINITY).unwrap();
        assert!(nearest.iter().map(|it| it.hit).eq(hits));
        assert!(
            nearest
                .iter()
                .map(|it| it.position.map(|x| x as f32))
                .eq(cast_slice::<_, [f32; 3]>(&positions).iter().copied())
        );
        assert!(
            distances == cpu.signed_distance(&points, f32::INFINITY).unwrap()
                && windings == cpu.winding_number(&points).unwrap()
        );
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn points_that_are_sorted_keep_their_own_answers() {
    let (_gpu, random) = (share_gpu(), &mut Rng::with_seed(9));
    let bundle = bake(&jumble(random), Backend::Cpu);
    let mut points =
        Vec::from_iter((0..200_003).map(|_| (point(random) * 1e3f64.powf(random.f64())).to_array()));
    points[..5000].fill([0.5; 3]);
    points[77_777] = [f64::NAN; 3];
    let [cpu, cuda] =
        [Backend::Cpu, Backend::Cuda].map(|it| Tracer::builder().backend(it).build(&bundle).unwrap());
    assert!(
        cuda.signed_distance(&points, f32::INFINITY).unwrap()
            == cpu.signed_distance(&points, f32::INFINITY).unwrap()
    );
}
