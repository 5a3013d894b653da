//! `--origin`, `--scene`, `--ignore-extension` and `--root`

use serde_json::json;

use crate::gltf::{Gltf, QUAD};
use crate::shell::Shell;

#[test]
fn a_ray_a_millimetre_above_a_far_quad_hits_at_a_millimetre() {
    const FAR: [f64; 3] = [528_980.85, 183_526.1, 6_378_137.3];
    let shell = Shell::new();
    let quad = Gltf::of(&QUAD).with_indices(&[0u8, 1, 2, 2, 1, 3]).with("nodes/0/translation", json!(FAR));
    shell.write("far.glb", quad.to_glb());
    assert!(shell.run("bake far.glb", 0)[1].contains("--origin center"));

    for origin in ["center", "528980,183526,6378137"] {
        let baked = shell.json(&format!("bake far.glb --origin {origin} -o far.rkb"));
        assert_eq!(baked["warnings"], json!([]));
        assert!((0..3).all(|axis| (baked["bounds"][0][axis].as_f64().unwrap() - FAR[axis]).abs() < 1e-6));
        for source in [&format!("far.glb --origin {origin}"), "far.rkb"] {
            let rows = shell.trace(source, &["528981.1,183526.6,6378137.301,0,0,-1"]);
            let hit = Vec::from_iter(rows[1].split(',').map(|cell| cell.parse::<f64>().unwrap()));
            let is_near = |(found, expected): (&f64, f64)| (found - expected).abs() < 1e-7;
            assert!(hit.iter().zip([0.001, 0.25, 0.5, 0.0, 0.0]).all(is_near), "{hit:?}");
        }
    }
    assert_eq!(shell.json("inspect far.rkb")["origin"], json!([528_980.0, 183_526.0, 6_378_137.0]));
    assert_eq!(shell.json("bake cube.glb --origin -1,-2,-3")["origin"], json!([-1.0, -2.0, -3.0]));
}

#[test]
fn a_scene_is_the_default_or_chosen_by_index_or_name() {
    let shell = Shell::new();
    let gltf = Gltf::triangle()
        .with("nodes", json!([{ "mesh": 0 }, { "mesh": 0, "translation": [0, 0, 2] }]))
        .with("scenes", json!([{ "name": "day", "nodes": [0] }, { "name": "night", "nodes": [1] }]))
        .with("scene", json!(1));
    shell.write("two.glb", gltf.to_glb());
    for (option, t) in
        [("", "3.0,"), (" --scene 0", "5.0,"), (" --scene day", "5.0,"), (" --scene night", "3.0,")]
    {
        assert!(
            shell.trace(&format!("two.glb{option}"), &["0.25,0.25,5,0,0,-1"])[1].starts_with(t),
            "{option}"
        );
    }
    assert_eq!(shell.json("inspect")["misses"], 2);
    shell.refuses("bake two.glb --scene dusk", 1, &["no scene \"dusk\"", "day", "night"]);
}

#[test]
fn an_extension_is_ignored_only_by_name_and_only_when_asked() {
    let shell = Shell::new();
    shell.write("odd.glb", Gltf::triangle().with("extensionsRequired", json!(["ACME_a", "ACME_b"])).to_glb());
    shell.refuses("bake odd.glb --ignore-extension ACME_a", 1, &["ACME_b", "--ignore-extension"]);
    let baked = shell.json("bake odd.glb --ignore-extension ACME_a --ignore-extension ACME_b");
    assert!(baked["triangles"] == 1 && baked["warnings"].to_string().contains("ACME_b"), "{baked}");
    shell.refuses("bake odd.glb", 1, &["ACME_a", "ACME_b"]);
}

#[test]
fn a_root_confines_the_scene_and_its_buffers_although_they_are_cached() {
    let shell = Shell::new();
    Gltf::triangle().write(&shell.path("assets/inner"), "../data.bin", "../data.bin");
    assert_eq!(shell.json("bake assets/inner/scene.gltf --root assets")["triangles"], 1);
    for command in ["bake assets", "inspect assets/inner/scene.gltf"] {
        shell.refuses(&format!("{command} --root assets/inner"), 1, &["buffers[0]", "leaves the root"]);
    }
    shell.refuses("bake cube.glb --root assets", 1, &["cube.glb", "leaves the root"]);
}

#[test]
fn every_command_reads_only_the_scenes_folder_although_it_is_cached() {
    let mut shell = Shell::new();
    Gltf::triangle().write(&shell.path("assets/inner"), "../data.bin", "../data.bin");
    assert_eq!(shell.json("bake assets")["triangles"], 1);
    let commands = [
        "bake",
        "trace --rays rays.csv -o hits.csv",
        "render -o picture.png",
        "sight --observers vertices --directions 1 -o views.csv",
        "launch --entry probe --dims 1",
        "inspect",
        "verify",
        "evict",
        "pin name",
        "bench",
    ];
    let quote = if cfg!(windows) { "\"" } else { "" };
    let advice =
        format!("--root {quote}{}{quote}`", dunce::canonicalize(shell.path("assets")).unwrap().display());
    for command in commands {
        shell.refuses(
            &format!("{command} assets/inner/scene.gltf"),
            1,
            &["leaves the scene's folder", &advice],
        );
    }
    shell.refuses("bake assets/inner", 1, &[&advice]);

    shell.set_variables(&[("RAYKILN_ROOT", "assets")]);
    assert_eq!(shell.json("bake assets/inner/scene.gltf -o scene.rkb")["cache"], "hit");
    assert_eq!(shell.json("inspect scene.rkb")["triangles"], 1);
    shell.refuses("bake cube.glb", 1, &["leaves the root folder"]);
    assert_eq!(shell.json("bake cube.glb --root .")["triangles"], 12);
}
