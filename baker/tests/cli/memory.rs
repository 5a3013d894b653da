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
    let script =
        format!("ulimit {limit} {} && exec \"$0\" {line} --backend cpu --cache-dir cache", mib * 1024);
    let mut command = Command::new("/bin/sh");
    // Each thread's stack counts.
    command.env_clear().env("RAYON_NUM_THREADS", "4").current_dir(shell.path(""));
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
