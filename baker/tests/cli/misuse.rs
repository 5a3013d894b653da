//! A wrong command line ends with status 2, and changes nothing.

use crate::shell::Shell;

#[test]
fn each_mistake_is_named() {
    let shell = Shell::new();
    shell.json("bake cube.glb -o cube.rkb --cache-dir other");
    let before = shell.files("");
    for (line, words) in [
        ("--json", "subcommand"),
        ("fire cube.glb", "fire"),
        ("bake", "<SCENE>"),
        ("bake cube.glb --quickly", "--quickly"),
        ("bake cube.glb --backend vulkan", "vulkan"),
        ("bake cube.glb --origin 1,2", "--origin"),
        ("bake cube.glb kiln.glb -o both.rkb", "one scene"),
        ("bake cube.rkb --origin center", "already baked"),
        ("trace cube.glb -o hits.csv", "--rays"),
        ("trace cube.glb --rays rays.csv", "--output"),
        ("trace cube.glb --rays rays.csv -o hits.csv --occlusion --normals", "--normals"),
        ("trace cube.glb --rays rays.csv -o hits.csv --count --all-hits", "--all-hits"),
        ("trace cube.glb --rays rays.csv -o hits.csv --first 2 --occlusion", "--occlusion"),
        ("trace cube.glb --rays rays.csv -o hits.csv --count --fields t", "--fields"),
        ("trace cube.glb --rays rays.csv -o hits.csv --first 0", "--first"),
        ("trace cube.glb --rays rays.csv -o hits.csv --visible rays.csv", "--visible"),
        ("trace cube.glb --rays rays.csv -o hits.csv --fields t,normals", "names are \"normal\""),
        ("trace cube.glb --rays rays.csv -o hits.csv --fields x,y,z", "x is a column of position"),
        ("trace cube.glb --rays rays.csv -o hits.csv --fields count", "give --count"),
        ("trace cube.glb --rays rays.csv -o hits.csv --all-hits --fields steps", "has no field steps"),
        ("trace cube.glb --visible rays.csv -o hits.csv --count", "--count"),
        ("trace cube.glb --rays rays.csv -o ./rays.csv", "is an input"),
        ("trace cube.rkb --rays rays.csv -o hits.csv --scene 1", "already baked"),
        ("trace cube.rkb --rays rays.csv -o hits.csv --root .", "already baked"),
        ("trace cube.glb --rays rays.csv -o hits.txt", ".npy, .csv or .ply"),
        ("bake -o cube.glb kiln.glb", "is not a bundle"),
        ("bake cube.glb -o new.rkb --depfile ./new.rkb", "two outputs"),
        (
            "sight cube.glb --observers vertices --directions 4 -o a.npy --save-observers ./a.npy",
            "two outputs",
        ),
        ("evict --all --remote other", "--cache-dir"),
        ("verify --remote other", "--cache-dir"),
        ("pin cube.glb kiln.glb", "the name comes first"),
        ("evict --all --scene 1", "no SOURCE"),
        ("render cube.glb -o cube.png --mode depth --samples 4", "--mode ao"),
        ("render cube.glb -o cube.jpg", "FILE.png"),
        ("render cube.glb -o cube.png --size 0x10", "1280x720"),
        ("render cube.glb -o cube.png --mode wire", "normals"),
        ("render cube.glb -o cube.png --fov 180", "--fov"),
        ("render cube.glb -o cube.png --up 0,0,0", "--up"),
        ("render cube.glb -o cube.png --eye 1,nan,3", "three numbers"),
        ("render cube.rkb -o cube.png --eye 0,0,0", "--eye"),
        ("render cube.glb -o cube.png --camera 0 --eye 1,2,3", "--eye"),
    ] {
        shell.refuses(line, 2, &[words]);
        assert!(shell.files("") == before, "{line}");
    }
}

#[test]
fn a_bake_does_not_overwrite_its_scene() {
    let shell = Shell::new();
    let before = shell.read("cube.glb");
    shell.refuses("bake cube.glb -o ./cube.glb", 2, &["is not a bundle"]);
    shell.refuses("bake cube.glb --depfile ./cube.glb", 2, &["is an input"]);
    assert!(shell.read("cube.glb") == before);
}

#[test]
fn a_bundle_that_calls_itself_gltf_is_not_opened() {
    let shell = Shell::new();
    shell.json("bake cube.glb -o cube.rkb");
    ["posing.glb", "cube.bundle"].iter().for_each(|name| shell.write(name, shell.read("cube.rkb")));
    shell.refuses("bake posing.glb", 1, &["posing.glb"]);
    assert_eq!(shell.json("bake cube.bundle -o cube.bundle")["triangles"], 12);
}

#[test]
fn help_and_the_version_are_results() {
    let shell = Shell::new();
    assert_eq!(
        shell.run("--version", 0),
        [format!("raykiln {}\n", env!("CARGO_PKG_VERSION")), String::new()]
    );
    for command in ["bake", "trace", "render", "inspect", "evict", "verify", "pin", "unpin", "doctor"] {
        assert!(shell.run("--help", 0)[0].contains(&format!("\n  {command} ")));
        assert!(shell.run(&format!("{command} --help"), 0)[0].contains("--json"));
    }
}
