//! Commands under a cap on their memory.

use std::process::{Command, Output};

use npyz::{WriteOptions, WriterBuilder};
use raykiln_fixtures::glb::Glb;
use raykiln_fixtures::{Transform, cuboid};
use serde_json::{Value, json};

use crate::gltf::Gltf;
use crate::shell::{Shell, binary};

/// `limit` is an option of `ulimit`: `-v` caps the address space, and `-d` what is allocated.
fn capped(shell: &Shell, limit: &str, mib: u32, line: &str) -> Output {
    capped_on_threads(shell, (limit, mib), "4", line)
}

fn capped_on_threads(shell: &Shell, (limit, mib): (&str, u32), threads: &str, line: &str) -> Output {
    let script =
        format!("ulimit {limit} {} && exec \"$0\" {line} --backend cpu --cache-dir cache", mib * 1024);
    let mut command = Command::new("/bin/sh");
    // Each thread's stack counts.
    command.env_clear().env("RAYON_NUM_THREADS", threads).current_dir(shell.path(""));
    command.args(["-c", &script]).arg(binary()).output().unwrap()
}

#[test]
fn a_small_file_that_declares_four_billion_vertices_is_refused() {
    let shell = Shell::new();
    let zeros = json!({ "componentType": 5126, "type": "VEC3", "count": 4_000_000_000u32 });
    for gltf in [("accessors/0", zeros), ("accessors/0/count", json!(4_000_000_000u32))] {
        shell.write("huge.glb", Gltf::triangle().with(gltf.0, gltf.1).to_glb());
        assert!(shell.read("huge.glb").len() < 1000);
        let output = capped(&shell, "-v", 1024, "bake huge.glb");
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(1), "{message}");
        let words = ["huge.glb: meshes[0].primitives[0]", "4000000000"];
        assert!(words.iter().all(|word| message.contains(word)), "{message}");
    }
}

/// The rays alone would take 160 MB, and their hits 100 MB, which each would break the cap.
#[test]
fn trace_holds_neither_all_its_rays_nor_all_their_hits() {
    const RAYS: usize = 5_000_000;
    const CAP_MIB: u32 = 96;
    let (shell, mut array) = (Shell::new(), Vec::new());
    let options = WriteOptions::<f32>::new().default_dtype().shape(&[RAYS as u64, 6]);
    let mut writer = options.writer(&mut array).begin_nd().unwrap();
    (0..RAYS).try_for_each(|_| writer.extend([0.0, 0.0, 5.0, 0.0, 0.0, -1.0])).unwrap();
    writer.finish().unwrap();
    shell.write("many.npy", array);
    shell.write("many.csv", "0.00,0.00,5.00,0.0,0.0,-1.0\n".repeat(RAYS));

    for files in ["many.npy -o hits.csv", "many.csv -o hits.npy", "- -o hits.npy <many.npy"] {
        let output = capped(&shell, "-d", CAP_MIB, &format!("trace cube.glb --json --rays {files}"));
        assert!(output.status.success(), "{output:?}");
        assert_eq!(serde_json::from_slice::<Value>(&output.stdout).unwrap()["hits"], RAYS);
    }
}

/// These hits would take 100 MB, and the rays before them give no warning of that.
#[test]
fn all_hits_are_not_held_where_each_ray_has_thousands() {
    let (shell, mut glb) = (Shell::new(), Glb::default());
    let slab = glb.mesh("", &[(&cuboid([-1.0, -1.0, 0.0], [1.0, 1.0, 0.5]), None)]);
    let stack =
        glb.instanced("", slab, &Vec::from_iter((0..1000).map(|z| Transform::at(0.0, 0.0, z.into()))));
    shell.write("stack.glb", glb.finish(&[stack]));
    shell.write("deep.csv", "9,9,-1,0,0,1\n".repeat(1000) + &"0.5,0.25,-1,0,0,1\n".repeat(1000));
    let output = capped(&shell, "-d", 96, "trace stack.glb --json --rays deep.csv --all-hits -o hits.npy");
    assert!(output.status.success(), "{output:?}");
    assert_eq!(serde_json::from_slice::<Value>(&output.stdout).unwrap()["hits"], 2_000_000);
}

#[test]
fn what_claims_much_in_few_bytes_is_refused_and_a_batch_goes_on() {
    let shell = Shell::new();
    shell.write("long.npy", b"\x93NUMPY\x02\0\xff\xff\xff\xff");
    shell.write(
        "nodes.gltf",
        format!(r#"{{"asset":{{"version":"2.0"}},"nodes":[{}{{}}]}}"#, "{},".repeat(5_000_000)),
    );
    for (line, words) in [
        ("trace cube.glb --rays long.npy -o hits.npy", "over the limit of 10000"),
        ("bake nodes.gltf kiln.glb", "1 of 2 scenes failed"),
    ] {
        let output = capped(&shell, "-v", 1024, line);
        assert!(
            output.status.code() == Some(1) && String::from_utf8_lossy(&output.stderr).contains(words),
            "{output:?}"
        );
    }
}

#[test]
fn sixty_four_threads_fit_in_a_gigabyte() {
    let output =
        capped_on_threads(&Shell::new(), ("-v", 1024), "64", "render kiln.glb --size 320x200 -o kiln.png");
    assert!(output.status.success(), "{output:?}");
}

#[test]
fn instances_that_scale_an_axis_to_nothing_share_one_copy() {
    let shell = Shell::new();
    let bytes = [1.0, 0.0].map(|height| {
        let mut glb = Glb::default();
        let mesh = glb.mesh("", &[(&raykiln_fixtures::height_grid(32, 1), None)]);
        let place = |k: u32| Transform {
            scale: [1.0 + k as f32 / 2e4, height, 1.0].map(f64::from).into(),
            ..Transform::at(0.0, k.into(), 0.0)
        };
        let all = glb.instanced("", mesh, &Vec::from_iter((0..20_000).map(place)));
        shell.write("flat.glb", glb.finish(&[all]));
        let output = capped(&shell, "-v", 1024, "bake flat.glb --json");
        assert!(output.status.success(), "{output:?}");
        serde_json::from_slice::<Value>(&output.stdout).unwrap()["bytes"].as_u64().unwrap()
    });
    assert!(bytes[1] < 2 * bytes[0], "{bytes:?}");
}
