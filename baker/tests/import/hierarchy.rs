//! Scenes, nodes, instances and cameras.

use raykiln_baker::import::ErrorKind::{Invalid, NoSuchScene};
use raykiln_baker::scene::{Material, Node, Scene};
use raykiln_loader::{Camera, Projection};
use serde_json::{Value, json};

use crate::support::*;

const INSTANCING: &str = "nodes/0/extensions/EXT_mesh_gpu_instancing/attributes";
const HALF_ROOT_2: f64 = std::f64::consts::FRAC_1_SQRT_2;

fn placing_nodes(scene: &Scene) -> Vec<u32> {
    scene.instances.iter().map(|instance| instance.source_node.unwrap()).collect()
}

#[test]
fn instances_count_depth_first_and_share_their_mesh() {
    let nodes = json!([
        {"mesh": 0},
        {"mesh": 0, "name": "leaf"},
        {"mesh": 1, "children": [4, 1]},
        {"mesh": 0, "name": "outside"},
        {"children": [5], "name": "group"},
        {"mesh": 0},
    ]);
    let mut gltf = Gltf::triangle().with("nodes", nodes).with("scenes/0/nodes", json!([2, 0]));
    gltf.push("meshes", json!({"primitives": []}));
    let scene = gltf.import().unwrap();
    assert_eq!(placing_nodes(&scene), [2, 5, 1, 0]);
    assert_eq!(scene.meshes.iter().map(|mesh| mesh.source_mesh).collect::<Vec<_>>(), [Some(1), Some(0)]);
    assert_eq!(placed(&scene), [TRIANGLE; 3]);
    assert_eq!(scene.node_names, [(1, "leaf".to_owned()), (4, "group".to_owned())].into());
}

#[test]
fn transforms_scale_then_rotate_then_translate_from_child_to_parent() {
    let nodes = json!([
        {"children": [1], "matrix": [1, 0, 0, 0, 1, 1, 0, 0, 0, 0, -1, 0, 10, 0, 0, 1], "scale": [9, 9, 9]},
        {"mesh": 0, "translation": [0, 0, 5], "rotation": [0, 0, HALF_ROOT_2, HALF_ROOT_2], "scale": [2, 3, 0]},
    ]);
    let wanted = [[10.0, 0.0, -5.0], [12.0, 2.0, -5.0], [7.0, 0.0, -5.0]];
    assert_near(&Gltf::triangle().with("nodes", nodes).placed(), &[wanted], 1e-6);
}

#[test]
fn transforms_compose_in_f64() {
    let nodes = json!([{"children": [1], "translation": [1e9 + 0.25, 0, 0]}, {"mesh": 0, "translation": [-1e9, 0, 0]}]);
    assert_eq!(Gltf::triangle().with("nodes", nodes).placed(), [moved(TRIANGLE, [0.25, 0.0, 0.0])]);
}

#[test]
fn a_non_unit_rotation_is_used_as_written() {
    let scene = Gltf::triangle().with("nodes/0/rotation", json!([0, 0, 1, 1])).import().unwrap();
    assert_eq!(placed(&scene), [[[0.0, 0.0, 0.0], [-1.0, 2.0, 0.0], [-2.0, -1.0, 0.0]]]);
    assert_warns(&scene, &["1 non-unit rotation"]);
    assert_warns(
        &Gltf::triangle().with("nodes/0/rotation", json!([0.6, 0, 0, 0.801])).import().unwrap(),
        &[],
    );
}

#[test]
fn gpu_instances_come_in_order_inside_their_node_and_leave_its_children_alone() {
    let scene = Gltf::triangle()
        .with("nodes", json!([{"mesh": 0, "scale": [1, 1, 10], "children": [1]}, {"mesh": 0}]))
        .with_accessor(&format!("{INSTANCING}/TRANSLATION"), &[[0.0f32, 0.0, 1.0], [0.0, 0.0, 2.0]])
        .with_accessor(&format!("{INSTANCING}/ROTATION"), &[[0i8, 0, 0, 127], [0, 0, 127, 0]])
        .with_accessor(&format!("{INSTANCING}/SCALE"), &[[1.0f32; 3], [2.0, 3.0, 1.0]])
        .with("accessors/2/normalized", json!(true))
        .import()
        .unwrap();
    let second = [[0.0, 0.0, 20.0], [-2.0, 0.0, 20.0], [0.0, -3.0, 20.0]];
    assert_eq!(placed(&scene), [moved(TRIANGLE, [0.0, 0.0, 10.0]), second, TRIANGLE]);
    assert_eq!(placing_nodes(&scene), [0, 0, 1]);
    assert_warns(&scene, &[]);
}

#[test]
fn gpu_instances_are_counted_by_any_attribute() {
    assert_eq!(Gltf::triangle().with(INSTANCING, json!({"_ID": 0})).placed(), [TRIANGLE; 3]);
    assert_eq!(Gltf::triangle().with(INSTANCING, json!({})).placed(), [TRIANGLE]);

    let gltf = Gltf::triangle().with_accessor(&format!("{INSTANCING}/SCALE"), &[[1.0f32; 3]; 2]);
    assert_eq!(gltf.clone().with(&format!("{INSTANCING}/_ID"), json!(0)).placed(), [TRIANGLE; 2]);
    assert_eq!(gltf.clone().with(&format!("{INSTANCING}/COLOR"), json!(0)).placed(), [TRIANGLE; 2]);
    assert_eq!(placed(&gltf.import_with(&ignoring("EXT_mesh_gpu_instancing")).unwrap()), [TRIANGLE]);
    let uneven = gltf.with(&format!("{INSTANCING}/TRANSLATION"), json!(0));
    assert_refused(uneven.import(), Invalid, &["nodes[0]", "TRANSLATION has 3", "SCALE has 2"]);
}

#[test]
fn non_finite_transforms_are_refused() {
    let gltf = Gltf::triangle().with_accessor(&format!("{INSTANCING}/SCALE"), &[[1.0; 3], [f32::NAN; 3]]);
    assert_refused(gltf.import(), Invalid, &["nodes[0]", "instance 1", "not finite"]);
    let nodes = json!([{"children": [1], "scale": [1e200, 1, 1]}, {"mesh": 0, "scale": [1e200, 1, 1]}]);
    assert_refused(Gltf::triangle().with("nodes", nodes).import(), Invalid, &["nodes[1]", "not finite"]);
    let gltf = Gltf::triangle().with("nodes/0/translation", json!([0, null, 0]));
    assert_refused(gltf.import(), Invalid, &["nodes[0].translation[1]", "null"]);
}

#[test]
fn a_hidden_node_hides_the_meshes_below_it_and_no_camera() {
    let visible = |visible: bool| json!({"KHR_node_visibility": {"visible": visible}});
    let nodes = json!([
        {"mesh": 0, "children": [1, 3], "extensions": {"KHR_node_visibility": {}}},
        {"mesh": 0, "children": [2], "extensions": visible(false)},
        {"mesh": 0, "camera": 0, "extensions": visible(true)},
        {"mesh": 0},
    ]);
    let gltf = Gltf::triangle().with("nodes", nodes).with("cameras", json!([{"perspective": {"yfov": 1}}]));
    let scene = gltf.import().unwrap();
    assert_eq!((placing_nodes(&scene), scene.cameras.len()), (vec![0, 3], 1));

    let scene = gltf.import_with(&ignoring("KHR_node_visibility")).unwrap();
    assert_eq!(placing_nodes(&scene), [0, 1, 2, 3]);
    assert_warns(&scene, &["extension \"KHR_node_visibility\" is ignored"]);
}

#[test]
fn the_scene_is_the_chosen_one_else_the_default_else_the_first() {
    let scenes = json!([{"nodes": [0]}, {"nodes": [1], "name": "night"}, {"nodes": [2, 0], "name": "2024"}]);
    let gltf = Gltf::triangle().with("nodes", json!(vec![json!({"mesh": 0}); 3])).with("scenes", scenes);
    assert_eq!(placing_nodes(&gltf.import().unwrap()), [0]);
    let gltf = gltf.with("scene", json!(1));
    assert_eq!(placing_nodes(&gltf.import().unwrap()), [1]);

    let choose = |scene: &str| gltf.import_with(&options(|it| it.scene = Some(scene.into())));
    assert_eq!(placing_nodes(&choose("0").unwrap()), [0]);
    assert_eq!(placing_nodes(&choose("night").unwrap()), [1]);
    assert_eq!(placing_nodes(&choose("2024").unwrap()), [2, 0]);
    assert_refused(
        choose("3"),
        NoSuchScene,
        &[r#"no scene "3"; the choices are 0, 1 ("night"), 2 ("2024")"#],
    );
}

#[test]
fn a_scene_with_no_triangles_imports_with_a_warning() {
    let files = [
        Gltf::new(),
        Gltf::triangle().with("scenes", json!([{"name": "Scene"}])),
        Gltf::triangle().with("scenes", Value::Null),
    ];
    for gltf in files {
        let scene = gltf.import().unwrap();
        assert!(placed(&scene).is_empty());
        assert_warns(&scene, &["the scene has no triangles"]);
    }
}

#[test]
fn a_parent_outside_the_scene_does_not_move_its_root() {
    let nodes = json!([{"mesh": 0}, {"children": [0], "translation": [5, 5, 5]}]);
    assert_eq!(Gltf::triangle().with("nodes", nodes).placed(), [TRIANGLE]);
}

#[test]
fn nodes_that_do_not_form_trees_are_refused() {
    let faults = [
        (json!([{"children": [0]}]), json!([0]), "nodes[0]: the node is its own ancestor"),
        (json!([{"children": [1]}, {"children": [0]}]), json!([0]), "cycle"),
        (json!([{"children": [1]}, {"children": [2]}, {"children": [1]}]), json!([0]), "cycle"),
        (json!([{}, {}, {"children": [2, 1]}]), json!([2]), "nodes[2]: the node is its own ancestor"),
        (
            json!([{"children": [2]}, {"children": [2]}, {}]),
            json!([0, 1]),
            "nodes[2]: the node has two parents",
        ),
        (json!([{"children": [1, 1]}, {}]), json!([0]), "nodes[1]: the node has two parents"),
        (json!([{"children": [1]}, {}]), json!([0, 1]), "two parents, scenes[0] and nodes[0]"),
        (json!([{}]), json!([0, 0]), "scenes[0]: nodes[0] is listed twice"),
        (json!([{}]), json!([1]), "scenes[0]: nodes[1] is out of range"),
        (json!([{"children": [1]}]), json!([0]), "nodes[0].children: nodes[1] is out of range"),
        (json!([{"mesh": 1}]), json!([0]), "nodes[0]: meshes[1] is out of range"),
        (json!([{"mesh": 0, "skin": 0}]), json!([0]), "nodes[0]: skins[0] is out of range"),
        (json!([{"camera": 0}]), json!([0]), "nodes[0]: cameras[0] is out of range"),
    ];
    for (nodes, roots, cause) in faults {
        assert_refused(
            Gltf::triangle().with("nodes", nodes).with("scenes/0/nodes", roots).import(),
            Invalid,
            &[cause],
        );
    }
    assert_refused(
        Gltf::triangle().with("scene", json!(1)).import(),
        Invalid,
        &["scenes[1] is out of range"],
    );
}

#[test]
fn cameras_are_placed_without_their_scale() {
    let nodes = json!([
        {"mesh": 0, "children": [2, 1, 3], "scale": [2, 2, 2]},
        {"camera": 0, "name": "rig", "translation": [1, 2, 3], "rotation": [0, 1, 0, 0]},
        {"camera": 1, "name": "crane"},
        {"camera": 2},
    ]);
    let cameras = json!([{"perspective": {"yfov": 0.5}}, {"name": "plan", "orthographic": {"ymag": 4}}, {"perspective": {"yfov": 0}}]);
    let scene = Gltf::triangle().with("nodes", nodes).with("cameras", cameras).import().unwrap();
    let camera =
        |name, eye, z, projection| Camera::new(name, [eye, [0.0, 0.0, z], [0.0, 1.0, 0.0]], projection);
    let wanted = [
        camera("plan", [0.0; 3], -1.0, Projection::Orthographic { half_height: 4.0 }),
        camera("rig", [2.0, 4.0, 6.0], 1.0, Projection::Perspective { yfov: 0.5 }),
    ];
    assert_eq!(scene.cameras, wanted);
    assert_warns(&scene, &["1 camera with no usable projection"]);
}

#[test]
fn the_scene_lists_its_nodes_under_their_parents_and_all_materials() {
    let nodes = json!([{"mesh": 0}, {"name": "elsewhere"}, {"name": "group", "children": [3, 0]}, {}]);
    let materials = json!([{"name": "leaf", "doubleSided": true}, 7, {"name": 5, "doubleSided": "yes"}]);
    let gltf = Gltf::triangle().with("nodes", nodes).with("scenes/0/nodes", json!([2]));
    let gltf = gltf.with("materials", materials).with("meshes/0/primitives/0/material", json!(2));
    let scene = gltf.import().unwrap();
    assert_eq!(scene.nodes, [Node::new(2, None), Node::new(3, Some(2)), Node::new(0, Some(2))]);
    assert_eq!(scene.node_names, [(2, "group".to_owned())].into());
    assert_eq!(scene.materials, [Material::new("leaf", true), Material::default(), Material::default()]);
}
