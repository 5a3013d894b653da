//! `pin` and `unpin`

use serde_json::json;

use crate::shell::Shell;
use crate::support::*;

#[test]
fn a_pinned_name_is_a_source_everywhere() {
    let shell = Shell::new();
    let key = key_of(&shell.json("pin yard-v1.2 kiln.glb"));
    assert_eq!(shell.cache().get("yard-v1.2").unwrap().key(), key);
    let lines = [
        "inspect NAME",
        "bake NAME --backend cpu",
        "trace NAME --rays rays.csv -o hits.csv",
        "pin second NAME",
    ];
    for line in lines {
        assert_eq!(key_of(&shell.json(&line.replace("NAME", "yard-v1.2"))), key);
    }
    assert_eq!(shell.json("verify second")["entry_count"], 1);
    shell.refuses("inspect third", 1, &["no such file", "no entry \"third\""]);
}

#[test]
fn a_name_moves_and_comes_before_a_key_that_starts_alike() {
    let shell = Shell::new();
    let [first, second] = shell.aged_entries();
    let name = format!("{first:.6}");
    shell.json(&format!("pin {name} {first}"));
    shell.bake("1.glb -o 1.rkb");
    shell.json("evict 1.glb");
    shell.json(&format!("pin {name} 1.rkb"));
    assert_eq!(shell.cache().get(&name).unwrap().key(), second);
    assert_eq!(keys_in(&shell.json("evict --all")), [first]);
}

#[test]
fn a_pinned_entry_survives_every_selector_until_it_is_unpinned() {
    let shell = Shell::new();
    let [pinned, _, _] = shell.aged_entries();
    shell.json(&format!("pin keep {pinned}"));
    shell.refuses("evict 1.glb keep", 1, &["is pinned as \"keep\"", "raykiln unpin keep"]);
    assert_eq!(shell.entries().len(), 3);
    shell.bake("cube.glb --cache-limit 1");
    assert!(shell.run("evict --max-size 0", 0)[1].contains("pinned"));
    assert_eq!(shell.json("evict --all --older-than 0s")["pinned_count"], 1);
    assert_eq!((shell.entries(), &shell.json("verify")["damage"]), (vec![pinned], &json!([])));

    shell.json("unpin keep");
    shell.refuses("unpin keep", 1, &["no pin \"keep\""]);
    assert_eq!(keys_in(&shell.json("evict --all")), [pinned]);
}

#[test]
fn a_name_that_is_a_path_or_a_key_is_refused_before_any_work() {
    let shell = Shell::new();
    for name in ["../escape", "a/b", ".hidden", &"a".repeat(201), &"f".repeat(64)] {
        shell.refuses(&format!("pin {name} cube.glb"), 2, &["cannot name a pin"]);
        shell.refuses(&format!("unpin {name}"), 1, &["no pin"]);
    }
    assert!(!shell.path("cache").exists());
}

#[test]
fn a_damaged_pin_is_reported_and_stops_eviction_until_it_is_mended() {
    let harms: [fn(&mut Vec<u8>); 4] = [
        Vec::clear,
        |text| text.truncate(40),
        |text| text.fill(0),
        |text| text[0] = if text[0] == b'0' { b'1' } else { b'0' },
    ];
    for harm in harms {
        let shell = Shell::new();
        let [pinned, other] = shell.aged_entries();
        shell.json(&format!("pin keep {pinned}"));
        tamper(&shell.path("cache/pins/keep.rkpin"), harm);
        assert!(shell.run("verify", 1)[0].contains("keep.rkpin: the pin is damaged"));
        for selector in ["--all", "--max-size 0", "--older-than 1s", "0.glb"] {
            shell.refuses(&format!("evict {selector}"), 1, &["nothing is evicted", "keep.rkpin"]);
        }
        let baked = shell.bake("cube.glb --cache-limit 1");
        assert!(baked["warnings"][0].as_str().unwrap().contains("keep.rkpin"), "{baked}");
        assert_eq!(shell.entries(), [pinned, other, key_of(&baked)]);

        shell.json(&format!("pin keep {pinned}"));
        shell.json("evict --all");
        assert_eq!((shell.entries(), &shell.json("verify")["damage"]), (vec![pinned], &json!([])));
    }
}

#[test]
fn a_pin_whose_entry_a_repair_has_dropped_is_not_damaged() {
    let shell = Shell::new();
    let [pinned, other] = shell.aged_entries();
    shell.json(&format!("pin keep {pinned}"));
    tamper(&shell.scene_file(pinned), flip_last_bit);
    shell.json("verify --repair");
    assert_eq!(
        (keys_in(&shell.json("evict --all")), &shell.json("verify")["damage"]),
        (vec![other], &json!([]))
    );
}
