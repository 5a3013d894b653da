//! A key changes with the result, and with little else.

use std::collections::BTreeSet;
use std::fs;

use raykiln_baker::import::{ImportOptions, Origin, SceneFile};
use raykiln_cache_format::Key;
use serde_json::json;

use crate::support::*;

fn key(gltf: &Gltf, options: ImportOptions) -> Key {
    read_bytes(&gltf.to_glb(), &options).unwrap().key()
}

fn scene(name: &str) -> ImportOptions {
    options(|it| it.scene = Some(name.into()))
}

fn two_scenes() -> Gltf {
    Gltf::triangle()
        .with("scenes", json!([{"name": "day", "nodes": [0, 1]}, {"name": "night"}]))
        .with("nodes", json!([{"mesh": 0}, {"mesh": 0}]))
        .with("nodes/0/extensions/KHR_node_visibility/visible", json!(false))
}

#[test]
fn whatever_changes_the_result_changes_the_key() {
    let origin = |origin| options(|it| it.origin = origin);
    let mut other_data = two_scenes();
    other_data.data[0] = 1;
    let keys = [
        key(&two_scenes(), ImportOptions::default()),
        key(&other_data, ImportOptions::default()),
        key(&two_scenes().with("nodes/0/name", json!("door")), ImportOptions::default()),
        key(&two_scenes(), scene("night")),
        key(&two_scenes(), origin(Origin::Center)),
        key(&two_scenes(), origin(Origin::At([1.0, 0.0, 0.0]))),
        key(&two_scenes(), origin(Origin::At([0.0, 1.0, 0.0]))),
        key(&two_scenes(), ignoring("KHR_node_visibility")),
    ];
    assert_eq!(BTreeSet::from(keys).len(), keys.len());
}

#[test]
fn options_with_no_effect_leave_the_key_alone() {
    let root = options(|it| it.root = Some(std::env::temp_dir()));
    for options in
        [scene("0"), scene("day"), ignoring("ACME_unused"), ignoring("EXT_mesh_gpu_instancing"), root]
    {
        assert_eq!(key(&two_scenes(), options), key(&two_scenes(), ImportOptions::default()));
    }
}

#[test]
fn a_key_covers_buffers_but_not_images_or_the_folder() {
    let key_with = |image: &str, data: &[u8]| {
        let folder = tempfile::tempdir().unwrap();
        let gltf = Gltf::triangle().with("images", json!([{"uri": "wall.png"}]));
        let path = gltf.write(folder.path(), "data.bin", "data.bin");
        fs::write(folder.path().join("wall.png"), image).unwrap();
        fs::write(folder.path().join("data.bin"), data).unwrap();
        SceneFile::read(&path, &ImportOptions::default()).unwrap().key()
    };
    assert_eq!(key_with("red", &[0; 36]), key_with("blue", &[0; 36]));
    assert_ne!(key_with("red", &[0; 36]), key_with("red", &[1; 36]));
}
