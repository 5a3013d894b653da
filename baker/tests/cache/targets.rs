//! Target parts in a cache, on a machine that can use none.

use std::time::SystemTime;

use raykiln_cache_format::parts::MACHINE;
use raykiln_cache_format::parts::cuda_pipeline::{ARCHITECTURE, KIND};
use raykiln_cache_format::{Entry, Key, Part, Section};
use raykiln_loader::targets::PartFinder;
use raykiln_loader::{PartOrigin, Report};
use serde_json::json;

use crate::shell::Shell;
use crate::support::*;

fn pipeline(architecture: u32) -> Part {
    let key = Key::builder("test").input(architecture.to_le_bytes()).finish();
    Part::new(KIND, key, vec![Section::new(&ARCHITECTURE, vec![architecture])])
}

fn add_targets(shell: &Shell, key: Key, targets: Vec<Part>) {
    let entry = Entry::open(&shell.store().entry_path(key)).unwrap();
    shell.store().put_entry(&Entry { targets, ..entry }).unwrap();
}

#[test]
fn stale_parts_are_listed_and_evicted_and_their_entry_stays() {
    let shell = Shell::without_gpu();
    let key = key_of(&shell.json("pin cube cube.glb"));
    let machine = Section::new(&MACHINE, "A100 (sm_80), driver 535".into());
    add_targets(&shell, key, vec![pipeline(80)]);
    add_targets(&shell, key, vec![Part::new("optix-accel", Key::builder("accel").finish(), vec![machine])]);

    let targets = &shell.json("inspect")["entries"][0]["targets"];
    assert_eq!([&targets[0]["target"], &targets[1]["target"]], ["sm_80", "A100 (sm_80), driver 535"]);
    assert_eq!([&targets[0]["suits_this_machine"], &targets[1]["suits_this_machine"]], [false; 2]);
    assert!(shell.run("inspect", 0)[0].contains("sm_80 (not for this machine)"));

    assert_eq!(shell.json("evict --stale --dry-run")["part_count"], 2);
    let evicted = shell.json("evict --stale");
    assert_eq!([&evicted["part_count"], &evicted["entries"]], [&json!(2), &json!([])]);
    assert_eq!(shell.json("inspect")["entries"][0]["targets"], json!([]));
    assert_eq!(
        [&shell.bake("cube.glb")["cache"], &shell.json("verify")["damage"]],
        [&json!("hit"), &json!([])]
    );
}

#[test]
fn a_bundle_that_is_baked_again_keeps_its_parts_for_other_machines() {
    let shell = Shell::without_gpu();
    let key = key_of(&shell.bake("cube.glb"));
    add_targets(&shell, key, vec![pipeline(80), pipeline(89)]);
    Entry::open(&shell.store().entry_path(key)).unwrap().export(&shell.path("cube.rkb")).unwrap();
    let before = shell.read("cube.rkb");
    shell.bake("cube.rkb -o cube.rkb --cache-dir other");
    assert!(shell.read("cube.rkb") == before);
    shell.json("pin cube cube.rkb --cache-dir third");
    assert_eq!(shell.json("verify --cache-dir third")["part_count"], PARTS + 2);
}

#[test]
fn a_shared_part_goes_with_the_last_entry_that_lists_it() {
    let shell = Shell::without_gpu();
    let keys = shell.aged_entries::<2>();
    keys.iter().for_each(|&key| add_targets(&shell, key, vec![pipeline(90)]));
    assert_eq!(keys.map(|key| shell.json(&format!("evict {key}"))["part_count"].clone()), [PARTS, PARTS + 1]);
}

#[test]
fn a_part_that_a_loader_saved_is_no_leftover_and_ages_by_its_own_use() {
    let (shell, parts) = (Shell::without_gpu(), [pipeline(80), pipeline(90)]);
    let store = shell.store();
    let start = |part: &Part| {
        let mut report = Report::default();
        let mut finder = PartFinder { bundled: &[], store: Some(&store), report: &mut report };
        finder.obtain((KIND, part.key()), |_| Ok(()), || Ok(((), part.clone()))).unwrap();
        report.parts[0].origin
    };
    assert_eq!(parts.each_ref().map(start), [PartOrigin::Made; 2]);
    shell.files("cache").keys().for_each(|file| set_modified(file, SystemTime::now() - DAY * 2));
    assert_eq!(shell.json("inspect")["loose_parts"].as_array().unwrap().len(), 2);

    assert_eq!(start(&parts[1]), PartOrigin::Cache);
    assert_eq!(shell.json("evict --older-than 1d")["part_count"], 1);
    assert_eq!(parts.each_ref().map(start), [PartOrigin::Made, PartOrigin::Cache]);
}

#[test]
fn a_damaged_target_part_is_dropped_alone() {
    let shell = Shell::without_gpu();
    let [key] = shell.aged_entries();
    add_targets(&shell, key, vec![pipeline(90)]);
    tamper(&shell.store().part_path(pipeline(90).key()), flip_last_bit);
    assert_eq!(shell.json("verify --repair")["damage"][0]["entry_keys"], json!([]));
    assert_eq!((shell.entries(), shell.files("cache/parts").len()), (vec![key], PARTS));
}

#[test]
fn winding_numbers_clusters_stay_until_an_eviction_selects_them() {
    let shell = Shell::without_gpu();
    shell.json("nearest cube.glb --grid 1x1x1 --corner 0,0,0 --step 1 --signed -o near.csv");
    let kept = &shell.json("inspect")["loose_parts"][0];
    assert_eq!(json!([kept["kind"], kept["suits_this_machine"]]), json!(["windings", true]));
    assert_eq!(shell.json("evict --stale --older-than 1d")["part_count"], 0);
    assert_eq!(shell.json("evict --all")["bytes_left"], 0);
}

#[test]
#[cfg(feature = "object_store")]
fn a_remotes_entry_lists_the_target_parts_of_every_machine_that_sent_it() {
    let remote = Shell::without_gpu();
    let keys = [80, 90].map(|architecture| {
        let worker = Shell::without_gpu();
        let key = key_of(&worker.bake("cube.glb"));
        add_targets(&worker, key, vec![pipeline(architecture)]);
        worker.json(&format!("pin cube {key} --remote {}", remote.path("cache").display()));
        key
    });
    assert_eq!(remote.store().part_keys(keys[0]).unwrap().targets, [80, 90].map(|it| pipeline(it).key()));
}
