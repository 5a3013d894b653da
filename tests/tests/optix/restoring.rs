//! Starting from baked parts, and without them.

use raykiln_baker::{Baker, Outcome};
use raykiln_cache_format::parts::optix_accel::{self, STRUCTURES};
use raykiln_cache_format::{Key, Part, Section};
use raykiln_kernels::cuda::Device;
use raykiln_kernels::optix::Machine;
use raykiln_kernels::optix::scene::{AccelInputs, REBUILD_FROM_TRIANGLES};
use raykiln_kernels::optix::stored_pipeline;
use raykiln_loader::PartOrigin::{Bundle as Bundled, Cache as Cached, Made};
use raykiln_loader::optix::Options;
use raykiln_loader::{Backend, Bundle, Cache, Tracer};
use raykiln_tests::reference::Reference;
use raykiln_tests::scenes::aimed_rays;
use raykiln_tests::{Answers, bake};

use crate::{empty_cache, origins, props, start, yard};

/// How many structures were built and restored, and how many modules compiled.
fn work(tracer: &Tracer) -> [u64; 3] {
    let activity = tracer.report().optix.as_ref().unwrap();
    [activity.structures_built, activity.structures_restored, activity.modules_compiled]
}

fn with_targets(bundle: &Bundle, change: impl Fn(&Part) -> Part) -> Bundle {
    Bundle::from_parts(bundle.scene().clone(), &[], bundle.entry().targets.iter().map(change).collect())
        .unwrap()
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn parts_from_a_foreign_driver_are_made_again_once() {
    let ((scene, rays), (_folder, cache)) = (yard(8), empty_cache());
    let own = bake(&scene, Backend::Optix);
    let (options, machine) = (Options::default(), Machine::of(&Device::open(0).unwrap()));
    let machine = Machine(machine.0.replace("driver", "driver 1.2.3, not"));
    let foreign = with_targets(&own, |part| {
        let key = match part.kind() {
            optix_accel::KIND => AccelInputs { scene: own.scene(), options, machine: &machine }.key(),
            stored_pipeline::KIND => {
                stored_pipeline::key(&raykiln_kernels::optix::trace::PROGRAMS, &machine, options)
            }
            optix_accel::PACK => Key::builder("foreign").input(part.key().as_bytes()).finish(),
            _ => part.key(),
        };
        Part::new(part.kind(), key, part.sections().into())
    });

    let first = start(&foreign, &cache);
    assert_eq!((origins(first.report()), work(&first)), ([Made, Made], [3, 0, 2]));
    let notes = &first.report().notes;
    assert!(notes.len() == 2 && notes.iter().all(|note| note.contains("another GPU, driver")), "{notes:?}");

    let second = start(&foreign, &cache);
    assert_eq!((origins(second.report()), work(&second)), ([Cached, Cached], [0, 3, 0]));
    let answers = Answers::of(&second, &rays);
    Reference::new(&scene).judge(&rays, &answers);
    answers.assert_identical(&Answers::of(&first, &rays));
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn structures_that_optix_refuses_are_built_again_once() {
    let (_folder, cache) = empty_cache();
    let refused = with_targets(&bake(&yard(8).0, Backend::Optix), |part| {
        let spoil = |section: &Section| {
            if section.name() != STRUCTURES.name {
                return section.clone();
            }
            let mut structures = part.records(&STRUCTURES).unwrap().to_vec();
            let last = structures.last_mut().unwrap();
            last.relocation.0 = last.relocation.0.map(|word| !word);
            Section::new(&STRUCTURES, structures)
        };
        Part::new(part.kind(), part.key(), part.sections().iter().map(spoil).collect())
    });
    let first = start(&refused, &cache);
    assert_eq!((origins(first.report()), work(&first)), ([Made, Bundled], [3, 0, 0]));
    assert!(first.report().notes[0].contains("optix-accel is of no use here"), "{:?}", first.report().notes);
    assert_eq!(work(&start(&refused, &cache)), [0, 3, 0]);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_bundle_without_optix_parts_runs_where_nothing_can_be_written_and_can_be_given_them() {
    let (scene, rays) = yard(8);
    let (portable, file) = (bake(&scene, Backend::Cpu), tempfile::NamedTempFile::new().unwrap());
    let unwritable = Cache::open(file.path());
    let tracer = start(&portable, &unwritable);
    assert_eq!(origins(tracer.report()), [Made, Made]);
    assert!(tracer.report().notes.iter().any(|note| note.contains("optix-accel is not kept")));
    Reference::new(&scene).judge(&rays, &Answers::of(&tracer, &rays));

    let (_folder, cache) = empty_cache();
    let baker = Baker::new(cache).backend(Backend::Optix);
    let baked = baker.bake_bundle(&portable).unwrap();
    assert_eq!([baked.outcome, baker.bake_bundle(&portable).unwrap().outcome], [Outcome::Miss, Outcome::Hit]);
    let tracer = start(&baked.bundle, &unwritable);
    assert_eq!((origins(tracer.report()), work(&tracer)), ([Bundled, Bundled], [0, 3, 0]));
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_large_gas_is_built_at_the_start_and_the_small_one_beside_it_restored() {
    let (scene, rays) = yard((REBUILD_FROM_TRIANGLES / 2).isqrt() as u32 + 1);
    let tracer = start(&bake(&scene, Backend::Optix), &empty_cache().1);
    assert_eq!((origins(tracer.report()), work(&tracer)), ([Bundled, Bundled], [2, 1, 0]));
    Reference::new(&scene).judge(&rays, &Answers::of(&tracer, &rays));
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn an_edited_scene_builds_one_gas_and_the_ias_at_a_start_or_in_a_bake() {
    let (mut edited, (_folder, cache)) = (props(), empty_cache());
    edited.meshes[3].vertices[5][1] += 0.5;
    let rays = aimed_rays(&mut fastrand::Rng::with_seed(1), &Reference::new(&edited), 300);
    assert_eq!(work(&start(&bake(&props(), Backend::Cpu), &cache))[..2], [6, 0]);
    let tracer = start(&bake(&edited, Backend::Cpu), &cache);
    assert_eq!(work(&tracer), [2, 4, 0]);
    Reference::new(&edited).judge(&rays, &Answers::of(&tracer, &rays));

    let (folder, cache) = empty_cache();
    let baker = Baker::new(cache.clone()).backend(Backend::Optix);
    let [first, second] = [&props(), &edited].map(|scene| baker.bake_scene(scene).unwrap());
    let known = first.bundle.entry().part_keys().targets;
    let new = second.bundle.entry().targets.iter().filter(|part| !known.contains(&part.key()));
    assert_eq!(Vec::from_iter(new.map(Part::kind)), [optix_accel::KIND, optix_accel::PACK]);
    second.export(folder.path().join("edited.rkb")).unwrap();
    let tracer = start(&Bundle::open(folder.path().join("edited.rkb")).unwrap(), &empty_cache().1);
    assert_eq!(work(&tracer), [0, 6, 0]);
    Reference::new(&edited).judge(&rays, &Answers::of(&tracer, &rays));

    // A pack that is lost is built once more, and each IAS over it.
    let shared = second.bundle.entry().targets.iter().filter(|part| known.contains(&part.key()));
    let lost = shared.rev().find(|part| part.kind() == optix_accel::PACK).unwrap();
    std::fs::remove_file(cache.store().part_path(lost.key())).unwrap();
    assert_eq!(baker.bake_scene(&edited).unwrap().outcome, Outcome::Miss);
    let tracer = start(&baker.bake_scene(&props()).unwrap().bundle, &empty_cache().1);
    assert_eq!(work(&tracer), [0, 6, 0]);
}
