//! Filters, lists of hits and spawned rays in users' programs, on both GPU back ends.

use fastrand::Rng;
use glam::DAffine3;
use raykiln_baker::Baker;
use raykiln_loader::{Backend, Cull, Error, Field, Hit, Kind, Tracer};
use raykiln_tests::programs::{QUERIES, with_program};
use raykiln_tests::reference::Reference;
use raykiln_tests::scenes::{aimed_rays, instance, jumble, with_ids};
use raykiln_tests::{Answers, Ignored, Table, empty_cache};

use crate::share_gpu;

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_program_gets_the_librarys_answers() {
    const MOST: u32 = 20;
    let (_gpu, (_folder, cache), mut random) = (share_gpu(), empty_cache(), Rng::with_seed(8));
    let mut scene = jumble(&mut random);
    scene.instances.extend([instance(0, DAffine3::IDENTITY); 40]);
    let scene = with_ids(scene, &mut random);
    let rays = aimed_rays(&mut random, &Reference::new(&scene), 5000);
    let baker = Baker::new(cache.clone()).backend(Backend::Optix);
    let bundle = with_program(baker, QUERIES, |baker| baker.bake_scene(&scene)).unwrap().bundle;
    let [cpu, gpus @ ..] = [Backend::Cpu, Backend::Cuda, Backend::Optix]
        .map(|backend| Tracer::builder().backend(backend).cache(cache.clone()).build(&bundle).unwrap());
    let ignored = Ignored {
        material: Some(1),
        cull: Some(Cull::SingleSided),
        ..Ignored::at_random(&scene, &mut random)
    };
    let (filter, count) = (ignored.filter(&cpu), rays.len());

    for (tracer, filter) in gpus.iter().flat_map(|tracer| [(tracer, None), (tracer, Some(&filter))]) {
        let [own_cpu, own] = [&cpu, tracer].map(|it| filter.map(|filter| it.filtered(filter).unwrap()));
        let (cpu, filtered) = (own_cpu.as_ref().unwrap_or(&cpu), own.as_ref().unwrap_or(tracer));

        let (mut hits, mut normals, mut flags) =
            (vec![Hit::MISS; count], vec![[0.0; 3]; count], vec![0u8; count]);
        let launch =
            tracer.launch("sift", &[count as u64]).unwrap().input("rays", &rays).output("hits", &mut hits);
        let launch = filter.into_iter().fold(launch, |launch, filter| launch.filter("keep", filter));
        launch.output("normals", &mut normals).output("occluded", &mut flags).run().unwrap();
        let occluded = flags.iter().map(|&flag| flag == 1).collect();
        Answers { hits, normals, occluded, invalid_rays: 0 }.assert_identical(&Answers::of(cpu, &rays));

        let (mut hits, mut positions) =
            (vec![Hit::MISS; count * MOST as usize], vec![[0f32; 3]; count * MOST as usize]);
        let launch =
            filtered.launch("list", &[count as u64]).unwrap().input("rays", &rays).value("most", MOST);
        launch.in_out("hits", &mut hits).output("positions", &mut positions).run().unwrap();
        let expected = Table::of(cpu, Kind::First(MOST), (&rays).into(), &[Field::Hit, Field::Position]);
        assert!(
            hits == expected.get::<Hit>(Field::Hit)
                && hits.iter().skip(17).step_by(MOST as usize).any(Hit::is_hit)
        );
        let pairs = positions.iter().zip(expected.get::<[f32; 3]>(Field::Position));
        assert!(pairs.zip(&hits).all(|((found, expected), hit)| !hit.is_hit() || *found == expected));

        let mut totals = [0u32; 2];
        match filtered
            .launch("bounce", &[count as u64])
            .unwrap()
            .input("rays", &rays)
            .output("hits_and_faults", &mut totals)
            .run()
        {
            Err(Error::BadLaunch(why)) => {
                assert!(filter.is_some() && why.contains("no parameter is a raykiln::Filter"))
            }
            result => {
                assert!(
                    filter.is_none() && result.is_ok() && totals[0] > 3000 && totals[1] == 0,
                    "{totals:?}"
                )
            }
        }
    }
}
