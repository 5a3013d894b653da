//! A bake builds only what has changed, and gives what it would have given in an empty cache.

use std::fs;

use fastrand::Rng;
use raykiln_baker::import::ImportOptions;
use raykiln_baker::{Baker, Cause};
use raykiln_fixtures::{Level, Transform};
use raykiln_loader::Backend;
use serde_json::{Value, json};

use crate::shell::Shell;
use crate::support::*;

/// The most that a pack of a bake holds.
fn pack_triangles(baked: &Value) -> u64 {
    if baked["unique_triangles"].as_u64() < Some(1 << 18) { 1 << 14 } else { 1 << 16 }
}

/// Placed by their nodes, and sharing one transform, where there are enough triangles to be cut into cells.
fn levels() -> [Level; 2] {
    [Level::new(200, 16), Level::new(400, 22).applied()]
}

fn decodes(baked: &Value) -> bool {
    baked["timings_ms"].get("decode").is_some()
}

#[test]
fn a_name_a_material_or_the_order_of_buffers_builds_no_tree() {
    for mut level in levels() {
        let shell = Shell::new();
        let first = shell.bake_level(&level, "");
        assert_eq!(first["built_triangles"], first["unique_triangles"]);
        let edits: [fn(&mut Level); 3] = [
            |level| level.props[7].name = "renamed".into(),
            |level| level.material = "glass".into(),
            |level| level.is_reversed = true,
        ];
        for edit in edits {
            edit(&mut level);
            let (before, baked) = (shell.cache_bytes(), shell.bake_level(&level, ""));
            assert_eq!(
                (&baked["cache"], built_triangles(&baked), decodes(&baked)),
                (&json!("miss"), 0, false)
            );
            assert_eq!(baked["reused_mesh_count"], level.props.len());
            assert!(shell.cache_bytes() < before + before / 50);
        }
    }
}

#[test]
fn what_no_ray_needs_gives_the_same_bundle() {
    let shell = Shell::new();
    shell.write("data.bin", triangle_vertices(1.0));
    let with_roughness = |roughness: f64| {
        let mut gltf: Value = serde_json::from_str(&triangle_gltf("data.bin")).unwrap();
        gltf["materials"] = json!([{ "pbrMetallicRoughness": { "roughnessFactor": roughness } }]);
        shell.write("scene.gltf", gltf.to_string());
        shell.bake("scene.gltf")
    };
    let [first, second] = [0.2, 0.7].map(with_roughness);
    assert_eq!((&second["key"], &second["cache"]), (&first["key"], &json!("hit")));
}

#[test]
fn an_edited_mesh_builds_one_pack_and_is_named() {
    for level in levels() {
        let shell = Shell::new();
        shell.bake_level(&level, "");
        let (packs, baked) =
            (shell.files("cache/parts").len(), shell.bake_level(&level.clone().edited(31), ""));
        assert_eq!(baked["reasons"], json!(["file level.glb changed", "mesh prop 31 was edited"]));
        assert!((1..=pack_triangles(&baked)).contains(&built_triangles(&baked)));
        assert_eq!(shell.files("cache/parts").len(), packs + PARTS);

        let built = baked["built_meshes"].as_array().unwrap();
        let cause = |mesh: &Value| if mesh["name"] == "prop 31" { "edited" } else { "repacked" };
        assert!(built.iter().all(|mesh| mesh["cause"] == cause(mesh)));
        assert_eq!(built.len() + baked["reused_mesh_count"].as_u64().unwrap() as usize, level.props.len());

        shell.write("level.glb", level.edited(31).edited(32).to_glb());
        let [line, _] = shell.run("bake level.glb --backend cpu", 0);
        assert!(
            line.contains("sharing a pack with a change, and ")
                && line.ends_with("mesh prop 32 was edited)\n"),
            "{line}"
        );
    }
}

#[test]
fn a_moved_node_builds_no_more_than_the_tree_that_it_leaves() {
    for (mut level, most) in levels().into_iter().zip([0, 2]) {
        let shell = Shell::new();
        shell.bake_level(&level, "");
        level.props[90].at = level.props[90].at.moved(0.0, 5.0, 0.0);
        let baked = shell.bake_level(&level, "");
        assert!(
            built_triangles(&baked) <= most * pack_triangles(&baked)
                && baked["bounds"][1][1].as_f64() > Some(5.0)
        );
        assert_eq!(
            baked["reasons"].get(1).and_then(Value::as_str),
            (most > 0).then_some("mesh prop 90 was moved")
        );
    }
}

#[test]
fn a_node_that_goes_or_comes_builds_one_pack_though_it_renumbers_the_others() {
    for mut level in levels() {
        Rng::with_seed(1).shuffle(&mut level.props);
        let (shell, prop) = (Shell::new(), level.props.remove(70));
        shell.bake_level(&level, "");
        level.props.insert(120, prop);
        let added = shell.bake_level(&level, "");
        level.props.remove(90);
        for baked in [added, shell.bake_level(&level, "")] {
            assert!((1..=pack_triangles(&baked)).contains(&built_triangles(&baked)));
        }
    }
}

#[test]
fn new_meshes_are_named_by_their_index_where_they_have_no_name() {
    let (shell, mut level) = (Shell::new(), Level::new(9, 2));
    let added = level.props.split_off(4);
    shell.bake_level(&level, "");
    level.props.extend(added);
    level.props[4].name.clear();
    assert_eq!(shell.bake_level(&level, "")["reasons"][1], "meshes #4, prop 5, prop 6 and 2 more are new");
}

#[test]
fn meshes_that_overlap_keep_their_one_tree() {
    let (shell, mut level) = (Shell::new(), Level::new(40, 60));
    level.props.iter_mut().for_each(|prop| prop.at = Transform::at(0.0, prop.at.translation.z / 1000.0, 0.0));
    shell.bake_level(&level.applied(), "");
    assert!(
        shell.json("inspect level.glb")["meshes"].as_array().unwrap().iter().all(|mesh| mesh["gas"] == 0)
    );
}

#[test]
fn only_the_meshes_of_a_new_pack_are_decoded_also_in_a_copy() {
    let (shell, level) = (Shell::new(), Level::new(200, 16));
    shell.bake_level(&level, "");
    // A mesh that the importer has decoded needs no second turn, so this shows that it passed over the neighbours.
    shell.write("copy.glb", level.edited(31).to_glb());
    let baked = shell.bake("copy.glb");
    assert!(decodes(&baked) && built_triangles(&baked) <= pack_triangles(&baked));
}

#[test]
fn a_cache_that_has_lost_its_memos_still_hits() {
    let shell = Shell::new();
    let key = key_of(&shell.bake("kiln.glb"));
    fs::remove_dir_all(shell.path("cache/memos")).unwrap();
    assert_eq!(keys_in(&shell.json("evict kiln.glb --dry-run")), [key]);
    assert_eq!(shell.bake("kiln.glb")["cache"], "hit");
}

fn edit_at_random(level: &mut Level, random: &mut Rng) {
    let (index, other) = (random.usize(..level.props.len()), random.usize(..level.props.len()));
    match random.u8(..9) {
        0 => *level = level.clone().edited(index),
        1 => level.props[index].at = level.props[index].at.moved(random.f64(), 0.0, 0.0).yaw(random.f64()),
        2 => level.props[index].name = format!("named {other}"),
        3 => drop(level.props.remove(index)),
        4 => level.props.insert(other, level.props[index].clone()),
        5 => level.props.swap(index, other),
        6 => level.props[index].at = level.props[index].at.stretched(1.0, 0.0, -1.0),
        7 => level.props[index].shape.triangles.truncate(random.usize(1..9)),
        _ => level.is_reversed ^= true,
    }
}

#[test]
fn an_incremental_bake_exports_the_bytes_of_a_fresh_one() {
    let (shell, mut random, options) = (Shell::new(), Rng::with_seed(18), ImportOptions::default());
    for (mut level, rounds) in levels().into_iter().zip([40, 12]) {
        let mut reused = 0;
        for round in 0..rounds {
            (0..random.u8(1..4)).for_each(|_| edit_at_random(&mut level, &mut random));
            shell.write("level.glb", level.to_glb());
            if random.u8(..5) == 0 {
                let parts = Vec::from_iter(shell.files("cache/parts").into_keys());
                random
                    .choose_multiple(parts.iter(), 3)
                    .into_iter()
                    .for_each(|path| fs::remove_file(path).unwrap());
            }
            let is_flat = random.u8(..8) == 0;
            let [warm, fresh] = [(Baker::new(shell.cache()), "warm.rkb"), (Baker::in_memory(), "fresh.rkb")]
                .map(|(baker, name)| {
                    let baked = baker
                        .backend(Backend::Cpu)
                        .flatten(is_flat)
                        .bake_gltf(shell.path("level.glb"), &options)
                        .unwrap();
                    baked.export(shell.path(name)).map(|_| baked).unwrap()
                });
            assert!(shell.read("warm.rkb") == shell.read("fresh.rkb"), "round {round}");
            assert!(
                fresh.work.meshes.iter().all(|mesh| mesh.cause == Cause::First)
                    && fresh.work.reused_meshes == 0
            );
            reused += warm.work.reused_meshes;
        }
        assert!(reused > rounds * level.props.len() / 4, "{reused}");
    }
}
