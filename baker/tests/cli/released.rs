//! Release 0.1's own command beside today's. `RAYKILN_RELEASED` names it, and `tools/released command` builds it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::Value;

use crate::shell::{Shell, binary};

fn released() -> PathBuf {
    std::env::var_os("RAYKILN_RELEASED").expect("RAYKILN_RELEASED names the command of 0.1").into()
}

/// The path and the type of everything within a value, but the names of phases, which may change.
fn fields(value: &Value, path: &str) -> BTreeSet<String> {
    let (kind, within): (_, Vec<_>) = match value {
        Value::Object(_) if path.ends_with("timings_ms") => ("object", Vec::new()),
        Value::Object(all) => {
            ("object", all.iter().map(|(name, it)| fields(it, &format!("{path}.{name}"))).collect())
        }
        Value::Array(all) => ("array", all.iter().map(|it| fields(it, &format!("{path}[]"))).collect()),
        Value::String(_) => ("string", Vec::new()),
        Value::Number(_) => ("number", Vec::new()),
        Value::Bool(_) => ("bool", Vec::new()),
        Value::Null => ("null", Vec::new()),
    };
    within.into_iter().flatten().chain([format!("{path}: {kind}")]).collect()
}

#[test]
#[ignore = "needs the command of 0.1, and NVRTC"]
fn every_json_field_is_kept() {
    let lines = [
        "bake sampler.glb -o sampler.rkb",
        "bake sampler.glb --program depth.cu --arch sm_90 -o program.rkb",
        "bake cube.glb",
        "trace sampler.rkb --rays rays.csv -o hits.csv",
        "render sampler.rkb --size 8x8 -o picture.png",
        "sight sampler.rkb --observers vertices --directions 2 -o views.csv",
        "pin kept program.rkb",
        "inspect program.rkb",
        "inspect",
        "unpin kept",
        "verify",
        "evict --all",
        "bench sampler.rkb --rays 1000 --runs 1",
        "doctor",
        "completions bash",
    ];
    let [before, now] = [released(), binary()].map(|binary| {
        let mut shell = Shell::without_gpu();
        shell.binary = binary;
        shell.write("sampler.glb", include_bytes!("../../../fixtures/sampler.glb"));
        shell.write(
            "depth.cu",
            "#include <raykiln.cuh>\nRAYKILN_PROGRAM(depth, float* t) { *t = raykiln::closest_hit({}).t; }",
        );
        let mut printed = Vec::from(lines.map(|line| (line, shell.json(line))));
        shell.write("sampler.rkb", &shell.read("sampler.rkb")[..1000]);
        printed
            .push(("damage", serde_json::from_str(&shell.run("verify sampler.rkb --json", 1)[0]).unwrap()));
        BTreeSet::from_iter(printed.iter().flat_map(|(line, value)| fields(value, line)))
    });
    assert!(before.len() > 200, "{before:#?}");
    assert_eq!(Vec::from_iter(before.difference(&now)), [""; 0]);
}

#[test]
#[ignore = "needs the command of 0.1"]
fn on_one_cache_neither_misreads_nor_deletes_what_the_other_stored() {
    let mut shell = Shell::without_gpu();
    shell.write("garden.glb", include_bytes!("../../../tests/golden/0.2/sources/garden.glb"));
    let stored =
        |shell: &Shell| ["entries", "parts", "pins"].map(|shelf| shell.files(format!("cache/{shelf}")));
    let upkeep = ["inspect", "verify --repair", "evict --older-than 1d --max-size 1G"];
    let today = ["bake kiln.glb -o kiln.rkb", "bake garden.glb --attributes -o garden.rkb"];
    let keys = today.map(|line| shell.json(line)["key"].as_str().unwrap().to_owned());
    shell.json("pin garden garden.rkb");
    shell.json("nearest kiln.rkb --grid 1x1x1 --corner 0,0,0 --step 1 --signed -o near.csv");
    shell.json("trace garden --rays rays.csv -o garden.csv");
    let before = stored(&shell);

    shell.binary = released();
    for source in ["kiln.rkb", "garden.rkb", "garden", &keys[0]] {
        shell.refuses(&format!("trace {source} --rays rays.csv -o misread.csv"), 1, &["newer raykiln"]);
    }
    upkeep.iter().for_each(|line| drop(shell.command(line).output().unwrap()));
    assert!(stored(&shell) == before);
    let old = shell.json("bake kiln.glb")["key"].as_str().unwrap().to_owned();
    shell.json("trace kiln.glb --rays rays.csv -o old.csv");

    shell.binary = binary();
    let both = stored(&shell);
    upkeep.iter().for_each(|line| drop(shell.json(line)));
    assert_eq!(today.map(|line| shell.json(line)["cache"].clone()), ["hit"; 2]);
    assert!(stored(&shell) == both);
    let hits =
        |source: &str| shell.json(&format!("trace {source} --rays rays.csv -o hits.csv"))["hits"].clone();
    assert_eq!(hits(&old), hits("kiln.rkb"));

    shell.binary = released();
    assert_eq!(shell.json("bake kiln.glb")["cache"], "hit");
    shell.json("evict --all");
    shell.binary = binary();
    shell.json("verify");
    shell.json("trace garden --rays rays.csv -o again.csv");
    assert!(shell.read("again.csv") == shell.read("garden.csv"));
}
