//! `evict`, and the size limit.

use std::fs;

use raykiln_loader::{Backend, Bundle, Ray, Tracer};

use crate::shell::Shell;
use crate::support::*;

fn entry_bytes(shell: &Shell) -> u64 {
    shell.json("inspect")["entries"][0]["bytes"].as_u64().unwrap()
}

#[test]
fn no_selector_or_an_unreadable_one_is_misuse() {
    let shell = Shell::new();
    shell.refuses("evict", 2, &["--max-size", "--all"]);
    shell.refuses("evict --dry-run", 2, &["--older-than"]);
    shell.refuses("evict --max-size lots", 2, &["lots", "--max-size"]);
    shell.refuses("evict --max-size 1,5G", 2, &["1,5G"]);
    shell.refuses("evict --older-than 30", 2, &["unit"]);
    shell.refuses("bake cube.glb --cache-limit 10X", 2, &["10X"]);
    assert_eq!(shell.json("evict --all")["bytes_freed"], 0);
    assert!(!shell.path("cache").exists());
}

#[test]
fn an_entry_is_named_by_key_prefix_path_export_or_scene() {
    let shell = Shell::new();
    let keys = shell.aged_entries::<6>();
    shell.bake("3.glb -o 3.rkb");
    fs::remove_file(shell.path("5.glb")).unwrap();
    let names = [
        keys[0].to_string(),
        format!("{:.10}", keys[1]),
        format!("cache/entries/{}.rkb", keys[2]),
        "3.rkb".into(),
        "4.glb".into(),
        "5.glb".into(),
    ];
    shell.refuses(&format!("evict {} cube.glb", keys[0]), 1, &["cube.glb is not in the cache"]);
    shell.refuses("evict absent.glb", 1, &["absent.glb", "cannot be read"]);
    for (name, key) in names.iter().zip(keys) {
        assert_eq!(keys_in(&shell.json(&format!("evict {name}"))), [key]);
    }
    assert!(shell.files("cache/entries").is_empty() && shell.files("cache/parts").is_empty());
    assert!(shell.path("3.rkb").exists());
}

#[test]
fn the_least_recently_used_go_first_and_every_sort_of_use_counts() {
    let shell = Shell::new();
    let [by_name, by_path, by_bake, by_trace, older, newer] = shell.aged_entries();
    shell.cache().get(&by_name.to_string()).unwrap();
    Bundle::open(shell.store().entry_path(by_path)).unwrap();
    assert_eq!(key_of(&shell.bake("2.glb")), by_bake);
    shell.json(&format!("trace {by_trace} --rays rays.csv -o hits.csv"));
    for looking in
        [format!("verify {older}"), format!("evict {older} --dry-run"), "verify".into(), "inspect".into()]
    {
        shell.json(&looking);
    }

    let bytes = entry_bytes(&shell);
    assert_eq!(keys_in(&shell.json(&format!("evict --max-size {}", 6 * bytes))), []);
    assert_eq!(keys_in(&shell.json(&format!("evict --max-size {}", 6 * bytes - 1))), [older]);
    let evicted = shell.json(&format!("evict --max-size {}B", 4 * bytes));
    assert_eq!((keys_in(&evicted), &evicted["bytes_left"]), (vec![newer], &(4 * bytes).into()));
    let on_disk = [shell.files("cache/entries"), shell.files("cache/parts")];
    assert_eq!(on_disk.iter().flatten().map(|(_, bytes)| bytes.len() as u64).sum::<u64>(), 4 * bytes);
}

#[test]
fn a_dry_run_says_what_the_real_one_does_and_changes_nothing() {
    for (selector, count) in
        [("1.glb", 1), ("--max-size=0.01M", 2), ("--older-than=36h", 2), ("--stale", 0), ("--all", 3)]
    {
        let shell = Shell::without_gpu();
        shell.aged_entries::<3>();
        let before = shell.files("cache");
        let mut planned = shell.json(&format!("evict {selector} --dry-run"));
        assert!(shell.run(&format!("evict {selector} --dry-run"), 0)[0].contains("would evict"));
        assert!(shell.files("cache") == before);

        planned["dry_run"] = false.into();
        assert_eq!(shell.json(&format!("evict {selector}")), planned);
        assert_eq!((keys_in(&planned).len(), shell.entries().len()), (count, 3 - count), "{selector}");
    }
}

#[test]
fn sizes_and_ages_are_read_as_people_write_them() {
    let shell = Shell::new();
    let keys = shell.aged_entries::<3>();
    for (size, bytes) in
        [("10G", 10_000_000_000u64), ("1.5 GiB", 3 << 29), ("500mb", 500_000_000), ("123", 123)]
    {
        let output = shell.command("inspect --json").args(["--cache-limit", size]).output().unwrap();
        assert_eq!(
            serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()["limit_bytes"],
            bytes
        );
    }
    for (age, count) in [("30d", 0), ("1w", 0), ("2.5days", 1), ("1d12h", 2), ("90min", 3)] {
        assert_eq!(
            keys_in(&shell.json(&format!("evict --dry-run --older-than {age}"))),
            keys[..count],
            "{age}"
        );
    }
}

#[test]
fn a_limit_is_kept_after_each_bake_but_spares_that_bake() {
    let mut shell = Shell::new();
    let [_, _, newest] = shell.aged_entries();
    let limit = (entry_bytes(&shell) * 5 / 2).to_string();
    shell.set_variables(&[("RAYKILN_CACHE_LIMIT", &limit)]);
    let cube = shell.bake("cube.glb");
    assert_eq!(shell.entries(), [newest, key_of(&cube)]);
    // Under its limit, the cache is not even measured.
    assert!(shell.bake("cube.glb")["timings_ms"].get("evict").is_none());

    let kiln = shell.bake("kiln.glb");
    assert!(kiln["warnings"][0].as_str().unwrap().contains("over its limit"));
    assert_eq!(shell.entries(), [key_of(&kiln)]);
    for unlimited in ["", "0"] {
        shell.set_variables(&[("RAYKILN_CACHE_LIMIT", unlimited)]);
        shell.bake("cube.glb");
        assert_eq!(shell.entries().len(), 2);
    }
}

#[test]
fn a_mapped_bundle_outlives_its_replacement_and_its_eviction() {
    let shell = Shell::new();
    let key = key_of(&shell.bake("kiln.glb"));
    let [early, late] = [(); 2].map(|()| shell.cache().get(&key.to_string()).unwrap());
    let hit = |bundle| {
        let tracer = Tracer::builder().backend(Backend::Cpu).build(bundle).unwrap();
        tracer.closest_hit(&Ray::new([0.0, 20.0, 0.0], [0.0, -1.0, 0.0]))
    };
    let expected = hit(&early);
    shell.bake("kiln.glb --force");
    shell.json("evict --all");
    assert!(expected.is_hit() && hit(&late) == expected);
}

#[test]
fn a_batch_under_a_limit_seldom_lists_the_cache_and_gives_no_path_that_is_gone() {
    let shell = Shell::new();
    std::fs::create_dir(shell.path("many")).unwrap();
    (0..200).for_each(|seed| shell.write(&format!("many/{seed}.glb"), ground(2, seed)));
    let each = shell.bake("many/0.glb")["bytes"].as_u64().unwrap();
    let [printed, _] = shell.run(&format!("bake many --backend cpu --json --cache-limit {}", 100 * each), 0);
    let bakes = Vec::from_iter(printed.lines().map(|line| line.parse::<serde_json::Value>().unwrap()));
    let paths = Vec::from_iter(bakes.iter().filter_map(|baked| baked["path"].as_str()));
    assert!(bakes.len() == 200 && paths.iter().all(|path| shell.path(path).exists()));
    assert_eq!(paths.len(), keys_in(&shell.json("inspect")).len());
    let listings = bakes.iter().filter(|baked| baked["timings_ms"].get("evict").is_some()).count();
    assert!((1..20).contains(&listings), "{listings}");

    shell.json("evict --all");
    assert_eq!(shell.files("cache/memos").len(), 1, "only the counters stay");
}

#[test]
fn a_pin_brings_back_an_entry_that_was_evicted_after_its_bake() {
    let shell = Shell::new();
    let bundle = shell.cache().get(&key_of(&shell.bake("kiln.glb")).to_string()).unwrap();
    shell.json("evict --all");
    shell.cache().store().pin_entry("kiln", bundle.entry()).unwrap();
    assert_eq!(shell.json("verify kiln")["damage"], serde_json::json!([]));
}

#[test]
fn a_cache_on_nfs_gives_the_same_hits() {
    let mut shell = Shell::new();
    shell.bake_level(&raykiln_fixtures::Level::new(200, 16), "");
    let hits = ["", "nfs"].map(|pretence| {
        shell.set_variables(&[("RAYKILN_PRETEND", pretence)]);
        shell.json("nearest level.glb --grid 4x4x4 --corner 0,0,0 --step 9 -o found.csv");
        shell.text("found.csv")
    });
    assert_eq!(hits[0], hits[1]);
}
