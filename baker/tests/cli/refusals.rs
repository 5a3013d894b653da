//! A file that cannot be used ends any command with status 1, and changes nothing.

use serde_json::json;

use crate::gltf::Gltf;
use crate::shell::Shell;

const COMMANDS: [&str; 4] = [
    "bake SOURCE -o out.rkb --depfile out.d",
    "trace SOURCE --rays rays.csv -o out.csv",
    "render SOURCE -o out.png --size 8x8",
    "inspect SOURCE --json",
];

/// A shell with something in its cache, and an earlier output of each command.
fn in_use() -> Shell {
    let shell = Shell::new();
    COMMANDS.iter().for_each(|command| drop(shell.run(&command.replace("SOURCE", "cube.glb"), 0)));
    shell
}

#[track_caller]
fn assert_refused(shell: &Shell, name: &str, contents: &[u8], words: &[&str]) {
    shell.write(name, contents);
    let before = shell.files("");
    for command in COMMANDS {
        shell.refuses(
            &command.replace("SOURCE", name),
            1,
            &[&[&*format!("error: {name}: ")], words].concat(),
        );
        assert!(shell.files("") == before, "{command} with {words:?}");
    }
}

#[test]
fn a_bad_scene_is_refused_with_its_file_place_and_cause() {
    let shell = in_use();
    shell.write("short.bin", [0; 35]);
    let with = |path, value| Gltf::triangle().with(path, value);
    let nodes = |nodes| with("nodes", nodes);
    let draco = json!({ "KHR_draco_mesh_compression": { "bufferView": 0, "attributes": { "POSITION": 0 } } });
    let cases: [(Gltf, &[&str]); _] = [
        (with("asset/version", json!("1.0")), &["glTF 1"]),
        (with("asset/minVersion", json!("2.1")), &["asset.minVersion", "2.1"]),
        (with("extensionsRequired", json!(["ACME_warp"])), &["extensionsRequired", "ACME_warp"]),
        (with("extensions/CESIUM_RTC/center", json!([1, 2])), &["CESIUM_RTC.center", "length 2"]),
        (with("buffers/0/uri", json!("absent.bin")), &["buffers[0]", "absent.bin", "cannot be read"]),
        (with("buffers/0/uri", json!("short.bin")), &["buffers[0]", "has 35 bytes"]),
        (with("buffers/0/uri", json!("https://scenes.invalid/a.bin")), &["buffers[0]", "network"]),
        (with("buffers/0/uri", json!(shell.path("short.bin"))), &["buffers[0]", "absolute"]),
        (with("buffers/0/uri", json!("cache")), &["buffers[0]", "not a regular file"]),
        (
            Gltf::triangle().with_indices(&[0u8, 1, 7]),
            &["meshes[0].primitives[0]", "index 7 is out of range"],
        ),
        (with("meshes/0/primitives/0/extensions", draco), &["meshes[0].primitives[0]", "Draco"]),
        (nodes(json!([{ "children": [1] }, { "children": [0] }])), &["nodes[", "cycle"]),
        (nodes(json!([{ "children": [1, 2] }, { "children": [2] }, {}])), &["nodes[2]", "two parents"]),
    ];
    for (gltf, words) in cases {
        assert_refused(&shell, "bad.glb", &gltf.to_glb(), words);
    }
}

#[test]
fn another_format_is_called_what_it_is() {
    let shell = in_use();
    let files: [(&[u8], _); _] = [
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", "Git LFS"),
        (b"v 0 0 0\nv 1 0 0\nv 0 1 0\n", "point cloud"),
        (b"Kaydara FBX Binary  \0\x1a\0", "FBX"),
        (b"", "empty"),
    ];
    for (contents, format) in files {
        assert_refused(&shell, "bad.glb", contents, &[format]);
    }
}

#[test]
fn a_bad_bundle_is_refused() {
    let shell = in_use();
    let whole = shell.read("out.rkb");
    assert_refused(&shell, "bad.rkb", &shell.read("cube.glb"), &["not a raykiln bundle"]);
    assert_refused(&shell, "bad.rkb", &whole[..3000], &["it has 3000 bytes of"]);

    shell.json("evict --all");
    let mut changed = whole;
    *changed.last_mut().unwrap() ^= 1;
    assert_refused(&shell, "bad.rkb", &changed, &["section is damaged"]);
}
