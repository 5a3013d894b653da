//! Point clouds in and out.

use std::path::Path;

use raykiln_baker::import::PlyPoints;

use crate::mesh_files::CLOUD;
use crate::shell::Shell;

/// The properties of what a command writes, and its rows.
fn written(shell: &Shell, command: &str) -> (String, Vec<Vec<f64>>) {
    shell.run(&format!("{command} -o out.PLY"), 0);
    let bytes = shell.read("out.PLY");
    let properties = String::from_utf8_lossy(&bytes)
        .lines()
        .filter_map(|line| line.strip_prefix("property "))
        .collect::<Vec<_>>()
        .join(", ");
    let mut points = PlyPoints::new(&bytes[..], Path::new("out.PLY")).unwrap();
    (properties, std::iter::from_fn(|| points.next_row().unwrap().map(Vec::from)).collect())
}

#[test]
fn each_hit_is_a_point() {
    let shell = Shell::new();
    shell.write("rays.csv", "9,9,5,0,0,-1\n0.5,0.25,5,0,0,-1");
    let (properties, rows) = written(&shell, "trace cube.glb --rays rays.csv");
    assert!(
        properties.starts_with("float x, float y, float z, float t,") && properties.ends_with("double ray")
    );
    assert_eq!((rows.len(), &rows[0][..4], rows[0].last()), (1, &[0.5, 0.25, 1.0, 4.0][..], Some(&1.0)));
    let (properties, rows) =
        written(&shell, "trace cube.glb --rays rays.csv --first 3 --fields normal,position");
    assert_eq!(properties, "float x, float y, float z, double ray, float nx, float ny, float nz");
    assert_eq!(rows, [1.0, -1.0].map(|z| [0.5, 0.25, z, 1.0, 0.0, 0.0, z]));
    shell.refuses("trace cube.glb --rays rays.csv --count -o out.ply", 2, &["`count` has none"]);

    shell.write("poses.csv", "0,0,0,0,0,0,1");
    let (_, rows) = written(&shell, "scan cube.glb --poses poses.csv --columns 4 --rings 0");
    assert!(
        rows.len() == 4
            && rows.iter().all(|row| row[0].abs() + row[1].abs() + row[2].abs() == 1.0 && row[3] == 1.0)
    );
}

#[test]
fn far_from_zero_they_are_doubles_and_colours_are_a_viewer_s() {
    let shell = Shell::new();
    shell.write(
        "far.obj",
        "v 5000000.001 0 0 1 0.5 0\nv 5000000.001 1 0 1 0.5 0\nv 5000000.001 0 1 1 0.5 0\nf 1 2 3",
    );
    shell.write("points.ply", CLOUD.replace("0 0 0", "5000001 0.25 0.5"));
    for origin in ["0,0,0", "center"] {
        let (properties, rows) =
            written(&shell, &format!("nearest far.obj --origin {origin} --points points.ply --fields color"));
        assert_eq!(
            properties,
            "double x, double y, double z, uchar red, uchar green, uchar blue, uchar alpha"
        );
        assert!(
            (rows[0][0] - 5_000_000.001).abs() < 1e-5
                && rows[0][1..5] == [0.25, 0.5, 255.0, rows[0][4].clamp(127.0, 128.0)],
            "{rows:?}"
        );
    }
}

#[test]
fn observers_come_from_a_cloud_and_their_views_go_to_one() {
    let shell = Shell::new();
    shell.write("eyes.ply", format!("\u{feff}{}", CLOUD.replace("0 0 0", "3 0 0").replace('\n', "\r\n")));
    let (properties, rows) = written(
        &shell,
        "sight cube.glb --observers eyes.ply --directions 4 --height 0.5 --origin 1,2,3 --save-observers saved.ply",
    );
    assert!(
        properties.ends_with(
            "int observer, float azimuth, float elevation, float distance, int instance, int node"
        )
    );
    assert_eq!(
        Vec::from_iter(rows.concat().iter().map(|x| (x * 1e6).round() / 1e6)),
        [1.0, 0.5, 0.0, 0.0, 180.0, 0.0, 2.0, 0.0, 0.0]
    );
    assert_eq!(
        written(&shell, "nearest cube.glb --points saved.ply --fields distance").1,
        [[1.0, 0.0, 0.0, 2.0]]
    );
}

#[test]
fn a_cloud_that_is_not_whole_is_refused() {
    let shell = Shell::new();
    for (text, cause) in [
        (CLOUD.replace("vertex 1", "vertex 99999999999"), "line 8: the PLY file is cut short"),
        (CLOUD.replace("float z", "float h"), "no property z"),
    ] {
        shell.write("points.ply", text);
        shell.refuses("nearest cube.glb --points points.ply -o out.csv", 1, &["points.ply", cause]);
    }
}
