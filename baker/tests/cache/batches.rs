//! `bake` on many files and folders.

use std::fs;

use serde_json::Value;

use crate::shell::Shell;
use crate::support::*;

fn with_assets() -> Shell {
    let shell = Shell::new();
    for folder in ["assets/inner", "assets/.git", "empty"] {
        fs::create_dir_all(shell.path(folder)).unwrap();
    }
    shell.write("assets/a.glb", ground(2, 1));
    shell.write("assets/b.GLB", ground(2, 1));
    shell.write("assets/inner/c.gltf", triangle_gltf("c.bin"));
    shell.write("assets/inner/c.bin", triangle_vertices(1.0));
    for passed_over in ["assets/._a.glb", "assets/.git/d.glb", "assets/notes.txt"] {
        shell.write(passed_over, "not a scene");
    }
    shell
}

fn outcomes(lines: &str) -> Vec<String> {
    let words =
        |baked: Value| format!("{} {}", baked["source"].as_str().unwrap(), baked["cache"].as_str().unwrap());
    lines.lines().map(|line| words(serde_json::from_str(line).unwrap())).collect()
}

#[test]
fn folders_are_searched_and_results_come_in_order() {
    let shell = with_assets();
    let [lines, _] = shell.run("bake kiln.glb assets cube.glb --backend cpu --json", 0);
    let expected = [
        "kiln.glb miss",
        "assets/a.glb miss",
        "assets/b.GLB hit",
        "assets/inner/c.gltf miss",
        "cube.glb miss",
    ];
    assert_eq!(outcomes(&lines), expected);
    assert_eq!(shell.run("bake assets", 0)[1], "note: 3 scenes: 3 already in the cache\n");
    shell.refuses("bake assets -o one.rkb", 2, &["one scene"]);
    shell.refuses("bake empty", 1, &["empty: the folder has no .gltf, .glb, .obj, .ply or .stl"]);
}

#[test]
fn a_bad_file_stops_nothing_and_is_in_the_summary() {
    let shell = with_assets();
    shell.write("assets/aa.glb", "solid cube");
    let [lines, errors] =
        shell.run("bake absent.glb assets cube.glb --backend cpu --json --depfile all.d", 1);
    assert_eq!(
        outcomes(&lines),
        ["assets/a.glb miss", "assets/b.GLB hit", "assets/inner/c.gltf miss", "cube.glb miss"]
    );
    assert!(
        errors.contains("assets/aa.glb: line 1: the STL file is cut short")
            && errors.contains("absent.glb: cannot be read")
    );
    let summary =
        "error: 2 of 6 scenes failed (absent.glb, assets/aa.glb); 3 baked, 1 already in the cache\n";
    assert!(errors.ends_with(summary), "{errors}");
    assert!(!shell.path("all.d").exists());
}
