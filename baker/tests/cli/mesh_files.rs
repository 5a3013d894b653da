//! OBJ, PLY and STL as sources.

use crate::shell::Shell;

const SQUARES: &str = "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 0 0 -1\nv 1 0 -1\nv 1 1 -1\nv 0 1 -1\n\
                       o Pane\nusemtl glass\nf 1 2 3 4\no Wall\nusemtl brick\nf 5 6 7 8\n";
const SOLID: &str = "solid\nfacet\nvertex 0 0 -2\nvertex 9 0 -2\nvertex 0 9 -2\nendfacet\nendsolid\n";
pub const CLOUD: &str = "ply\nformat ascii 1.0\nelement vertex 1\nproperty float x\nproperty float y\nproperty float z\nend_header\n0 0 0\n";

fn with_files() -> Shell {
    let shell = Shell::new();
    std::fs::create_dir(shell.path("parts")).unwrap();
    shell.write("parts/a.obj", SQUARES);
    shell.write("parts/B.STL", SOLID);
    shell.write("parts/scan.ply", CLOUD);
    shell.write("parts/main.obj", b"\x64\x86\x05\0\0\0\0\0");
    shell.write("down.csv", "0.25,0.75,1,0,0,-1");
    shell
}

fn hits(shell: &Shell, options: &str) -> Vec<String> {
    shell.run(&format!("trace {options} --rays down.csv -o hits.csv"), 0);
    shell.text("hits.csv").lines().skip(1).map(String::from).collect()
}

#[test]
fn filters_and_fields_know_its_names_and_polygons() {
    let (shell, fields) = (with_files(), "--fields t,node,material,triangle,polygon");
    assert_eq!(hits(&shell, &format!("parts/a.obj {fields}")), ["1.0,0,0,1,0"]);
    for filter in ["--ignore-material glass", "--ignore-node pane"] {
        assert_eq!(hits(&shell, &format!("parts/a.obj {fields} {filter}")), ["2.0,1,1,1,1"]);
    }
}

#[test]
fn a_folder_is_merged_with_the_trees_that_its_files_have() {
    let shell = with_files();
    shell.run("bake parts cube.glb -o out/ --backend cpu", 0);
    assert_eq!(shell.files("out").len(), 3);
    assert_eq!(shell.json("bake parts cube.glb --merge -o all.rkb --backend cpu")["built_triangles"], 0);
    assert_eq!(
        hits(&shell, "all.rkb --all-hits --fields t,node,polygon --ignore-node cube"),
        ["0,1.0,1,0", "0,2.0,2,1", "0,3.0,0,0"]
    );
}

#[test]
fn a_library_is_in_the_key_and_the_depfile_and_builds_no_tree() {
    let shell = with_files();
    let bake = || shell.json("bake parts/a.obj -o a.rkb --depfile a.d --backend cpu");
    assert_eq!(bake()["built_triangles"], 4);
    for (opacity, passed) in [("0.25", "0.75"), ("0.5", "0.5")] {
        shell.write("parts/a.mtl", format!("newmtl glass\nd {opacity}\n"));
        assert_eq!(bake()["built_triangles"], 0);
        assert_eq!(hits(&shell, "a.rkb --transmittance --ignore-node wall"), [passed]);
    }
    assert_eq!(
        shell.text("a.d").split_whitespace().filter(|word| *word != "\\").collect::<Vec<_>>()[..3],
        ["a.rkb:", "parts/a.obj", "parts/a.mtl"]
    );
}

#[test]
fn no_output_replaces_a_mesh() {
    let shell = with_files();
    let mesh = CLOUD
        .replace("end_header", "element face 1\nproperty list uchar int vertex_indices\nend_header")
        + "3 0 0 0\n";
    shell.write("mesh.ply", &mesh);
    shell.refuses("trace cube.glb --rays down.csv -o mesh.ply", 2, &["looks like a scene"]);
    assert_eq!(shell.text("mesh.ply"), mesh);
    shell.run("trace cube.glb --rays down.csv -o parts/scan.ply", 0);
}
