//! Launches from several threads, and under each bake option.

use glam::DVec3;
use raykiln_baker::Baker;
use raykiln_baker::view::lens::{Gradient, Lens};
use raykiln_loader::optix::Options;
use raykiln_loader::{Backend, Field, Query, Ray};
use raykiln_tests::reference::Reference;
use raykiln_tests::{Answers, bake};

use crate::{empty_cache, start, yard};

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn threads_that_launch_at_once_each_get_their_own_hits() {
    let (scene, rays) = yard(8);
    let tracer = start(&bake(&scene, Backend::Optix), &empty_cache().1);
    let expected = tracer.closest_hits(&rays).unwrap();
    let trace_from = |first: usize| {
        // Long enough to be cut into chunks, each with a stream.
        let own: Vec<Ray> = rays.iter().copied().cycle().skip(first).take(300_000).collect();
        for _ in 0..5 {
            let (hits, occluded) = (tracer.closest_hits(&own).unwrap(), tracer.occluded(&own).unwrap());
            assert!(hits.iter().eq(expected.iter().cycle().skip(first).take(own.len())));
            assert!(hits.iter().map(|hit| hit.is_hit()).eq(occluded));
        }
    };
    std::thread::scope(|scope| (0..6).for_each(|thread| drop(scope.spawn(move || trace_from(thread * 7)))));
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn ray_types_any_hit_and_debugging_change_no_hit() {
    let ((scene, rays), (_folder, cache)) = (yard(8), empty_cache());
    let mut options = Options::default();
    (options.ray_types, options.any_hit, options.debug) = (Options::MAX_RAY_TYPES, true, true);
    let baker = Baker::new(cache.clone()).backend(Backend::Optix).optix_options(options).unwrap();
    let tracer = start(&baker.bake_scene(&scene).unwrap().bundle, &cache);
    assert_eq!(tracer.report().notes, ["baked with --debug: OptiX's validation slows every launch"]);
    assert_eq!(tracer.report().optix.as_ref().unwrap().modules_compiled, 0);
    Reference::new(&scene).judge(&rays, &Answers::of(&tracer, &rays));
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_picture_is_traced_and_our_kernels_count_its_steps() {
    let tracer = start(&bake(&yard(8).0, Backend::Optix), &empty_cache().1);
    let origin =
        Gradient { first: DVec3::new(0.3, 9.0, 0.1), per_column: DVec3::X * 0.5, per_row: DVec3::Z * 0.5 };
    let direction = Gradient { first: DVec3::NEG_Y, per_column: DVec3::ZERO, per_row: DVec3::ZERO };
    let (lens, mut steps) =
        (Lens { origin, direction, depths: [0.0, f64::INFINITY], width: 12, height: 12 }, [0u32; 144]);
    for (pixel, hit) in (0..).zip(lens.with_rays(0..12, |rays| Answers::of_source(&tracer, rays.into())).hits)
    {
        let on_cpu = tracer.closest_hit(&lens.camera_ray(pixel));
        assert!(hit.is_hit() && (hit.instance, hit.triangle) == (on_cpu.instance, on_cpu.triangle));
    }
    lens.with_rays(0..12, |rays| tracer.trace(Query::closest(rays).field(Field::Steps, &mut steps))).unwrap();
    assert!(steps.iter().all(|steps| (3..100).contains(steps)), "{steps:?}");
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_structure_past_optixs_limits_is_refused_by_name() {
    use raykiln_kernels::{cuda, optix};
    let gpu = cuda::Context::primary(cuda::Device::open(0).unwrap()).unwrap();
    let context = optix::start(&gpu, Options::default()).unwrap();
    let refusal = context.measure(optix::Blueprint::Instances { address: 0, count: u32::MAX }).unwrap_err();
    assert!(
        matches!(refusal, optix::Error::TooMany { things: "instances", limit: 0x100_0000.., .. }),
        "{refusal}"
    );
}
