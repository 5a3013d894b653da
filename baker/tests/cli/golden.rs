//! What released versions wrote still opens, and gives the same hits. See `tests/golden/README.md`.

use std::fs;
use std::path::Path;

use raykiln_cache_format::{Entry, Key, Part, Section, SectionFormat};
use raykiln_loader::{Bundle, Ray64, World};
use serde_json::json;

use crate::shell::Shell;

const CUBE_HITS: &str = include_str!("../../../tests/golden/0.1/cube.csv");
const SAMPLER_HITS: &str = include_str!("../../../tests/golden/0.1/sampler.csv");
const CUBE_KEY: &str = "25dd0bca176d4dc85eb9c205004b6c5937cc7ddd0221357fa76838c4b8e4cf6a";

fn with_bundles() -> Shell {
    let shell = Shell::new();
    shell.write("rays.csv", include_bytes!("../../../tests/golden/rays.csv"));
    shell.write("cube.rkb", include_bytes!("../../../tests/golden/0.1/cube.rkb"));
    shell.write("sampler.rkb", include_bytes!("../../../tests/golden/0.1/sampler.rkb"));
    shell
}

fn copy_cache(shell: &Shell, release: &str) {
    let golden = shell.path(Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/golden").join(release));
    for (path, contents) in shell.files(golden.join("cache")) {
        let copy = shell.path(path.strip_prefix(&golden).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).and_then(|()| fs::write(copy, contents)).unwrap();
    }
}

#[track_caller]
fn assert_hits(shell: &Shell, source: &str, backend: &str, golden: &str) {
    assert_table(shell, &format!("trace {source} --rays rays.csv --normals --backend {backend}"), golden);
}

/// Ids must be the same, and floats may round otherwise. Columns may have been added since.
#[track_caller]
fn assert_table(shell: &Shell, line: &str, golden: &str) {
    shell.json(&format!("{line} -o hits.csv"));
    let found = shell.text("hits.csv");
    assert_eq!(found.lines().count(), golden.lines().count());
    for (row, golden) in found.lines().zip(golden.lines()) {
        let is_close = |(cell, golden): (&str, &str)| {
            let distance = cell.parse().and_then(|cell: f64| Ok((cell - golden.parse::<f64>()?).abs()));
            cell == golden || distance.is_ok_and(|distance| distance < 1e-4)
        };
        let is_whole = row.split(',').count() >= golden.split(',').count();
        assert!(is_whole && row.split(',').zip(golden.split(',')).all(is_close), "{row} was {golden}");
    }
}

#[test]
fn bundles_give_their_hits_and_remember_their_source() {
    let shell = with_bundles();
    assert_hits(&shell, "cube.rkb", "cpu", CUBE_HITS);
    assert_hits(&shell, "sampler.rkb", "cpu", SAMPLER_HITS);

    assert_eq!(shell.json("verify sampler.rkb")["damage"], json!([]));
    let found = shell.json("inspect sampler.rkb");
    assert_eq!(
        [&found["origin"], &found["cameras"][0]["eye"]],
        [&json!([4.0, 0.0, 4.0]), &json!([4.0, 12.0, 14.0])]
    );
    assert_eq!(
        (&found["meshes"][0]["name"], found["programs"].as_array().unwrap().len()),
        (&json!("ground"), 4)
    );
    shell.write("above.csv", "6.5,9,1.5");
    shell.json("sight sampler.rkb --observers above.csv --directions 1 --elevation -90 -o views.csv");
    assert!(shell.text("views.csv").contains("0,0,-90,6.0,7,7,\"Würfel\""), "{}", shell.text("views.csv"));
}

#[test]
fn a_cache_serves_its_entries_pins_and_target_parts() {
    let shell = with_bundles();
    copy_cache(&shell, "0.1");
    let checked = shell.json("verify");
    assert_eq!(json!([checked["entry_count"], checked["part_count"], checked["damage"]]), json!([2, 5, []]));
    assert_eq!(shell.json(&format!("inspect {CUBE_KEY}"))["parts"][1]["target"], "sm_90");
    assert_hits(&shell, CUBE_KEY, "cpu", CUBE_HITS);

    assert_eq!(shell.json("evict --all")["entries"][0]["key"], CUBE_KEY);
    assert_hits(&shell, "sampler", "cpu", SAMPLER_HITS);
}

#[test]
fn what_a_later_release_adds_is_skipped_if_it_may_be_and_else_is_named() {
    let shell = with_bundles();
    let extended = |format: SectionFormat<u8>| {
        let mut entry = Entry::open(&shell.path("cube.rkb")).unwrap();
        let (scene, added) = (&entry.portable[0], Section::new(&format, vec![1]));
        let sections = scene.sections().iter().chain([&added]).cloned().collect();
        entry.portable[0] = Part::new(scene.kind(), scene.key(), sections);
        entry.portable.push(Part::new("motion", Key::builder("test").finish(), vec![added]));
        entry.export(&shell.path("later.rkb")).unwrap();
    };
    extended(SectionFormat::optional("masks", 1));
    assert_hits(&shell, "later.rkb", "cpu", CUBE_HITS);
    extended(SectionFormat::required("masks", 1));
    shell.refuses("inspect later.rkb", 1, &["newer raykiln", "masks", "upgrade"]);

    let mut bytes = shell.read("cube.rkb");
    bytes[8] = 200;
    shell.write("later.rkb", bytes);
    shell.refuses("inspect later.rkb", 1, &["newer raykiln", "version 200"]);
}

/// The files of 0.2's folder are in the binary, as the GPU suite has no others.
macro_rules! of_second_release {
    ($name:literal) => {
        &include_bytes!(concat!("../../../tests/golden/0.2/", $name))[..]
    };
}

const IDS: &str = "t,u,v,instance,triangle,node,mesh,primitive,material,polygon,position,normal";

fn with_second_release() -> Shell {
    let shell = Shell::new();
    shell.write("rays.csv", of_second_release!("rays.csv"));
    shell.write("garden.rkb", of_second_release!("garden.rkb"));
    shell.write("site.rkb", of_second_release!("site.rkb"));
    shell
}

fn assert_second_release(shell: &Shell, backend: &str) {
    let tables = [
        (
            format!("garden.rkb --fields {IDS},shading_normal,texcoord,color"),
            of_second_release!("garden.csv"),
        ),
        (
            "garden.rkb --transmittance --ignore-node shell* --ignore-material stone".into(),
            of_second_release!("garden-light.csv"),
        ),
        (format!("site.rkb --fields {IDS}"), of_second_release!("site.csv")),
    ];
    for (asked, golden) in tables {
        assert_table(
            shell,
            &format!("trace {asked} --rays rays.csv --backend {backend}"),
            str::from_utf8(golden).unwrap(),
        );
    }
}

#[test]
fn the_second_releases_bundles_have_each_new_section_and_give_their_hits() {
    let shell = with_second_release();
    assert_second_release(&shell, "cpu");
    shell.json("verify garden.rkb site.rkb");

    let [garden, site] = ["garden.rkb", "site.rkb"].map(|name| Bundle::open(shell.path(name)).unwrap());
    let sections = [&garden, &site].into_iter().flat_map(|it| it.entry().parts()).flat_map(Part::sections);
    let names = Vec::from_iter(sections.map(Section::name));
    let new = "layout packs bounds extents remainders members opened source-pairs centres polygons hierarchy materials frames \
               alpha opacities values corners texels attributes shadings indices linear";
    assert_eq!(Vec::from_iter(new.split(' ').filter(|name| !names.contains(name))), [""; 0]);

    let camera = garden.catalog().unwrap().cameras().swap_remove(0);
    assert_eq!((camera.depths, camera.aspect), ([0.5, 80.0], Some(1.5)));
    let found = shell.json("inspect garden.rkb");
    assert_eq!(json!([found["nodes"][1]["parent"], found["materials"][1]["double_sided"]]), json!([0, true]));

    // Its last triangle has no area until a vertex moves.
    let (mut vertices, world) = (site.vertices().unwrap(), World::new(1).unwrap());
    assert_eq!(vertices[7], [500_002.125, 0.0, 0.0]);
    vertices[7][2] = -3.0;
    world.set_vertices(world.body(&site).add().unwrap(), &vertices[..]).unwrap();
    let hits = world.closest_hits64(&[Ray64::new([500_002.0, 2.0, -1.0], [0.0, -1.0, 0.0])]).unwrap();
    assert_eq!((hits[0].t, hits[0].triangle), (2.0, 5));
}

#[test]
fn the_second_releases_cache_serves_a_scene_of_several_packs() {
    let shell = with_second_release();
    copy_cache(&shell, "0.2");
    let checked = shell.json("verify");
    assert_eq!(json!([checked["entry_count"], checked["part_count"], checked["damage"]]), json!([1, 5, []]));
    let tables = [
        (format!("trace merged --rays rays.csv --fields {IDS}"), of_second_release!("merged.csv")),
        (
            "nearest merged --grid 3x3x3 --corner -1,-1,-1 --step 0.75 --signed --fields distance".into(),
            of_second_release!("merged-near.csv"),
        ),
    ];
    tables.iter().for_each(|(line, golden)| assert_table(&shell, line, str::from_utf8(golden).unwrap()));
}

#[test]
#[ignore = "needs NVRTC"]
fn a_program_links_with_todays_traversal() {
    let shell = with_bundles();
    shell.json("bake sampler.rkb --arch sm_90 --backend cpu -o linked.rkb");
    let kernels = shell.json("inspect linked.rkb")["kernels"].clone();
    // Between them, these call every function of the header.
    for name in ["pinhole", "probe", "describe"] {
        assert!(kernels.as_array().unwrap().iter().any(|kernel| kernel["name"] == name), "{kernels}");
    }
    let shell = with_second_release();
    shell.json("bake garden.rkb --arch sm_90 --backend cpu -o linked.rkb");
    let kernels = shell.json("inspect linked.rkb")["kernels"].to_string();
    assert!(["sift", "list", "shade", "look"].iter().all(|name| kernels.contains(name)), "{kernels}");
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn each_gpu_back_end_gives_the_hits_and_runs_the_program() {
    let shell = with_bundles();
    for backend in ["cuda", "optix"] {
        assert_second_release(&with_second_release(), backend);
        assert_hits(&shell, "cube.rkb", backend, CUBE_HITS);
        assert_hits(&shell, "sampler.rkb", backend, SAMPLER_HITS);
        let view = "--set eye=0,9,1 --set target=0,0,0 --set vertical_degrees=10";
        let line = format!("launch sampler.rkb --entry pinhole --dims 4,4 {view} --out image=image.npy");
        shell.json(&format!("{line} --backend {backend}"));
        assert!(shell.array::<u8>("image.npy").1.chunks(4).all(|pixel| pixel[3] == 255));
    }
}
