//! Cut-outs, glass and attributes, from the shell.

use serde_json::json;

use crate::gltf::{Gltf, HALVES, png};
use crate::shell::Shell;

/// At the clear half of the leaf, and at its solid half.
const RAYS: [&str; 2] = ["0.25,0.5,3,0,0,-1", "0.75,0.5,3,0,0,-1"];

/// `leaf.glb`, with its image beside it.
fn leaf() -> Shell {
    let shell = Shell::new();
    shell.write("leaf.glb", Gltf::leaf().to_glb());
    shell.write("leaf.png", png(&HALVES));
    shell
}

#[test]
fn a_leaf_is_a_leaf_unless_all_is_opaque() {
    let shell = leaf();
    assert_eq!(shell.trace("leaf.glb --fields t", &RAYS), ["t", "inf", "3.0"]);
    shell.run("bake leaf.glb -o leaf.rkb", 0);
    shell.run("verify leaf.rkb", 0);
    assert_eq!(shell.json("inspect leaf.rkb")["alpha"], true);
    std::fs::remove_file(shell.path("leaf.png")).unwrap();
    assert_eq!(shell.trace("leaf.rkb --count", &RAYS), ["count", "0", "1"]);
    shell.refuses("bake leaf.glb", 1, &["leaf.png", "--opaque"]);
    assert_eq!(shell.trace("leaf.glb --opaque --fields t", &RAYS), ["t", "3.0", "3.0"]);
    shell.refuses("bake leaf.rkb --opaque", 2, &["already baked"]);
}

#[test]
fn glass_is_looked_through_and_dims() {
    let shell = leaf();
    shell.write("leaf.glb", Gltf::leaf().with("materials/0/alphaMode", "BLEND".into()).to_glb());
    shell.write("leaf.png", png(&[[51; 4], [255; 4]]));
    assert_eq!(shell.trace("leaf.glb --transmittance", &RAYS), ["transmittance", "0.8", "0.0"]);
    assert_eq!(shell.trace("leaf.glb --count", &RAYS), ["count", "1", "1"]);
    assert_eq!(shell.trace("leaf.glb --count --min-alpha 0.5", &RAYS), ["count", "0", "1"]);
    shell.refuses("trace leaf.glb --rays rays.csv -o out.csv --min-alpha 50", 2, &["from 0 to 1"]);
}

#[test]
fn a_changed_image_is_a_miss_that_builds_no_tree() {
    let shell = leaf();
    let first = shell.json("bake leaf.glb -o leaf.rkb --depfile leaf.d");
    assert!(shell.text("leaf.d").contains("leaf.png"));
    shell.write("leaf.png", png(&[HALVES[1], HALVES[0]]));
    let second = shell.json("bake leaf.glb -o leaf.rkb");
    assert_eq!([&first["built_triangles"], &second["built_triangles"]], [2, 0]);
    assert_eq!(second["reasons"], json!(["file leaf.png changed"]));
    assert_eq!(shell.trace("leaf.rkb --count", &RAYS), ["count", "1", "0"]);
    assert_eq!(shell.json("bake leaf.glb --attributes")["built_triangles"], 0);

    let mirrored = [[1f32, 0.0], [0.0, 0.0], [1.0, 1.0], [0.0, 1.0]];
    shell.write(
        "leaf.glb",
        Gltf::leaf().with_accessor("meshes/0/primitives/0/attributes/TEXCOORD_0", &mirrored).to_glb(),
    );
    assert_eq!(shell.json("bake leaf.glb -o leaf.rkb")["built_triangles"], 0);
    assert_eq!(shell.trace("leaf.rkb --count", &RAYS), ["count", "0", "1"]);
}

#[test]
fn an_image_must_lie_in_the_scenes_folder() {
    let shell = leaf();
    std::fs::create_dir(shell.path("scene")).unwrap();
    shell.write("scene/leaf.glb", Gltf::leaf().with("images/0/uri", "../leaf.png".into()).to_glb());
    shell.refuses("bake scene/leaf.glb", 1, &["leaf.png", "--root", "--opaque"]);
    assert_eq!(shell.trace("scene/leaf.glb --root . --count", &RAYS), ["count", "0", "1"]);
}

#[test]
fn merged_files_keep_their_own_surfaces() {
    let shell = leaf();
    let other = Gltf::leaf()
        .with_image(&png(&[HALVES[1], HALVES[0]]))
        .with("nodes/0/translation", json!([0, 0, 0.5]));
    shell.write("other.glb", other.to_glb());
    shell.run("bake --merge other.glb cube.glb leaf.glb -o all.rkb", 0);
    assert_eq!(
        shell.trace("all.rkb --ignore-instance 1 --fields t,instance", &RAYS)[1..],
        ["2.5,0", "3.0,2"]
    );
}

#[test]
fn a_source_is_baked_with_the_attributes_that_its_fields_need() {
    let shell = leaf();
    let rows = shell.trace("leaf.glb --fields shading_normal,texcoord,color", &RAYS);
    assert_eq!(rows[0], "shading_nx,shading_ny,shading_nz,texcoord_u,texcoord_v,r,g,b,a");
    assert_eq!(rows[2], "0.0,0.0,1.0,0.75,0.5,1.0,0.0,0.0,1.0");
    shell.run("bake leaf.glb -o plain.rkb", 0);
    shell.refuses("trace plain.rkb --rays rays.csv -o out.csv --fields color", 1, &["--attributes"]);
    shell.refuses("render plain.rkb -o out.png --mode color --size 8x8", 1, &["--attributes"]);
    assert_eq!(shell.trace("leaf.glb --opaque --fields texcoord", &RAYS)[1], "0.25,0.5");
    shell.refuses("trace leaf.glb --opaque --rays rays.csv -o out.csv --fields color", 1, &["--opaque"]);
}

#[test]
fn a_picture_has_colours_and_the_shadows_of_cut_outs() {
    let (shell, mut gltf) = (leaf(), Gltf::leaf());
    let wall = gltf.accessor(&[[-9f32, -9.0, -0.1], [9.0, -9.0, -0.1], [0.0, 9.0, -0.1]]);
    gltf.add_primitive(json!({"attributes": {"POSITION": wall}}));
    shell.write("leaf.glb", gltf.to_glb());
    let picture =
        shell.render("leaf.glb --mode color --size 40x40 --eye 0.5,0.5,100 --look-at 0.5,0.5,0 --fov 1.146");
    // It shows from -0.5 to 1.5, and the sun moves the shadow down and to the right.
    let at = |x: f32, y: f32| picture.pixels[((1.5 - y) * 20.0) as usize * 40 + ((x + 0.5) * 20.0) as usize];
    let ([red, green, blue], [lit, ..]) = (at(0.75, 0.5), at(0.25, 0.5));
    assert!(red > 150 && (green, blue) == (0, 0), "{red} {green} {blue}");
    let ([behind_hole, ..], [behind_leaf, ..]) = (at(0.5, -0.2), at(1.0, -0.2));
    assert!(lit.abs_diff(behind_hole) < 15 && behind_leaf + 20 < lit, "{lit} {behind_hole} {behind_leaf}");
}

#[test]
fn a_mask_that_turned_out_opaque_is_not_decoded_again() {
    let shell = leaf();
    shell.write("leaf.png", png(&[[255; 4]; 2]));
    let looks_at_alpha = |name: &str| {
        shell.write("leaf.glb", Gltf::leaf().with("nodes/0/name", name.into()).to_glb());
        shell.json("bake leaf.glb")["timings_ms"].get("alpha").is_some()
    };
    assert_eq!(["leaf", "renamed"].map(looks_at_alpha), [true, false]);
}
