//! PLY meshes.

use raykiln_baker::import::ErrorKind::{Invalid, Unsupported};

use crate::support::*;

/// A file of these header lines, whose rows have each number with its type.
pub fn ply(format: &str, header: &str, rows: &[Vec<(&str, f64)>]) -> Vec<u8> {
    let mut bytes = format!("ply\nformat {format} 1.0\ncomment made up\n{header}end_header\n").into_bytes();
    for row in rows {
        for &(scalar, value) in row {
            let mut own = match scalar {
                _ if format == "ascii" => format!("{value} ").into_bytes(),
                "float" => (value as f32).to_le_bytes().into(),
                "double" => value.to_le_bytes().into(),
                "char" | "uchar" => (value as i64).to_le_bytes()[..1].into(),
                "short" | "uint16" => (value as i64).to_le_bytes()[..2].into(),
                "int" | "uint32" => (value as i64).to_le_bytes()[..4].into(),
                _ => (value as i64).to_le_bytes().into(),
            };
            if format == "binary_big_endian" {
                own.reverse();
            }
            bytes.extend(own);
        }
        bytes.extend((format == "ascii").then_some(b'\n'));
    }
    bytes
}

pub const FORMATS: [&str; 3] = ["ascii", "binary_little_endian", "binary_big_endian"];

/// A square and a triangle, among things that are of no use.
pub fn cluttered(format: &str, [coordinate, length, index, list]: [&'static str; 4]) -> Vec<u8> {
    let header = format!(
        "element camera 1\nproperty list uchar float path\nelement nothing 999999999999\nelement vertex 4\nproperty uchar red\n\
         property {coordinate} z\nproperty {coordinate} x\nproperty {coordinate} y\nelement face 2\n\
         property list uchar float texcoord\nproperty list {length} {index} {list}\nproperty short flags\nelement edge 1\nproperty int a\n"
    );
    let vertex = |[x, y, _]: [f32; 3]| {
        vec![
            ("uchar", 255.0 * f64::from(x)),
            (coordinate, -2.0),
            (coordinate, x.into()),
            (coordinate, y.into()),
        ]
    };
    let face = |texcoords: &[f64], corners: &[f64]| {
        let mut row = vec![("uchar", texcoords.len() as f64)];
        row.extend(texcoords.iter().map(|&value| ("float", value)).chain([(length, corners.len() as f64)]));
        row.extend(corners.iter().map(|&value| (index, value)).chain([("short", -7.0)]));
        row
    };
    let mut rows = vec![vec![("uchar", 1.0), ("float", 0.5)]];
    rows.extend(QUAD.map(vertex));
    rows.extend([
        face(&[], &[0.0, 1.0, 3.0, 2.0]),
        face(&[0.5, 0.25, 1.0, 0.0, 0.0, 1.0], &[0.0, 1.0, 2.0]),
        vec![("int", 3.0)],
    ]);
    ply(format, &header, &rows)
}

pub const USUAL: [&str; 4] = ["float", "uchar", "int", "vertex_indices"];

#[test]
fn any_format_types_and_names_give_the_same_mesh() {
    let [a, b, d, c] = QUAD.map(|[x, y, _]| [x, y, -2.0]);
    let kinds = [
        USUAL,
        ["double", "int", "uint32", "vertex_index"],
        ["short", "uint16", "uchar", "corners"],
        ["char", "int64", "float", "VERTEX_INDICES"],
    ];
    for (format, kinds) in FORMATS.into_iter().flat_map(|format| kinds.map(|kinds| (format, kinds))) {
        let scene = import_bytes(&cluttered(format, kinds)).unwrap();
        assert_eq!(placed(&scene), [[a, b, c], [a, c, d], [a, b, d]], "{format} {kinds:?}");
        assert_eq!(scene.meshes[0].polygons, [0, 0, 1]);
    }
}

#[test]
fn a_file_is_the_same_however_its_lines_end() {
    let text = String::from_utf8(cluttered("ascii", USUAL)).unwrap();
    let clean = import_bytes(text.as_bytes()).unwrap();
    for text in [
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        text.replace('\n', "\n\n").replace(' ', "\t"),
        format!("\u{feff}{}", text.trim()),
    ] {
        assert_eq!(import_bytes(text.as_bytes()).unwrap(), clean, "{text:?}");
    }
    // The first byte of its rows is that of a line feed.
    let header = "element vertex 1\nproperty uchar x\nproperty uchar y\nproperty uchar z\nelement face 1\nproperty list uchar uchar vertex_indices\n";
    for end in ["\n", "\r\n", "\r"] {
        let header = String::from_utf8(ply(FORMATS[1], header, &[])).unwrap().replace('\n', end);
        assert_eq!(
            placed(&import_bytes(&[header.as_bytes(), &[10, 13, 0, 3, 0, 0, 0]].concat()).unwrap()),
            [[[10.0, 13.0, 0.0]; 3]]
        );
    }
}

#[test]
fn attributes_come_from_vertices_and_faces() {
    let mesh = read_bytes(&cluttered(FORMATS[1], USUAL), &options(|it| it.attributes = true))
        .unwrap()
        .import()
        .unwrap()
        .meshes
        .remove(0);
    let corner = mesh.triangles[2][0] as usize;
    assert_eq!((mesh.shading.texcoords[corner], mesh.shading.texcoords[0]), ([0.5, 0.25], [0.0; 2]));
    assert_eq!([mesh.shading.colors[corner][0], mesh.shading.colors[1][0]], [0.0, 1.0]);
}

fn simple(counts: [&str; 2], rows: &str) -> Imported {
    let header = "element vertex {}\nproperty float x\nproperty float y\nproperty float z\nelement {}\nproperty list int int vertex_indices\n";
    import_bytes(
        &[ply("ascii", &header.replacen("{}", counts[0], 1).replace("{}", counts[1]), &[]), rows.into()]
            .concat(),
    )
}

#[test]
fn strips_alternate() {
    let scene = simple(["4", "tristrips 1"], "0 0 0\n1 0 0\n0 1 0\n1 1 0\n8 0 1 2 3 -1 3 2 1\n").unwrap();
    assert_eq!(scene.meshes[0].triangles, [[0, 1, 2], [2, 1, 3], [3, 2, 1]]);
}

#[test]
fn text_keeps_its_precision_far_from_zero() {
    let scene =
        simple(["3", "face 1"], "6378137.001 0 0\n6378137.002 0 0\n6378137 0.001 0\n3 0 1 2").unwrap();
    assert!(
        (scene.meshes[0].centre[0] + f64::from(scene.meshes[0].vertices[0][0]) - 6_378_137.001).abs() < 1e-7
    );
}

#[test]
fn a_fault_is_refused_with_its_place() {
    let faults = [
        ("3 0 1 3", "line 14: index 3 is out of range"),
        ("3 0 1 -1", "line 14: index -1 is out of range"),
        ("3 0 1 2 7", "line 14: this row has more values"),
        ("3 0 1", "line 14: the PLY file is cut short"),
        ("2000000000 0 1 2", "line 14: the PLY file is cut short"),
        ("-3 0 1 2", "line 14: -3 is not the length"),
        ("3 0 1 2\n3 0 1 2", "line 15: the PLY file goes on"),
    ];
    for (face, cause) in faults {
        assert_refused(simple(["3", "face 1"], &format!("0 0 0\n1 0 0\n0 1 0\n{face}\n")), Invalid, &[cause]);
    }
    assert_refused(simple(["18446744073709551615", "face 1"], "0 0 0"), Invalid, &["line 4", "cannot hold"]);
    assert_refused(simple(["1", "face 0"], "0 0 0"), Unsupported, &["point cloud"]);
    let whole = cluttered(FORMATS[1], USUAL);
    assert_refused(import_bytes(&whole[..whole.len() - 9]), Invalid, &["offset", "cut short"]);
    assert!((4..whole.len()).all(|length| import_bytes(&whole[..length]).is_err()));
}

#[test]
fn colours_in_floats_may_count_to_one_or_to_255() {
    let properties =
        ["x", "y", "z", "red", "green", "blue"].map(|name| format!("property float {name}\n")).concat();
    let header =
        format!("element vertex 3\n{properties}element face 1\nproperty list uchar int vertex_indices\n");
    for grey in [128.0, 128.0 / 255.0] {
        let rows = format!("0 0 0 {grey} 0 0\n1 0 0 0 0 0\n0 1 0 0 0 0\n3 0 1 2\n");
        let file = [ply("ascii", &header, &[]), rows.into()].concat();
        let scene = read_bytes(&file, &options(|it| it.attributes = true)).unwrap().import().unwrap();
        let [red, _, _, alpha] = scene.meshes[0].shading.colors[0];
        assert!((red - 0.2159).abs() < 1e-4 && alpha == 1.0, "{red} for {grey}");
    }
}
