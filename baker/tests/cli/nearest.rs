//! `raykiln nearest`

use crate::shell::Shell;

fn answer(shell: &Shell, options: &str) -> Vec<String> {
    shell.run(&format!("nearest {options} -o out.csv"), 0);
    shell.text("out.csv").lines().map(String::from).collect()
}

fn with_points() -> Shell {
    let shell = Shell::new();
    shell.write("points.csv", "\u{feff}Z;X;Y\r\n0;0.5;3\r\n0;0;0.75\r\n0;nan;0\r\n");
    shell
}

#[test]
fn each_point_gets_a_row() {
    let shell = with_points();
    let rows = answer(&shell, "cube.glb --points points.csv --signed");
    assert_eq!(
        rows[0],
        "distance,x,y,z,u,v,instance,triangle,node,mesh,primitive,material,primitive_triangle"
    );
    assert!(rows[1].starts_with("2.0,0.5,1.0,0.0,") && rows[2].starts_with("-0.25,0.0,1.0,0.0,"), "{rows:?}");
    assert!(rows[3].starts_with("inf,") && rows[3].ends_with(&",-1".repeat(7)), "{rows:?}");
    let rows = answer(&shell, "cube.glb --points points.csv --max-distance 1 --fields distance,inside");
    assert_eq!(rows, ["distance,inside", "inf,0", "0.25,1", "inf,0"]);
    let rows = answer(&shell, "cube.glb --points points.csv --ignore-node cube --fields signed_distance");
    assert_eq!(rows, ["signed_distance", "inf", "inf", "inf"]);
    let report = shell.json("nearest cube.glb --points points.csv -o out.npy");
    assert_eq!(["points", "found", "invalid_points"].map(|key| report[key].as_u64()), [3, 2, 1].map(Some));
}

#[test]
fn a_grid_needs_no_file() {
    let rows = answer(
        &Shell::new(),
        "cube.glb --grid 2x1x3 --corner -3,0,0 --step 3,1,0.75 --signed --fields distance",
    );
    assert_eq!(rows[..3], ["distance", "2.0", "2.0"]);
    assert_eq!(rows[4..], ["-1.0", "-0.25", "0.5"]);
}

#[test]
fn mistakes_are_named() {
    let shell = with_points();
    shell.write("rays.csv", "0,0,5,0,0,-1\n");
    let refuses = |options: &str, status, word| {
        shell.refuses(&format!("nearest cube.glb {options} -o out.csv"), status, &[word])
    };
    refuses("--points rays.csv", 1, "x,y,z");
    refuses("--points points.csv --fields t", 2, "no field t");
    refuses("--points points.csv --fields normal --signed", 2, "with distance");
    refuses("--points points.csv --step 1", 2, "--step");
    refuses("--grid 4x4 --corner 0,0,0 --step 1", 2, "64x32x64");
    refuses("--grid 4x4x4 --step 1", 2, "--corner");
    assert!(!shell.path("out.csv").exists());
}

#[test]
fn only_a_sign_adds_to_the_cache_and_only_once() {
    let shell = with_points();
    shell.write("old.rkb", include_bytes!("../../../tests/golden/0.1/cube.rkb"));
    let cached = |options: &str| {
        let rows = answer(
            &shell,
            &format!("old.rkb --points points.csv --fields distance --cache-dir own{options}"),
        );
        (
            rows[2].clone(),
            shell.files("own").into_iter().filter(|(_, bytes)| bytes.len() > 500).collect::<Vec<_>>(),
        )
    };
    std::fs::create_dir(shell.path("own")).unwrap();
    let (plain, signed) = (cached(""), cached(" --signed"));
    assert_eq!((&*plain.0, &*signed.0, plain.1.len() + 1), ("0.25", "-0.25", signed.1.len()));
    assert!(cached(" --signed") == signed);

    let (path, mut bytes) = signed.1.iter().find(|file| !plain.1.contains(file)).unwrap().clone();
    let path = shell.path("own").join(path);
    bytes.iter_mut().rev().take(600).for_each(|byte| *byte ^= 0x55);
    std::fs::remove_file(&path).unwrap();
    std::fs::write(path, bytes).unwrap();
    assert_eq!(cached(" --signed").0, "-0.25");
}
