//! `raykiln trace`, on the cube from -1 to 1.

use npyz::{NpyFile, WriteOptions, WriterBuilder};

use crate::shell::Shell;

const HEADER: &str = "t,u,v,instance,triangle,node,mesh,primitive,material,primitive_triangle";
const MISS: &str = "inf,0.0,0.0,-1,-1,-1,-1,-1,-1,-1";
/// Where the line along Z through (0.5, -0.5) meets the +Z face: all of a hit but `t`.
const FRONT: &str = "0.5,0.25,0,10,0,0,0,0,10";

impl Shell {
    /// The rows that tracing these rays writes, header first.
    pub fn trace(&self, arguments: &str, rays: &[&str]) -> Vec<String> {
        self.write("few.csv", rays.join("\n"));
        self.run(&format!("trace {arguments} --rays few.csv -o hits.csv --backend cpu"), 0);
        self.text("hits.csv").lines().map(String::from).collect()
    }
}

#[test]
fn hits_come_in_the_rays_order_and_t_counts_directions() {
    let rays = ["0.5,-0.5,5,0,0,-1", "3,0,5,0,0,-1", "0.5,-0.5,5,0,0,-8", "0.5,-0.5,0,0,0,1"];
    let hit = |t| format!("{t},{FRONT}");
    assert_eq!(Shell::new().trace("cube.glb", &rays), [HEADER, &hit("4.0"), MISS, &hit("0.5"), &hit("1.0")]);
}

#[test]
fn both_ends_of_a_rays_range_are_inclusive() {
    let rays = ["4,4", "0,3.999", "4.001,inf", "6.001,inf"].map(|range| format!("0.5,-0.5,5,0,0,-1,{range}"));
    let (shell, rays) = (Shell::new(), rays.each_ref().map(String::as_str));
    let rows = shell.trace("cube.glb", &rays);
    let distances = Vec::from_iter(rows.iter().flat_map(|row| row.split(',').next()));
    assert_eq!(distances, ["t", "4.0", "inf", "6.0", "inf"]);
    assert_eq!(shell.trace("cube.glb --occlusion", &rays), ["occluded", "1", "0", "1", "0"]);
}

#[test]
fn a_normal_points_to_the_front_from_either_side() {
    let rows = Shell::new().trace("cube.glb --normals", &["0.5,-0.5,5,0,0,-1", "0,0.5,0.25,-1,0,0"]);
    assert_eq!(rows[0], format!("{HEADER},nx,ny,nz"));
    let normal =
        |row: &String| Vec::from_iter(row.split(',').skip(10).map(|cell| cell.parse::<f32>().unwrap()));
    assert_eq!([normal(&rows[1]), normal(&rows[2])], [[0.0, 0.0, 1.0], [-1.0, 0.0, 0.0]]);
}

#[test]
fn unusable_rays_miss_and_are_counted() {
    let shell = Shell::new();
    let rays = [
        "nan,0,5,0,0,-1,0,9",
        "0,0,inf,0,0,-1,0,9",
        "0,0,5,0,0,0,0,9",
        "0,0,5,0,0,-1,9,0",
        "0,0,5,0,0,-1,0,9",
    ];
    assert_eq!(shell.trace("cube.glb", &rays)[1..5], [MISS; 4]);
    let line = "trace cube.glb --rays few.csv -o hits.csv --backend cpu";
    let [result, warning] = shell.run(line, 0);
    assert_eq!(result, "5 rays, 1 hit, traced on cpu\n");
    assert!(warning.starts_with("warning: 4 rays missed"), "{warning}");
    let traced = shell.json(line);
    assert_eq!([&traced["rays"], &traced["hits"], &traced["invalid_rays"]], [5, 1, 4]);
}

#[test]
fn no_rays_give_only_a_header_and_a_warning() {
    let shell = Shell::new();
    assert_eq!(shell.trace("cube.glb", &[]), [HEADER]);
    assert_eq!(
        shell.run("trace cube.glb --rays few.csv -o hits.csv", 0)[1],
        "warning: few.csv: the table has no rays\n"
    );
}

#[test]
fn npy_rays_give_a_structured_array() {
    let (shell, mut file) = (Shell::new(), Vec::new());
    let mut rays =
        WriteOptions::<f64>::new().default_dtype().shape(&[2, 6]).writer(&mut file).begin_nd().unwrap();
    rays.extend([0.5, -0.5, 5.0, 0.0, 0.0, -1.0, 3.0, 0.0, 5.0, 0.0, 0.0, -1.0]).unwrap();
    rays.finish().unwrap();
    shell.write("rays.npy", file);
    shell.run("trace cube.glb --rays rays.npy -o hits.npy --backend cpu", 0);

    let file = shell.read("hits.npy");
    assert_eq!(NpyFile::new(&file[..]).unwrap().shape(), [2]);
    let row = |floats: [f32; 3], ids: [i32; 7]| {
        [floats.map(f32::to_le_bytes).concat(), ids.map(i32::to_le_bytes).concat()]
    };
    let rows = [row([4.0, 0.5, 0.25], [0, 10, 0, 0, 0, 0, 10]), row([f32::INFINITY, 0.0, 0.0], [-1; 7])];
    assert!(file.ends_with(&rows.concat().concat()));
}

#[test]
fn a_bad_row_after_many_good_ones_leaves_the_earlier_hits() {
    let shell = Shell::new();
    shell.write("long.csv", "0,0,5,0,0,-1\n".repeat(600_000) + "0,0,five,0,0,-1\n");
    shell.write("hits.csv", "earlier");
    shell.json("bake cube.glb");
    let before = shell.files("").into_keys();
    let line = "trace cube.glb --rays long.csv -o hits.csv --occlusion --backend cpu";
    shell.refuses(line, 1, &["long.csv: line 600001: oz is \"five\""]);
    assert!(shell.text("hits.csv") == "earlier" && shell.files("").into_keys().eq(before));
}

#[test]
fn an_unusable_table_is_refused_before_the_bake() {
    let shell = Shell::new();
    shell.write("names.csv", "a,b,c,d,e,f\n0,0,5,0,0,-1\n");
    let before = shell.files("");
    for (files, words) in [
        ("absent.csv -o hits.csv", "absent.csv: "),
        ("names.csv -o hits.csv", "names.csv: line 1"),
        ("rays.csv -o absent/hits.csv", "absent/hits.csv: "),
    ] {
        shell.refuses(&format!("trace cube.glb --rays {files}"), 1, &[words]);
    }
    assert!(shell.files("") == before);
}

#[test]
#[cfg(unix)]
fn hits_are_written_through_a_link() {
    let shell = Shell::new();
    shell.write("kept.csv", "earlier");
    std::os::unix::fs::symlink("kept.csv", shell.path("hits.csv")).unwrap();
    shell.trace("cube.glb --occlusion", &["0,0,5,0,0,-1"]);
    assert!(shell.path("hits.csv").is_symlink() && shell.text("kept.csv") == "occluded\n1\n");
}

#[test]
fn rows_of_empty_cells_are_skipped_and_warned_of_only_between_rays() {
    let shell = Shell::new();
    let warnings = |rows: &str| {
        shell.write("gaps.csv", rows.replace("RAY", "0,0,5,0,0,-1"));
        let [result, warnings] = shell.run("trace cube.glb --rays gaps.csv -o hits.csv", 0);
        assert!(result.starts_with("2 rays"), "{result}");
        warnings
    };
    assert_eq!(warnings(",,,,,\nRAY\n\nRAY\n,,,,,\n"), "");
    assert!(warnings("ox,oy,oz,dx,dy,dz\n,,,,,\nRAY\n,,,,,\nRAY\n").contains("skipped, 2 in all"));
}

#[test]
fn an_unnamed_index_and_a_misspelt_limit_are_warned_of() {
    let shell = Shell::new();
    let warnings = |header: &str, rows: [u32; 3]| {
        shell.write(
            "odd.csv",
            header.to_owned() + &rows.map(|first| format!("{first},0,0,5,0,0,-1,9\n")).concat(),
        );
        shell.run("trace cube.glb --rays odd.csv -o hits.csv", 0)[1].clone()
    };
    assert!(warnings("", [0, 1, 2]).contains("the first column counts the rows"));
    assert!(warnings(",ox,oy,oz,dx,dy,dz,t_far\n", [0, 1, 2]).ends_with("ignored: [\"t_far\"]\n"));
    assert_eq!([warnings("", [0, 1, 3]), warnings(",ox,oy,oz,dx,dy,dz,tmax\n", [0, 1, 2])], [""; 2]);
}
