//! `--backend optix`

use serde_json::{Value, json};

use crate::shell::Shell;

#[test]
fn options_for_optix_are_misuse_with_another_back_end_or_out_of_range() {
    let shell = Shell::new();
    for options in ["--debug", "--backend cpu --any-hit", "--optix-cache .", "--backend optix --ray-types 16"]
    {
        shell.run(&format!("bake kiln.glb {options}"), 2);
    }
    shell.refuses("bake kiln.glb --backend optix --optix-cache absent", 1, &["cannot list absent"]);
}

#[test]
fn without_a_gpu_optix_fails_and_does_not_fall_back() {
    let shell = Shell::without_gpu();
    shell.json("bake kiln.glb --backend cpu -o kiln.rkb");
    shell.refuses("bake kiln.rkb --backend optix", 1, &["NVIDIA driver"]);
    shell.refuses("trace kiln.rkb --rays rays.csv -o hits.csv --backend optix", 1, &["NVIDIA driver"]);
    let optix = &shell.json("doctor")["backends"][2];
    assert_eq!((&optix["name"], &optix["works"]), (&json!("optix"), &json!(false)));
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn another_process_gets_the_same_hits_with_no_build_and_no_compilation_whatever_optixs_variables() {
    let mut shell = Shell::new();
    let trace = |shell: &Shell, bundle: &str, cache: &str| {
        let line = format!(
            "trace {bundle} --rays rays.csv -o hits.csv --normals --backend optix --cache-dir {cache}"
        );
        (shell.json(&line), shell.text("hits.csv"))
    };
    // This process builds and compiles, and traces with what it has just made.
    shell.json("bake kiln.glb --backend cpu -o portable.rkb");
    let (building, expected) = trace(&shell, "portable.rkb", "cache");
    assert!(building["hits"].as_u64() > Some(1000));
    let built = &building["start"]["optix"]["structures_built"];
    assert!(built.as_u64() > Some(1));

    let overrides = [("OPTIX_CACHE_PATH", "users-own"), ("OPTIX_CACHE_MAXSIZE", "0")];
    shell.set_variables(&overrides);
    let baked = shell.json("bake kiln.glb --backend optix -o kiln.rkb --cache-dir other");
    assert_eq!((&baked["cache"], &baked["warnings"]), (&json!("miss"), &json!([])));
    for variables in [&[][..], &overrides[..1], &overrides[1..]] {
        shell.set_variables(variables);
        let (restoring, hits) = trace(&shell, "kiln.rkb", "empty");
        let optix = &restoring["start"]["optix"];
        let work = ["structures_built", "structures_restored", "modules_compiled", "cache_hits"];
        assert_eq!(work.map(|count| &optix[count]), [&json!(0), built, &json!(0), &json!(1)]);
        assert!(hits == expected, "the hits differ");
        let mut lines = optix["log"].as_array().unwrap().iter().filter_map(Value::as_str);
        assert!(lines.all(|line| !line.contains("users-own")), "{optix}");
    }
    assert!(!shell.path("users-own").exists() && shell.files("empty").is_empty());
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn debugging_is_in_the_key_and_is_flagged() {
    let shell = Shell::new();
    let plain = shell.json("bake kiln.glb --backend optix");
    assert_ne!(shell.json("bake kiln.glb --backend optix --debug -o debug.rkb")["key"], plain["key"]);
    assert_eq!(shell.json("inspect debug.rkb")["optix"]["debug"], true);
    assert!(shell.run("inspect debug.rkb", 0)[0].contains("DEBUG"));
    let [_, warnings] = shell.run("trace debug.rkb --rays rays.csv -o hits.csv --backend optix", 0);
    assert!(warnings.contains("baked with --debug"));
}
