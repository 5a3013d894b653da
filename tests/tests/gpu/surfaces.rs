//! Alpha and attributes in users' programs, and in their own OptiX pipelines.

use bytemuck::zeroed_vec;
use fastrand::Rng;
use raykiln_baker::Baker;
use raykiln_baker::scene::AlphaMode;
use raykiln_kernels::cuda::{Context, Device};
use raykiln_loader::optix::Options;
use raykiln_loader::{Backend, Field, Hit, Kind, Tracer};
use raykiln_tests::looks::with_looks;
use raykiln_tests::plan::{any_pose, rows_of};
use raykiln_tests::programs::{SHADE, with_program};
use raykiln_tests::reference::Reference;
use raykiln_tests::scenes::{aimed_rays, jumble};
use raykiln_tests::{Masking, Table, bake, empty_cache};

use crate::share_gpu;

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_program_sees_the_surfaces_that_a_query_does() {
    let (_gpu, (_folder, cache), random) = (share_gpu(), empty_cache(), &mut Rng::with_seed(8));
    let mut scene = with_looks(jumble(random), random);
    let rays = aimed_rays(random, &Reference::new(&scene), 5000);
    for has_holes in [true, false] {
        scene.materials.iter_mut().filter(|_| !has_holes).for_each(|it| it.look.alpha = AlphaMode::Opaque);
        let baker = Baker::new(cache.clone()).backend(Backend::Cuda);
        let bundle = with_program(baker, SHADE, |baker| baker.bake_scene(&scene)).unwrap().bundle;
        assert_eq!(bundle.has_holes(), has_holes);
        let [cpus, cuda, optix] = [Backend::Cpu, Backend::Cuda, Backend::Optix].map(|backend| {
            let builder = || Tracer::builder().backend(backend).cache(cache.clone());
            let world = builder().build_world(1).unwrap();
            world.body(&bundle).add().unwrap();
            world.body(&bundle).pose(&[rows_of(any_pose(&mut Rng::with_seed(1)))]).add().unwrap();
            [builder().build(&bundle).unwrap(), Tracer::clone(&world)]
        });
        for ((gpu, cpu), min_alpha) in
            cuda.iter().chain(&optix).zip(cpus.iter().cycle()).flat_map(|it| [(it, 0.0), (it, 0.6)])
        {
            let filtered = |tracer: &Tracer| match min_alpha > 0.0 {
                true => tracer.filtered(&tracer.filter().min_alpha(min_alpha).build().unwrap()).unwrap(),
                false => tracer.clone(),
            };
            let (gpu, cpu, count) = (filtered(gpu), filtered(cpu), rays.len());
            let mut hits = vec![Hit::MISS; count];
            let [mut normals, mut texcoords, mut colors, mut shares] =
                [3, 2, 4, 1].map(|width| zeroed_vec::<f32>(width * count));
            let launch =
                gpu.launch("shade", &[count as u64]).unwrap().input("rays", &rays).output("hits", &mut hits);
            let launch = launch.output("normals", &mut normals).output("texcoords", &mut texcoords);
            launch.output("colors", &mut colors).output("shares", &mut shares).run().unwrap();

            let fields = [Field::Hit, Field::ShadingNormal, Field::Texcoord, Field::Color];
            let expected = Table::of(&cpu, Kind::Closest, (&rays).into(), &fields);
            assert!(hits == expected.get::<Hit>(Field::Hit));
            let is_near =
                |found: &[f32], wanted: Vec<f32>| found.iter().zip(wanted).all(|(a, b)| (a - b).abs() < 1e-5);
            assert!(
                is_near(&normals, expected.get(Field::ShadingNormal))
                    && is_near(&texcoords, expected.get(Field::Texcoord))
            );
            assert!(
                is_near(&colors, expected.get(Field::Color))
                    && is_near(&shares, cpu.transmittance(&rays).unwrap())
            );
        }
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn an_any_hit_program_can_test_for_holes() {
    let (_gpu, random) = (share_gpu(), &mut Rng::with_seed(8));
    let scene = with_looks(jumble(random), random);
    let (rays, mut options) = (aimed_rays(random, &Reference::new(&scene), 5000), Options::default());
    options.any_hit = true;
    let bundle = Baker::in_memory()
        .optix_options(options)
        .unwrap()
        .bake_bundle(&bake(&scene, Backend::Cpu))
        .unwrap()
        .bundle;
    let ours = Tracer::builder().backend(Backend::Cpu).build(&bundle).unwrap().closest_hits(&rays).unwrap();
    let masking = Masking::new(&bundle, &Context::primary(Device::open(0).unwrap()).unwrap()).unwrap();
    let theirs = masking.trace(masking.baked(), &rays, false, |launch| launch()).unwrap().1;
    let is_same = |(ours, t): &(&Hit, f32)| ours.t == *t || (ours.t - t).abs() < 1e-4 * t;
    assert!(bundle.has_holes() && ours.iter().zip(theirs).filter(is_same).count() > 4990);
}
