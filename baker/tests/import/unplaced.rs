//! A fault stops a bake only where the scene depends on it.

use raykiln_baker::import::ErrorKind::{Invalid, Unreadable};
use serde_json::{Value, json};

use crate::support::*;

/// JavaScript writes NaN as `null`.
fn null_matrix() -> Value {
    json!(vec![Value::Null; 16])
}

#[test]
fn nodes_outside_the_scene_may_be_in_any_state() {
    let others = [
        json!([{"children": [2]}, {}, {"children": [2]}]),
        json!([{"children": [2]}, {"children": [1]}]),
        json!([{"children": [0]}, {"children": [0, 9]}]),
        json!([{"mesh": -1}, {"children": "none"}, null, 7]),
    ];
    for others in others {
        let mut gltf = Gltf::triangle().with("scenes", json!([{"nodes": [0]}, {"nodes": [null]}]));
        gltf.json["nodes"].as_array_mut().unwrap().extend_from_slice(others.as_array().unwrap());
        assert_eq!(gltf.placed(), [TRIANGLE], "{others}");
    }
}

#[test]
fn a_node_that_two_scenes_share_follows_its_parent_in_each() {
    let nodes = json!([
        {"mesh": 0},
        {"children": [0], "translation": [1, 0, 0]},
        {"children": [0], "translation": [2, 0, 0]},
    ]);
    let gltf = Gltf::triangle().with("nodes", nodes).with("scenes", json!([{"nodes": [1]}, {"nodes": [2]}]));
    assert_eq!(gltf.placed(), [moved(TRIANGLE, [1.0, 0.0, 0.0])]);
    assert_eq!(gltf.with("scene", json!(1)).placed(), [moved(TRIANGLE, [2.0, 0.0, 0.0])]);
}

#[test]
fn a_faulty_transform_matters_only_above_a_mesh() {
    for (name, value) in [("matrix", null_matrix()), ("scale", json!(["NaN", 1, 1])), ("rotation", json!([]))]
    {
        let nodes = json!([{"mesh": 0, "children": [1]}, {name: value, "children": [2]}, {}]);
        let gltf = Gltf::triangle().with("nodes", nodes);
        assert_eq!(gltf.placed(), [TRIANGLE]);
        assert_refused(gltf.with("nodes/2/mesh", json!(0)).import(), Invalid, &[&format!("nodes[1].{name}")]);
    }
}

#[test]
fn a_faulty_joint_matters_only_to_the_vertices_that_follow_it() {
    let following = |joint: u8, nodes: &Value| {
        Gltf::triangle()
            .with("nodes", nodes.clone())
            .with("scenes/0/nodes", json!([0, 1]))
            .with("skins", json!([{"joints": [1, 2]}]))
            .with_accessor("meshes/0/primitives/0/attributes/JOINTS_0", &[[joint, 1, 1, 1]; 3])
            .with_accessor("meshes/0/primitives/0/attributes/WEIGHTS_0", &[[1f32, 0.0, 0.0, 0.0]; 3])
    };
    let (skinned, joint) = (json!({"mesh": 0, "skin": 0}), json!({"translation": [0, 0, 3]}));
    let faults = [
        (json!([skinned, joint, {"matrix": null_matrix()}]), "nodes[2].matrix[0]"),
        (json!([skinned, joint, {}, {"children": [2]}, {"children": [2]}]), "two parents"),
        (json!([skinned, joint, {"children": [2]}]), "cycle"),
        (json!([skinned, joint, {}, {"children": [2], "mesh": -1}]), "nodes[3].mesh"),
    ];
    for (nodes, cause) in faults {
        assert_eq!(following(0, &nodes).placed(), [moved(TRIANGLE, [0.0, 0.0, 3.0])]);
        assert_refused(following(1, &nodes).import(), Invalid, &["joint 1 of vertex 0", cause]);
    }
}

#[test]
fn objects_that_nothing_places_may_be_faulty() {
    let mut gltf = Gltf::triangle()
        .with("materials", json!([{"alphaMode": 7}]))
        .with("cameras", json!([{"perspective": {"yfov": "NaN"}}]))
        .with("skins", json!([{"joints": [-1]}]));
    gltf.push("meshes", json!({"primitives": [{"indices": -1}]}));
    gltf.push("accessors", json!({"count": null}));
    gltf.push("bufferViews", json!({"buffer": 0}));
    gltf.push("buffers", json!({"uri": "animation.bin"}));
    assert_eq!(gltf.placed(), [TRIANGLE]);

    let uses = [
        ("nodes/0/mesh", "meshes[1].primitives[0].indices"),
        ("meshes/0/primitives/0/indices", "accessors[1].count"),
        ("accessors/0/bufferView", "bufferViews[1]: missing field"),
        ("bufferViews/0/buffer", "buffers[1]: missing field"),
    ];
    for (path, place) in uses {
        assert_refused(gltf.clone().with(path, json!(1)).import(), Invalid, &[place]);
    }
}

#[test]
fn the_buffer_of_a_mesh_that_is_not_placed_need_not_exist() {
    let mut gltf = Gltf::triangle();
    gltf.push("buffers", json!({"uri": "absent.bin", "byteLength": 36}));
    gltf.push("bufferViews", json!({"buffer": 1, "byteLength": 36}));
    gltf.push("accessors", json!({"bufferView": 1, "componentType": 5126, "type": "VEC3", "count": 3}));
    gltf.push("meshes", json!({"primitives": [{"attributes": {"POSITION": 1}}]}));
    gltf.push("nodes", json!({"mesh": 1}));
    assert_eq!(gltf.placed(), [TRIANGLE]);
    assert_refused(gltf.with("scenes/0/nodes", json!([1])).import(), Unreadable, &["absent.bin"]);
}
