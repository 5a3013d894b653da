//! Parts that several entries list, and the entries of one file.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use raykiln_cache_format::Key;
use raykiln_fixtures::Level;
use raykiln_loader::{Backend, Bundle, Ray, Tracer};
use serde_json::{Value, json};

use crate::shell::Shell;
use crate::support::*;

fn level() -> Level {
    Level::new(200, 16)
}

/// Bakes `0.glb`, `1.glb` and so on, each with another prop edited.
fn variants<const N: usize>(shell: &Shell) -> [Key; N] {
    std::array::from_fn(|index| {
        shell.write(&format!("{index}.glb"), level().edited(index).to_glb());
        key_of(&shell.bake(&format!("{index}.glb")))
    })
}

/// The key and the file of a pack that they all list.
fn shared_pack(shell: &Shell, entries: &[Key]) -> (Key, PathBuf) {
    let lists = Vec::from_iter(entries.iter().map(|&key| shell.store().part_keys(key).unwrap().portable));
    let key = *lists[0].iter().find(|key| lists.iter().all(|list| list.contains(key))).unwrap();
    (key, shell.store().part_path(key))
}

fn listed(shell: &Shell, key: Key) -> Value {
    shell.json("inspect")["entries"]
        .as_array()
        .unwrap()
        .iter()
        .find(|entry| key_of(entry) == key)
        .unwrap()
        .clone()
}

#[test]
fn an_eviction_frees_what_inspect_said_and_harms_no_other_entry() {
    let shell = Shell::new();
    let keys = variants::<3>(&shell);
    let (entry, all) = (listed(&shell, keys[0]), shell.cache_bytes());
    assert!(all < 3 * entry["bytes"].as_u64().unwrap() / 2 && entry["own_bytes"].as_u64().unwrap() < all / 4);
    assert_eq!(shell.json("evict 0.glb")["bytes_freed"], entry["own_bytes"]);

    shell.json("pin kept 1.glb");
    shell.json("evict --max-size 1");
    assert_eq!((shell.entries(), &shell.json("verify")["damage"]), (vec![keys[1]], &json!([])));
    assert_eq!(listed(&shell, keys[1])["own_bytes"], shell.cache_bytes());
}

#[test]
fn a_limit_counts_a_shared_part_once() {
    let shell = Shell::new();
    let [first] = variants(&shell);
    let limit = shell.cache_bytes() * 3 / 2;
    let second = key_of(&shell.bake_level(&level(), &format!("--cache-limit {limit}")));
    assert_eq!(shell.entries(), [first, second]);
}

#[test]
fn a_damaged_shared_part_is_built_again_once_for_all_its_entries() {
    let shell = Shell::new();
    let keys = variants::<3>(&shell);
    std::thread::sleep(Duration::from_millis(20));
    tamper(&shared_pack(&shell, &keys).1, flip_last_bit);
    let [found, _] = shell.run("verify --json", 1);
    let damage = &serde_json::from_str::<Value>(&found).unwrap()["damage"];
    assert_eq!((damage[0]["entry_keys"].as_array().unwrap().len(), damage.get(1)), (3, None));

    let mended = shell.misses("1.glb", &["the entry was damaged"]);
    assert!(
        (1..=1 << 14).contains(&built_triangles(&mended)) && mended["built_meshes"][0]["cause"] == "lost"
    );
    assert_eq!([&shell.bake("0.glb")["cache"], &shell.bake("2.glb")["cache"]], ["hit"; 2]);
    assert_eq!(shell.json("verify")["damage"], json!([]));
}

#[test]
fn a_repair_keeps_the_sound_packs_for_the_next_bake() {
    let shell = Shell::new();
    let keys = variants::<2>(&shell);
    tamper(&shared_pack(&shell, &keys).1, flip_last_bit);
    shell.json("verify --repair");
    assert_eq!((shell.entries(), &shell.json("verify")["damage"]), (vec![], &json!([])));
    assert!((1..=1 << 14).contains(&built_triangles(&shell.bake("0.glb"))));
    assert_eq!(built_triangles(&shell.bake("1.glb")), 0);
}

#[test]
fn no_layout_is_made_from_a_pack_that_has_rotted_under_its_seal() {
    let (shell, mut level) = (Shell::new(), level());
    let (key, store) = (key_of(&shell.bake_level(&level, "")), shell.store());
    let pack = *store.part_keys(key).unwrap().portable.last().unwrap();
    let (mut bytes, mut draft) = (fs::read(store.part_path(pack)).unwrap(), store.draft_part(pack).unwrap());
    flip_last_bit(&mut bytes);
    draft.write_all(&bytes).unwrap();
    draft.publish().unwrap();

    level.props[0].at = level.props[0].at.moved(0.0, 1.0, 0.0);
    assert_eq!(shell.bake_level(&level, "")["reasons"][0], "the entry was damaged");
    assert_eq!(shell.json("verify")["damage"], json!([]));
}

fn hits_from_above(bundle: &Bundle) -> Vec<raykiln_loader::Hit> {
    let rays = Vec::from_iter(
        (0..10_000)
            .map(|n| Ray::new([(n % 100) as f32 * 2.7, 9.0, (n / 100) as f32 * 2.7], [0.0, -1.0, 0.0])),
    );
    Tracer::builder().backend(Backend::Cpu).build(bundle).unwrap().closest_hits(&rays).unwrap()
}

#[test]
fn packs_give_the_same_hits_from_their_own_files_an_export_or_memory_and_outlive_their_eviction() {
    let shell = Shell::new();
    let entry =
        shell.cache().get(shell.bake_level(&level(), "-o level.rkb")["key"].as_str().unwrap()).unwrap();
    shell.json("evict --all");
    let in_memory =
        raykiln_baker::Baker::in_memory().bake_gltf(shell.path("level.glb"), &Default::default()).unwrap();
    let [ours, exported, unstored] =
        [entry, Bundle::open(shell.path("level.rkb")).unwrap(), in_memory.bundle]
            .map(|it| hits_from_above(&it));
    assert!(ours == exported && ours == unstored);
    assert!(std::collections::HashSet::<u32>::from_iter(ours.iter().map(|hit| hit.instance)).len() > 190);

    // An export brings its packs back.
    shell.bake("level.rkb");
    assert_eq!(shell.bake("level.glb")["cache"], "hit");
}

#[test]
fn a_pack_that_is_written_over_fails_the_queries() {
    let shell = Shell::new();
    let keys = variants::<2>(&shell);
    let tracer = Tracer::builder()
        .backend(Backend::Cpu)
        .build(&shell.cache().get(&keys[0].to_string()).unwrap())
        .unwrap();
    std::thread::sleep(Duration::from_millis(25));
    fs::write(shared_pack(&shell, &keys).1, []).unwrap();
    let error = tracer.closest_hits(&[Ray::new([5.0, 9.0, 5.0], [0.0, -1.0, 0.0])]).unwrap_err();
    assert!(error.to_string().contains(".rkp: it changed while in use"), "{error}");
}

#[test]
fn a_files_earlier_bakes_are_superseded_but_not_those_with_other_options_or_sources() {
    let shell = Shell::new();
    let bake = |name: &str, seed, options: &str| {
        shell.write(name, ground(2, seed));
        key_of(&shell.bake(&format!("{name}{options}")))
    };
    let [old, pinned, shared] = [1, 2, 3].map(|seed| bake("a.glb", seed, ""));
    assert_eq!(bake("b.glb", 3, ""), shared);
    let [centred, current] = [bake("a.glb", 4, " --origin center"), bake("a.glb", 4, "")];
    shell.json(&format!("pin release {pinned}"));
    let states = [old, pinned, shared, centred, current].map(|key| listed(&shell, key)["superseded"] == true);
    assert_eq!(states, [true, true, false, false, false]);
    assert_eq!(shell.run("inspect", 0)[0].matches("a.glb (superseded)").count(), 2);
    assert_eq!(keys_in(&shell.json("evict --superseded")), [old]);

    fs::remove_file(shell.path("a.glb")).unwrap();
    assert_eq!(keys_in(&shell.json("evict a.glb")).len(), 3);
    assert_eq!(shell.entries(), [pinned]);
    shell.refuses("evict a.glb", 1, &["is pinned as \"release\""]);
}

#[test]
fn going_back_to_an_earlier_bake_makes_it_current() {
    let shell = Shell::new();
    let [_, later, _] = [1, 2, 1].map(|seed| {
        shell.write("a.glb", ground(2, seed));
        key_of(&shell.bake("a.glb"))
    });
    assert_eq!(keys_in(&shell.json("evict --superseded")), [later]);
}

#[test]
#[cfg(feature = "optix")]
fn a_bake_with_compiled_modules_is_not_superseded_by_one_without() {
    let shell = Shell::new();
    fs::create_dir(shell.path("modules")).unwrap();
    shell.write("modules/cache.db", "compiled");
    let baker = raykiln_baker::Baker::new(shell.cache()).backend(raykiln_loader::Backend::Cpu);
    baker
        .optix_cache(shell.path("modules"))
        .unwrap()
        .bake_gltf(shell.path("cube.glb"), &Default::default())
        .unwrap();
    shell.bake("cube.glb");
    assert_eq!((keys_in(&shell.json("evict --superseded")), shell.entries().len()), (vec![], 2));
}

#[test]
fn a_file_names_its_bakes_of_some_nodes_also_once_its_folder_has_gone() {
    let shell = Shell::new();
    fs::create_dir_all(shell.path("real/inner")).unwrap();
    std::os::unix::fs::symlink("real", shell.path("link")).unwrap();
    shell.write("real/inner/a.glb", shell.read("kiln.glb"));
    let key = key_of(&shell.bake("link/inner/a.glb --node cobbles"));
    tamper(&shell.scene_file(key), flip_last_bit);
    shell.run("verify link/inner/a.glb", 1);
    fs::remove_dir_all(shell.path("real/inner")).unwrap();
    assert_eq!(keys_in(&shell.json("evict link/inner/a.glb")), [key]);
}
