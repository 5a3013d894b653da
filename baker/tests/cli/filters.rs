//! The filter's options, in each command that takes them.

use raykiln_fixtures::cuboid;
use raykiln_fixtures::glb::{Glb, Node};

use crate::shell::Shell;

const RAY: &str = "0.5,0.25,10,0,0,-1";
/// The two scenes of [`house`] are the same with this.
const BARE: &str = "house.glb --ignore-node windows --ignore-material plaster";
const COMMANDS: [&str; 3] = [
    "trace house.glb --rays rays.csv -o out.csv",
    "render house.glb -o out.png --size 8x8",
    "sight house.glb --observers vertices --directions 4 -o out.csv",
];

/// Along -Z, `house.glb` has a pane, and then one mesh of brick and of plaster. `brick.glb` has only the brick.
fn house() -> Shell {
    let slab = |side: f32, z: f32| cuboid([-side, -side, z - 1.0], [side, side, z]);
    let (shell, mut glb) = (Shell::new(), Glb::default());
    let [glass, brick, plaster] =
        ["Glass", "brick", "plaster"].map(|name| Some(glb.material(name, [1.0; 3])));
    let pane = glb.mesh("", &[(&slab(9.0, 8.0), glass)]);
    let wall = glb.mesh("", &[(&slab(1.0, 5.0), brick), (&slab(20.0, 2.0), plaster)]);
    let windows = Node::new("Windows").children([Node::new("pane").mesh(pane)]);
    shell.write("house.glb", glb.finish(&[windows, Node::new("wall").mesh(wall)]));

    let mut glb = Glb::default();
    let wall = glb.mesh("", &[(&slab(1.0, 5.0), None)]);
    shell.write("brick.glb", glb.finish(&[Node::new("wall").mesh(wall)]));
    shell
}

#[test]
fn rays_pass_through_what_is_named() {
    let shell = house();
    let nodes = shell.json("inspect house.glb")["nodes"].clone();
    let wall = &nodes.as_array().unwrap().iter().find(|node| node["name"] == "wall").unwrap()["index"];
    for (options, distances) in [
        ("--ignore-node win*", "5.0 6.0 8.0 9.0"),
        (&format!("--ignore-node #{wall}"), "2.0 3.0"),
        ("--ignore-material GLASS --ignore-material #2", "5.0 6.0"),
        ("--ignore-instance 0,#1", ""),
        ("--cull back", "2.0 5.0 8.0"),
        ("--cull front --ignore-material brick", "3.0 9.0"),
        ("--cull single-sided", "2.0 3.0 5.0 6.0 8.0 9.0"),
    ] {
        let rows = shell.trace(&format!("house.glb --all-hits --fields t {options}"), &[RAY]);
        assert_eq!(rows[1..].join(" ").replace("0,", ""), distances, "{options}");
    }
    assert_eq!(shell.trace(&format!("{BARE} --fields t,material"), &[RAY])[1], "5.0,1");
    assert_eq!(shell.trace(&format!("{BARE} --count"), &[RAY])[1], "2");
    assert_eq!(shell.trace("brick.glb --cull single-sided-front --fields t", &[RAY])[1], "6.0");
}

#[test]
fn a_picture_is_that_of_the_scene_without_what_is_ignored() {
    let shell = house();
    let [filtered, bare, whole] =
        [BARE, "brick.glb", "house.glb"].map(|it| shell.render(&format!("{it} --size 32x32")));
    assert!(filtered == bare && filtered != whole);
    let empty = shell.render("house.glb --size 8x8 --ignore-node *");
    assert!(empty.pixels.iter().all(|&pixel| pixel == [255; 3]));
}

#[test]
fn so_are_the_vertices_that_observe_their_views_and_the_plot() {
    let shell = house();
    let [filtered, bare] = [BARE, "brick.glb"].map(|source| {
        let files = "-o views.npy --save-observers places.csv --plot plot.png";
        let seen =
            shell.json(&format!("sight {source} --observers vertices --directions 8 --backend cpu {files}"));
        assert_eq!(seen["observers"], 8);
        ["views.npy", "places.csv", "plot.png"].map(|name| shell.read(name))
    });
    assert!(filtered == bare);
}

#[test]
fn what_matches_nothing_is_refused_and_nothing_is_written() {
    let shell = house();
    shell.json("bake house.glb");
    let before = Vec::from_iter(shell.files("").into_keys());
    for command in COMMANDS {
        shell.refuses(&format!("{command} --ignore-node window"), 1, &["no node matches", "\"Windows\""]);
        shell.refuses(&format!("{command} --ignore-material #3"), 1, &["no material #3"]);
        shell.refuses(&format!("{command} --ignore-instance 2"), 1, &["no instance #2"]);
        shell.refuses(&format!("{command} --ignore-instance pane"), 2, &["--ignore-node"]);
        shell.refuses(&format!("{command} --cull both"), 2, &["single-sided-front"]);
    }
    assert!(shell.files("").into_keys().eq(before));
    #[cfg(unix)]
    shell.refuses("trace house.glb --rays rays.csv -o /dev/stdout --ignore-node window", 1, &["Windows"]);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn each_gpu_back_end_draws_sees_and_launches_through_the_filter() {
    const DEPTH: &str = "#include <raykiln.cuh>
RAYKILN_PROGRAM(depth, float* found, raykiln::Filter keep) {
    *found = raykiln::closest_hit({{0.5f, 0.25f, 10}, {0, 0, -1}}, keep).t;
}";
    let shell = house();
    shell.write("depth.cu", DEPTH);
    shell.write("place.csv", "0.5,0.25,10");
    shell.run("bake house.glb --program depth.cu -o house.rkb", 0);
    for backend in ["cuda", "optix"] {
        let [filtered, bare] = [BARE, "brick.glb"].map(|source| {
            shell.run(
                &format!("render {source} --mode normals --size 32x32 -o out.png --backend {backend}"),
                0,
            );
            shell.read("out.png")
        });
        assert!(filtered == bare, "{backend}");
        shell.run(
            &format!("sight {BARE} --observers place.csv --directions 4 -o out.npy --backend {backend}"),
            0,
        );
        assert_eq!(shell.array::<f32>("out.npy").1, [f32::INFINITY, 5.0, f32::INFINITY, f32::INFINITY]);

        let launch =
            format!("launch house.rkb --entry depth --dims 1 --out found=out.npy --backend {backend}");
        for (options, depth) in [("", 2.0), (" --ignore-node Windows", 5.0), (" --cull front", 3.0)] {
            shell.run(&format!("{launch}{options}"), 0);
            assert_eq!(shell.array::<f32>("out.npy").1, [depth], "{backend}{options}");
        }
        shell.refuses(&format!("{launch} --set keep=1"), 2, &["keep is a filter"]);
    }
}
