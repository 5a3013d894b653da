//! STL, as text and binary.

use raykiln_baker::import::ErrorKind::Invalid;

use crate::support::*;

pub fn binary(header: &str, triangles: &[Triangle]) -> Vec<u8> {
    let mut bytes = [format!("{header:80}").as_bytes(), &(triangles.len() as u32).to_le_bytes()].concat();
    triangles
        .iter()
        .for_each(|corners| bytes.extend([&[0xff; 12], bytemuck::bytes_of(corners), &[0; 2]].concat()));
    bytes
}

pub fn text(name: &str, triangles: &[Triangle]) -> String {
    let facet = |corners: &Triangle| {
        let vertices = String::from_iter(corners.iter().map(|[x, y, z]| format!("  vertex {x:e} {y} {z}\n")));
        format!("facet normal -1.#IND 0 nan\n outer loop\n{vertices} endloop\nendfacet\n")
    };
    format!("solid {name}\n{}endsolid {name}\n", String::from_iter(triangles.iter().map(facet)))
}

fn row(count: u16) -> Vec<Triangle> {
    (0..count).map(|at| moved(TRIANGLE, [at.into(), 0.0, 0.0])).collect()
}

#[test]
fn a_binary_file_may_begin_and_end_with_anything() {
    let (triangles, plain) = (row(3), binary("", &row(3)));
    let headers = ["solid part\nfacet normal", "ply\n", "{", "\u{feff}", "v 0 0 0"]
        .map(|header| [header.as_bytes(), &plain[header.len()..]].concat());
    let uncounted = [&binary("solid", &[])[..], &plain[84..]].concat();
    let padded = [&binary("solid", &triangles)[..], &[0; 512]].concat();
    for bytes in headers.into_iter().chain([[&plain[..], b"\nendsolid"].concat(), uncounted, padded]) {
        assert_eq!(placed(&import_bytes(&bytes).unwrap()), triangles);
    }
}

#[test]
fn each_solid_is_a_node() {
    let triangles = row(3);
    let as_text = text("left leg", &triangles[..1]) + &text("", &triangles[1..]);
    let joined = [binary("solid", &triangles[..1]), binary("", &triangles[1..])].concat();
    for bytes in [as_text.as_bytes(), &joined] {
        let scene = import_bytes(bytes).unwrap();
        assert_eq!((placed(&scene), &scene.meshes[1].polygons[..]), (row(3), &[1, 2][..]));
    }
    let without_leg = options(|it| it.ignored_nodes.push("left leg".into()));
    assert_eq!(
        placed(&read_bytes(as_text.as_bytes(), &without_leg).unwrap().import().unwrap()),
        triangles[1..]
    );
}

#[test]
fn text_is_the_same_however_it_was_saved() {
    let (triangles, clean) = (row(20_000), text("", &row(20_000)));
    let texts = [
        clean.to_uppercase().replace('\n', "\r\n"),
        clean.replace('\n', "\r").replace(' ', "\t"),
        format!("\u{feff}\n{}", clean.replace("\n ", " ").replace("endsolid", "end solid")),
    ];
    for text in texts {
        assert!(placed(&import_bytes(text.as_bytes()).unwrap()) == triangles);
    }
}

#[test]
fn text_keeps_its_precision_far_from_zero() {
    let far = text("", &[TRIANGLE])
        .replace("vertex 0e0", "vertex 6378137.001")
        .replace("vertex 1e0", "vertex 6378137.002");
    let mesh = import_bytes(far.as_bytes()).unwrap().meshes.remove(0);
    assert!((mesh.centre[0] + f64::from(mesh.vertices[1][0]) - 6_378_137.002).abs() < 1e-5);
}

#[test]
fn a_fault_is_refused_with_its_place() {
    let clean = text("a", &row(2));
    let faults = [
        (clean.replace("endsolid a\n", ""), "line 15: the STL file is cut short"),
        (clean[..clean.len() - 25].into(), "line 14"),
        (clean.replacen(" endloop", "vertex 0 0 0\n endloop", 1), "line 9: the facet has 4 vertices"),
        (clean.replacen("1 0\n", "1,5 0\n", 1), "line 6: \"1,5\" is not a number"),
    ];
    for (text, cause) in faults {
        assert_refused(import_bytes(text.as_bytes()), Invalid, &[cause]);
    }
    let whole = binary("solid", &row(3));
    assert_refused(
        import_bytes(&whole[..200]),
        Invalid,
        &["offset 80", "counts 3 triangles, and has room for 2"],
    );
    assert_refused(
        import_bytes(&[&whole[..], &whole[84..]].concat()),
        Invalid,
        &["offset 314", "no further solid"],
    );
}
