//! OBJ's geometry and names.

use raykiln_baker::import::ErrorKind::{Invalid, NoSuchNode, Unsupported};
use raykiln_baker::scene::Scene;
use raykiln_loader::Selector;

use crate::support::*;

pub const HOUSE: &str = "\
# a comment that ends in C:\\
mtllib house.mtl
v 0 0 0 1 0 0
v 1 0 0 1 0 0
v 1 1 0 0.5 0.5 0.5
v 0 1 0 1 1 1
vt 0 0
vt 1 0
vt 1 1 0
vn 0 0 1
o House
g Walls
usemtl brick
f 1/1/1 2/2/1 3/3/1 4/1/1
g Window
usemtl glass
f -4//1 -3//-1 \\
  -1//1
g Walls
s 1
f 2/2 3/3 4/3 # the gable
o Shed
v 0 0 5
f 1 2 5
";

fn import(text: &str) -> Imported {
    import_bytes(text.as_bytes())
}

fn names(scene: &Scene) -> Vec<(&str, Option<u32>)> {
    scene.nodes.iter().map(|node| (&*scene.node_names[&node.source_node], node.parent)).collect()
}

#[test]
fn objects_and_groups_are_nodes_and_faces_keep_their_order() {
    let scene = import(HOUSE).unwrap();
    assert_eq!(names(&scene), [("House", None), ("Walls", Some(0)), ("Window", Some(0)), ("Shed", None)]);
    assert_eq!(Vec::from_iter(scene.materials.iter().map(|it| &*it.name)), ["brick", "glass"]);
    let [a, b, d, c] = QUAD;
    assert_eq!(placed(&scene), [[a, b, c], [a, c, d], [b, c, d], [a, b, d], [a, b, [0.0, 0.0, 5.0]]]);
    assert_eq!(Vec::from_iter(scene.meshes.iter().map(|it| &it.polygons[..])), [&[0, 0, 2][..], &[1], &[3]]);
    let runs = Vec::from_iter(scene.meshes[0].primitives.iter().map(|it| (it.first_triangle, it.material)));
    assert_eq!(runs, [(0, Some(0)), (2, Some(1))]);
    assert_eq!(Vec::from_iter(scene.meshes.iter().map(|it| it.vertices.len())), [4, 3, 3]);
    assert_warns(&scene, &[]);
}

#[test]
fn a_file_is_the_same_however_it_was_saved() {
    let clean = import(HOUSE).unwrap();
    let utf16 = ["\u{feff}", HOUSE].concat().encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        HOUSE.replace('\n', "\r\n"),
        HOUSE.replace('\n', "\r"),
        HOUSE.replace('\n', " \t\n"),
        HOUSE.replace(' ', "\t ").replace("\nv", "\n\n  V"),
        ["\u{feff}", HOUSE.trim_end()].concat(),
        [HOUSE, "\x1a"].concat(),
        HOUSE.replace("v 0 0 5", "v +0. -0e0 .5E+1 1.0"),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(import_bytes(&bytes).unwrap(), clean, "{}", bytes.escape_ascii());
    }
    // Two names in Shift JIS, of which the first ends in the byte of a backslash.
    let scene =
        import_bytes(b"v 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl \x95\x5c\nf 1 2 3\nusemtl \x94\x5c\nf 1 2 3")
            .unwrap();
    assert_eq!((placed(&scene), scene.materials.len()), (vec![TRIANGLE; 2], 2));
}

#[test]
fn a_long_file_is_read_in_pieces_that_cut_no_statement() {
    let face = |at: usize| {
        format!(
            "g part{}\r\nv {at} 0 0\r\nv {at} 1 0\r\nv {at} 0 1\r\nf -3 \\\r\n-2 \\\r\n-1\r\n",
            at / 20_000
        )
    };
    let text = String::from_iter((0..60_000).map(face));
    let wanted =
        (0..60_000).map(|at| [[0.0; 3], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]].map(|[_, y, z]| [at as f32, y, z]));
    let scene = import(&text).unwrap();
    assert!(placed(&scene).into_iter().eq(wanted) && scene.meshes[2].polygons[7] == 40_007);
    assert_refused(import(&(text + "f 1 2 180001")), Invalid, &["line 420001", "180000 vertices"]);
}

#[test]
fn one_mesh_has_the_vertices_of_its_file() {
    let scene = import("f 4 2 3\nv 9 9 9\nv 1 0 0\nv 0 1 0\nv 0 0 0\n").unwrap();
    assert_eq!((scene.meshes[0].vertices.len(), &scene.meshes[0].triangles[..]), (4, &[[3, 1, 2]][..]));
}

#[test]
fn each_mesh_far_from_zero_keeps_its_precision() {
    let site = |x: &str| {
        format!("o\nv {x}.001 5400000 0\nv {x}.002 5400000 0\nv {x}.001 5400000.001 0\nf -3 -2 -1\n")
    };
    let scene = import(&(site("500000") + &site("-9000000"))).unwrap();
    for (mesh, x) in scene.meshes.iter().zip([500_000.002, -9_000_000.002]) {
        assert!((mesh.centre[0] + f64::from(mesh.vertices[1][0]) - x).abs() < 1e-7);
    }
}

#[test]
fn nodes_can_be_left_out() {
    let only = |wanted: &str| {
        let options =
            options(|it| (it.nodes, it.ignored_nodes) = (vec![wanted.into()], vec![Selector::from("wall*")]));
        read_bytes(HOUSE.as_bytes(), &options)?.import()
    };
    let scene = only("house").unwrap();
    assert_eq!(
        (placed(&scene), scene.instances[0].source_node, scene.meshes[0].source_mesh),
        (vec![TRIANGLE], Some(2), Some(1))
    );
    assert_refused(only("barn"), NoSuchNode, &["barn"]);
}

#[test]
fn what_is_no_triangle_is_counted() {
    let scene = import("v 0 0 0\nv 1 0 0\nv 0 1 0\np 1\nl 1 2\nf 1 2\nvc 1\nf 1/9/9 2/9/9 3/9/9\n").unwrap();
    assert_eq!((placed(&scene), &scene.meshes[0].polygons[..]), (vec![TRIANGLE], &[1][..]));
    assert_warns(
        &scene,
        &["1 primitive of points", "1 primitive of lines", "1 face with fewer", "1 statement"],
    );
}

#[test]
fn a_fault_is_refused_with_its_line() {
    let faults = [
        ("f 1 2 4", "the file has 3 vertices"),
        ("f 0 1 2", "count from 1"),
        ("f -1 -2 -4\nv 0 0 0", "3 vertices come before it"),
        ("f 1 2 99999999999999999999999", "out of range"),
        ("f 1 2 3.0", "not an index"),
        ("v 1 2", "cut short"),
        ("f 1 2", "cut short"),
        ("v 1,5 2,0 0,5", "decimal points"),
        ("v 0 0 0 v 1 1 1", "not a number"),
        ("4 5 6", "no statement"),
        ("\0\0\0\0", "damaged"),
    ];
    for (line, cause) in faults {
        assert_refused(
            import(&format!("v 0 0 0\r\nv 1 0 0\r\nv 0 1 0\r\nf 1 2 3\r\n{line}")),
            Invalid,
            &["line 5:", cause],
        );
    }
    assert_refused(import("v 0 0 0\nsurf 0 1 0 1 1\n"), Unsupported, &["line 2", "free-form"]);
    assert_refused(import("v 0 0 0\nv 1 0 0\n"), Unsupported, &["point cloud"]);
}
