//! URIs, and which files are opened.

use std::fs;
use std::path::Path;

use raykiln_baker::import::ErrorKind::{Forbidden, Invalid, NotGltf, Unreadable};
use raykiln_baker::import::{ImportOptions, SceneFile};
use serde_json::json;
use tempfile::tempdir;

use crate::support::*;

fn import_within(root: &Path, path: &Path) -> Imported {
    SceneFile::read(path, &options(|it| it.root = Some(root.into())))?.import()
}

#[test]
fn a_uri_may_be_encoded_or_not() {
    let names = [
        ("my%20data.bin", "my data.bin"),
        ("my data #1+.BIN", "my data #1+.BIN"),
        ("%E2%9D%A4.bin", "❤.bin"),
        ("模型.bin", "模型.bin"),
        ("100%.bin", "100%.bin"),
        (r".\parts\data.bin", "parts/data.bin"),
        ("parts%5Cdata.bin", "parts/data.bin"),
        ("parts/../data.bin", "parts/../data.bin"),
        ("old%20town.bin", "old%20town.bin"),
        ("wall_50%decimated.bin", "wall_50%decimated.bin"),
    ];
    for (uri, file) in names {
        let folder = tempdir().unwrap();
        let path = Gltf::triangle().write(&folder.path().join("scene"), uri, file);
        assert_eq!(placed(&import_path(&path).unwrap()), [TRIANGLE], "{uri}");
    }
}

#[test]
fn a_buffer_may_be_a_data_uri() {
    let gltf = |uri: &str| Gltf::of(&[[9u8; 3]; 3]).with("buffers/0/uri", uri.into());
    let uris = [
        "data:application/octet-stream;base64,AAAAAQAAAAEA",
        "DATA:application/gltf-buffer;BASE64,AAAAAQAA\nAAEAAA==",
        "data:,%00%00%00%01%00%00%00%01%00",
    ];
    for uri in uris {
        assert_eq!(gltf(uri).placed(), [TRIANGLE]);
    }
    assert_refused(gltf("data:;base64,AAAA*").import(), Invalid, &["buffers[0]: broken data URI"]);
    assert_refused(gltf("data:;base64").import(), Invalid, &["buffers[0]: broken data URI"]);
    assert_refused(gltf("data:;base64,AAAA").import(), Invalid, &["buffers[0]", "too short"]);
}

#[test]
fn only_buffers_with_geometry_are_opened_and_each_file_once() {
    let mut gltf = Gltf::triangle().with("images", json!([{"uri": "absent.png"}, {"bufferView": 1}]));
    gltf.push("buffers", json!({"uri": "absent-textures.bin", "byteLength": 4}));
    gltf.push("bufferViews", json!({"buffer": 1, "byteLength": 4}));
    gltf.push("buffers", json!({"uri": "./data.bin", "byteLength": 36}));
    gltf.push("bufferViews", json!({"buffer": 2, "byteLength": 36}));
    gltf.push("accessors", json!({"bufferView": 2, "componentType": 5126, "type": "VEC3", "count": 3}));
    gltf.add_primitive(json!({"attributes": {"POSITION": 1}}));

    let folder = tempdir().unwrap();
    let path = gltf.write(folder.path(), "data.bin", "data.bin");
    let source = SceneFile::read(&path, &ImportOptions::default()).unwrap();
    assert_eq!(source.files(), [path, folder.path().join("data.bin")]);
    folder.close().unwrap();
    assert_eq!(placed(&source.import().unwrap()), [TRIANGLE; 2]);
}

#[test]
fn missing_and_short_buffers_are_refused() {
    let folder = tempdir().unwrap();
    let (path, data) =
        (Gltf::triangle().write(folder.path(), "data.bin", "data.bin"), folder.path().join("data.bin"));
    fs::write(&data, [0; 35]).unwrap();
    assert_refused(import_path(&path), Invalid, &["buffers[0] (\"data.bin\")", "has 35 bytes", "36"]);
    fs::write(&data, "version https://git-lfs.github.com/spec/v1\n").unwrap();
    assert_refused(import_path(&path), NotGltf, &["data.bin", "Git LFS"]);
    fs::remove_file(&data).unwrap();
    assert_refused(import_path(&path), Unreadable, &["buffers[0] (\"data.bin\")", "cannot be read"]);
    fs::remove_file(&path).unwrap();
    assert_refused(import_path(&path), Unreadable, &["cannot be read"]);

    let gltf = Gltf::triangle();
    assert_refused(import_bytes(gltf.json.to_string().as_bytes()), Invalid, &["buffers[0]", "missing"]);
    assert_refused(gltf.clone().with("buffers/0/byteLength", json!(40)).import(), Invalid, &["too short"]);
    assert_refused(gltf.with("buffers/0/uri", json!("%FF.bin")).import(), Unreadable, &["%FF.bin"]);
}

#[test]
fn network_uris_and_absolute_paths_are_refused() {
    let folder = tempdir().unwrap();
    let data = folder.path().join("data.bin").display().to_string();
    let uris = [
        ("https://example.invalid/data.bin", "network"),
        ("//example.invalid/data.bin", "network"),
        (r"\\example.invalid\share\data.bin", "network"),
        (&data, "absolute"),
        (&data.replace('/', "%2F"), "absolute"),
        (&format!("FILE://{data}"), "absolute"),
        (r"C:\models\data.bin", "absolute"),
        ("c%3A/data.bin", "absolute"),
    ];
    for (uri, cause) in uris {
        let path = Gltf::triangle().write(folder.path(), uri, "data.bin");
        assert_refused(import_path(&path), Forbidden, &["buffers[0]", cause]);
    }
}

#[test]
#[cfg(unix)]
fn only_regular_files_are_opened() {
    let folder = tempdir().unwrap();
    assert!(
        std::process::Command::new("mkfifo")
            .arg(folder.path().join("scene.pipe"))
            .status()
            .unwrap()
            .success()
    );
    for uri in [".", "scene.pipe"] {
        let path = Gltf::triangle().write(folder.path(), uri, "data.bin");
        assert_refused(import_path(&path), Forbidden, &["buffers[0]", "not a regular file"]);
    }
    assert_refused(import_path(&folder.path().join("scene.pipe")), Forbidden, &["not a regular file"]);
}

#[test]
fn no_path_leaves_the_root() {
    let folder = tempdir().unwrap();
    let root = folder.path().join("assets");
    let path = Gltf::triangle().write(&root.join("city"), "../shared/data.bin", "../shared/data.bin");
    assert_eq!(placed(&import_within(&root, &path).unwrap()), [TRIANGLE]);
    assert_refused(import_within(&root.join("shared"), &path), Forbidden, &["leaves the root"]);
    assert_refused(import_within(&root.join("absent"), &path), Unreadable, &["--root"]);

    for uri in ["../assets-private/data.bin", "%2E%2E%5Cassets-private/data.bin"] {
        let path = Gltf::triangle().write(&root, uri, "../assets-private/data.bin");
        assert_refused(import_within(&root, &path), Forbidden, &["buffers[0]", "leaves the root"]);
    }
}

#[test]
#[cfg(unix)]
fn no_link_leaves_the_root() {
    let folder = tempdir().unwrap();
    let root = folder.path().join("assets");
    let path = Gltf::triangle().write(&root, "link.bin", "../data.bin");
    std::os::unix::fs::symlink("../data.bin", root.join("link.bin")).unwrap();
    assert_refused(import_path(&path), Forbidden, &["link.bin", "leaves the scene's folder"]);
    assert_refused(import_within(&root, &path), Forbidden, &["link.bin", "leaves the root"]);
    assert_eq!(placed(&import_within(folder.path(), &path).unwrap()), [TRIANGLE]);
}

#[test]
#[cfg(unix)]
fn a_scene_reads_only_its_own_folder_and_names_the_root_for_all_its_buffers() {
    let folder = tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap().join("it's $here");
    let mut gltf = Gltf::triangle();
    gltf.push("buffers", json!({"uri": "../../far.bin", "byteLength": 36}));
    gltf.push("bufferViews", json!({"buffer": 1, "byteLength": 36}));
    gltf.push("accessors", json!({"bufferView": 1, "componentType": 5126, "type": "VEC3", "count": 3}));
    gltf.add_primitive(json!({"attributes": {"POSITION": 1}}));
    let path = gltf.write(&root.join("city/north"), "../near.bin", "../near.bin");
    fs::write(root.join("far.bin"), &gltf.data).unwrap();

    let advice = format!(r"`--root '{}/it'\''s $here'`", root.parent().unwrap().display());
    assert_refused(import_path(&path), Forbidden, &["buffers[0]", "leaves the scene's folder", &advice]);
    assert_eq!(placed(&import_within(&root, &path).unwrap()), [TRIANGLE; 2]);
}

#[test]
#[cfg(unix)]
fn a_linked_scene_reads_the_folder_of_its_name_and_of_its_target() {
    use std::os::unix::fs::symlink;

    let folder = tempdir().unwrap();
    let at = |name| folder.path().join(name);
    Gltf::triangle().write(&at("store"), "data.bin", "data.bin");
    fs::create_dir(at("farm")).unwrap();
    symlink("store", at("alias")).unwrap();
    symlink("../store/scene.gltf", at("farm/scene.gltf")).unwrap();
    symlink("../store/data.bin", at("farm/data.bin")).unwrap();
    for scene in ["alias/scene.gltf", "farm/scene.gltf"] {
        assert_eq!(placed(&import_path(&at(scene)).unwrap()), [TRIANGLE]);
    }
    fs::rename(at("store/data.bin"), at("farm/data.bin")).unwrap();
    assert_eq!(placed(&import_path(&at("farm/scene.gltf")).unwrap()), [TRIANGLE]);
}
