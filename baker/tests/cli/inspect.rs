//! `raykiln inspect SOURCE`

use raykiln_fixtures::glb::{Glb, Node};
use raykiln_fixtures::{Transform, cuboid, sphere};
use serde_json::{Value, json};

use crate::gltf::Gltf;
use crate::shell::Shell;

fn with_export() -> Shell {
    let (shell, mut glb) = (Shell::new(), Glb::default());
    let chest = glb.mesh("chest", &[(&cuboid([0.0; 3], [1.0; 3]), None)]);
    let ball = glb.mesh("ball", &[(&sphere(2), None)]);
    let place = |(mesh, x)| Node::new("").mesh(mesh).at(Transform::at(x, 0.0, 0.0));
    shell.write("toys.glb", glb.finish(&[(chest, 0.0), (chest, 2.0), (ball, 5.0)].map(place)));
    shell.json("bake toys.glb --backend cpu -o toys.rkb");
    shell
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

#[test]
fn json_has_the_parts_sizes_costs_and_meshes() {
    let shell = with_export();
    let (found, baked) = (shell.json("inspect toys.rkb"), shell.json("bake toys.glb --backend cpu"));
    for field in ["key", "triangles", "unique_triangles", "instances", "bounds", "bytes", "warnings"] {
        assert_eq!(found[field], baked[field], "{field}");
    }
    let row = |mesh: &Value| json!([mesh["name"], mesh["triangles"], mesh["instances"]]);
    assert_eq!(
        Value::from_iter(items(&found["meshes"]).map(row)),
        json!([["chest", 12, 2], ["ball", 128, 1]])
    );
    assert!(
        items(&found["meshes"]).chain([&found]).all(|it| it["sah_cost"].as_f64() >= Some(1.0)),
        "{found}"
    );

    let [scene] = Vec::from_iter(items(&found["parts"]))[..] else { panic!("{found}") };
    let bytes: u64 = items(&scene["sections"]).map(|section| section["bytes"].as_u64().unwrap()).sum();
    assert_eq!(
        [&scene["kind"], &scene["target"], &scene["bytes"]],
        [&json!("scene"), &json!(null), &json!(bytes)]
    );
    assert_eq!(found["bytes_per_triangle"], bytes as f64 / 140.0);
}

#[test]
fn text_has_them_too_with_the_largest_mesh_first() {
    let [text, _] = with_export().run("inspect toys.rkb", 0);
    let mut rest = &*text;
    for words in
        ["152 placed, 140 unique", "B a unique triangle", "SAH cost", "\nscene ", "ball\n", "chest\n"]
    {
        rest = rest.split_once(words).unwrap_or_else(|| panic!("{words:?} in its place in {text}")).1;
    }
}

#[test]
fn nodes_and_materials_have_the_names_and_indices_that_filters_take() {
    let shell = Shell::new();
    let gltf = Gltf::triangle()
        .with("nodes", json!([{"mesh": 0}, {"name": "a\u{1b}[2J\n", "children": [0]}]))
        .with("scenes/0/nodes", json!([1]))
        .with("meshes/0/name", json!("pane"))
        .with("materials", json!([{"name": "glass\r", "doubleSided": true}]));
    shell.write("window.glb", gltf.to_glb());
    let found = shell.json("inspect window.glb");
    assert_eq!(
        found["nodes"][1],
        json!({"index": 0, "name": "pane", "parent": 1, "depth": 1, "instances": 1})
    );
    assert_eq!(found["materials"], json!([{"index": 0, "name": "glass\r", "double_sided": true}]));
    let [text, _] = shell.run("inspect window.glb", 0);
    for row in [r"#1          0  a\u{1b}[2J\n", "#0          1    pane", r"#0     double  glass\r"] {
        assert!(text.contains(row), "{row:?} in {text}");
    }
}

#[test]
fn many_nodes_show_their_top_unless_all_are_asked_for() {
    const LINKS: usize = 100_000;
    let chain = (1..=LINKS).map(|child| json!({"children": [child]}));
    let nodes = Value::from_iter(chain.chain([json!({"mesh": 0}), json!({"name": "last root"})]));
    let shell = Shell::new();
    let gltf = Gltf::triangle().with("nodes", nodes).with("scenes/0/nodes", json!([0, LINKS + 1]));
    shell.write("chain.glb", gltf.to_glb());
    assert!(shell.json("bake chain.glb --backend cpu")["bytes"].as_u64() < Some(10 * LINKS as u64));

    let [brief, _] = shell.run("inspect chain.glb", 0);
    assert!(
        brief.lines().count() < 60 && brief.contains("last root\nand 99,982 more, which --nodes"),
        "{brief}"
    );
    let [full, _] = shell.run("inspect chain.glb --nodes", 0);
    assert!(full.contains("(depth 100000)") && full.len() < 100 * LINKS);
}

#[test]
fn a_bundle_of_the_first_release_says_what_it_lacks() {
    let shell = Shell::new();
    shell.write("old.rkb", include_bytes!("../../../tests/golden/0.1/cube.rkb"));
    let found = shell.json("inspect old.rkb");
    assert_eq!([found.get("nodes"), found.get("materials")], [Some(&Value::Null); 2]);
    assert!(shell.run("inspect old.rkb", 0)[0].contains("bake it again"));
}
