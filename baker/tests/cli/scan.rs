//! `raykiln scan`

use serde_json::json;

use crate::shell::Shell;

/// Within the cube: beside its middle, and then turned left by a right angle.
const POSES: &str = "time,x,y,z,qx,qy,qz,qw\n0,0.5,0,0,0,0,0,1\n1,0.5,0,0,0,1,0,1\n";
const RING: &str = "scan cube.glb --poses poses.csv -o hits.csv --rings 0 --columns 4";

fn numbers(shell: &Shell) -> Vec<f64> {
    let text = shell.text("hits.csv");
    text.lines().skip(1).flat_map(|line| line.split(',')).map(|cell| cell.parse().unwrap()).collect()
}

#[test]
fn a_lidar_writes_its_points_pose_by_pose() {
    let shell = Shell::without_gpu();
    shell.write("poses.csv", POSES);
    let report = shell.json(RING);
    assert_eq!([&report["poses"], &report["rays"], &report["hits"]], [2, 8, 8]);
    assert!(shell.text("hits.csv").starts_with("x,y,z,t\n"));
    let [ahead, left] = [[1.0, 0.0, 0.0, 0.5], [0.5, 0.0, -1.0, 1.0]];
    let [behind, right] = [[-1.0, 0.0, 0.0, 1.5], [0.5, 0.0, 1.0, 1.0]];
    let expected = [ahead, left, behind, right, left, behind, right, ahead].concat();
    assert_eq!(numbers(&shell), expected);

    shell.run("bake cube.glb --origin 4,8,16 -o moved.rkb", 0);
    shell.run(&RING.replace("cube.glb", "moved.rkb"), 0);
    assert_eq!(numbers(&shell), expected);
    // Names count for more than the option.
    for poses in [POSES, "0.5 0 0 1 0 0 0\n0.5 0 0 1 0 1 0\n"] {
        shell.write("poses.csv", poses);
        shell.run(&format!("{RING} --scalar-first"), 0);
        assert_eq!(numbers(&shell), expected);
    }
    assert_eq!(shell.json("scan cube.glb --poses poses.csv -o hits.npy")["rays"], json!(2 * 16 * 1024));
}

#[test]
fn each_sensor_takes_any_question_filter_and_range() {
    let shell = Shell::without_gpu();
    shell.write("poses.csv", "-4,0.25,0,0,0,0,1\n0,3,0,0,0,0,1\n");
    let scan = |options: &str| {
        shell.run(&format!("scan cube.glb --poses poses.csv -o hits.csv --fields t {options}"), 0);
        numbers(&shell)
    };
    let miss = f64::INFINITY;
    assert_eq!(scan("--pinhole 2x1 --fov 20"), [3.0, 3.0, miss, miss]);
    assert_eq!(scan("--pinhole 2x1 --fov 20 --cull front"), [5.0, 5.0, miss, miss]);
    assert_eq!(scan("--pinhole 2x1 --fov 20 --tmin 3.5 --tmax 4.5"), [miss; 4]);
    assert_eq!(scan("--height-grid 1x3 --spacing 1.5"), [miss, miss, miss, miss, 2.0, miss]);
    assert_eq!(scan("--rings -90:0:2 --columns 1 --all-hits"), [1.0, 3.0, 1.0, 5.0, 2.0, 2.0, 2.0, 4.0]);
    assert_eq!(scan("--rings -90,0 --columns 1 --up z"), [miss, 3.0, miss, miss]);
}

#[test]
fn a_pose_or_a_sensor_that_cannot_be_is_named() {
    let shell = Shell::without_gpu();
    shell.write("poses.csv", "x,y,z,yaw\n0,0,0,90\n");
    shell.refuses(RING, 1, &["poses.csv", "no column qx"]);
    shell.write("poses.csv", "0,0,0,0,0,0,0\n0,0,0,0,0,0,1\n");
    assert!(shell.run(RING, 0)[1].contains("1 pose saw nothing"));
    let refusals = [
        ("--rings 0,100", "not 100"),
        ("--rings 0:10", "-15:15:16"),
        ("--columns 4000000000", "2^28"),
        ("--pinhole 4x4 --fov 180", "not 180"),
        ("--pinhole 4x4 --rings 0", "--rings"),
        ("--fov 30", "--pinhole"),
        ("--rings 16", "not a count"),
        ("--height-grid 4x4", "--spacing"),
        ("--tmin 2 --tmax 1", "--tmax"),
    ];
    for (options, words) in refusals {
        shell.refuses(&format!("scan cube.glb --poses poses.csv -o hits.csv {options}"), 2, &[words]);
    }
}
