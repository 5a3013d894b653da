//! What hits, what misses, and what a miss says.

use std::fs;
use std::os::unix::fs::symlink;
use std::time::SystemTime;

use raykiln_baker::import::SceneFile;
use raykiln_cache_format::Key;
use raykiln_loader::Bundle;

use crate::shell::Shell;
use crate::support::*;

const FIRST: &str = "the first bake of this source in this cache";

/// A hash of the keys of some scenes, and one of what is baked from them. Nothing else may move the first, a release's number
/// included. If the second moves, raise a `REVISION`, and then paste both here.
const PINNED: &str = "71c93dce1edb0ca5 bd619693c684f276";

#[test]
fn a_key_changes_when_and_only_when_what_is_written_does() {
    let shell = Shell::new();
    shell.write("garden.glb", include_bytes!("../../../tests/golden/0.2/sources/garden.glb"));
    shell.write("site.obj", include_bytes!("../../../tests/golden/0.2/sources/site.obj"));
    let header = "element vertex 3\nproperty float x\nproperty float y\nproperty float z\nproperty uchar red\n\
                  element face 1\nproperty list uchar int vertex_indices";
    shell.write(
        "a.ply",
        format!("ply\nformat ascii 1.0\n{header}\nend_header\n0 0 0 9\n1 0 0 99\n0 1 0 0\n3 0 1 2\n"),
    );
    let facet = "facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 2 0 0\nvertex 0 2 0\nendloop\nendfacet";
    shell.write("a.stl", format!("solid a\n{facet}\nendsolid a\n"));

    let (mut keys, mut contents) = (Key::builder("keys"), Key::builder("contents"));
    let bakes = [
        "kiln.glb",
        "garden.glb --attributes",
        "garden.glb --flatten",
        "site.obj --deformable",
        "a.ply --attributes",
        "a.stl",
    ];
    for arguments in bakes {
        shell.bake(&format!("{arguments} -o baked.rkb"));
        let bundle = Bundle::open(shell.path("baked.rkb")).unwrap();
        contents = bundle.entry().parts().flat_map(|part| part.sections()).fold(contents, |all, section| {
            all.input(section.name()).input(section.version().to_le_bytes()).input(section.hash())
        });
        // The scene part is named by what it holds, but is found by a key of its source.
        let source =
            SceneFile::read(&shell.path(arguments.split(' ').next().unwrap()), &Default::default()).unwrap();
        let others = bundle.entry().portable[1..].iter().map(|part| part.key());
        keys = others.chain([source.key()]).fold(keys, |all, key| all.input(key.as_bytes()));
    }
    let found = format!("{:.16} {:.16}", keys.finish(), contents.finish());
    let advice = match found[..16] == PINNED[..16] {
        true => "other bytes under the same key: raise REVISION in src/import/fingerprint.rs, src/bake/build/arrangement.rs or src/bake/surfaces/mod.rs".into(),
        false => format!("the key has changed: if you meant that, set PINNED to {found:?}"),
    };
    assert_eq!(found, PINNED, "{advice}");
}

#[test]
fn each_variant_of_a_file_is_compared_with_its_own_last_bake() {
    let shell = with_triangle();
    let variants = ["scene.gltf", "scene.gltf --attributes"];
    variants.iter().for_each(|variant| drop(shell.bake(variant)));
    shell.write("data.bin", triangle_vertices(2.0));
    variants.iter().for_each(|variant| drop(shell.misses(variant, &["file data.bin changed"])));
}

fn with_triangle() -> Shell {
    let shell = Shell::on_disk();
    shell.write("scene.gltf", triangle_gltf("data.bin"));
    shell.write("data.bin", triangle_vertices(1.0));
    shell
}

#[test]
fn the_same_bytes_hit_under_another_path_time_and_cache_folder() {
    let shell = with_triangle();
    let key = key_of(&shell.misses("scene.gltf", &[FIRST]));
    fs::create_dir(shell.path("elsewhere")).unwrap();
    shell.write("elsewhere/copy.gltf", shell.read("scene.gltf"));
    shell.write("elsewhere/data.bin", shell.read("data.bin"));
    set_modified(&shell.path("elsewhere/data.bin"), SystemTime::now() - DAY * 400);
    fs::rename(shell.path("cache"), shell.path("moved")).unwrap();

    let again = shell.bake("elsewhere/copy.gltf --cache-dir moved");
    assert_eq!((key_of(&again), &again["cache"], again["reasons"].get(0)), (key, &"hit".into(), None));
}

#[test]
fn a_settled_file_is_not_read_again_and_yet_one_changed_vertex_misses() {
    let shell = with_triangle();
    let is_read = || shell.bake("scene.gltf")["timings_ms"].get("read").is_some();
    let first = shell.bake("scene.gltf");
    let_files_settle();
    assert_eq!([is_read(), is_read()], [true, false]);

    tamper(&shell.path("data.bin"), |bytes| *bytes = triangle_vertices(2.0));
    let_files_settle();
    let changed = shell.misses("scene.gltf", &["file data.bin changed"]);
    assert_ne!(changed["key"], first["key"]);
    assert_eq!(changed["bounds"][1][1], 2.0);

    // A remembered key lifts no restriction, and answers for no other option.
    assert!(!is_read());
    fs::create_dir(shell.path("inner")).unwrap();
    shell.refuses("bake scene.gltf --root inner", 1, &["leaves the root folder"]);
    shell.misses("scene.gltf --origin 1,0,0", &["option --origin changed from unset to 1,0,0"]);
}

#[test]
fn a_remembered_key_neither_leaves_the_scenes_folder_nor_outlives_a_guess_at_a_name() {
    let shell = with_triangle();
    let naming = |uri| shell.text("scene.gltf").replace("data.bin", uri);
    fs::create_dir(shell.path("inner")).unwrap();
    shell.write("inner/scene.gltf", naming("../data.bin"));
    shell.write("town.gltf", naming("old%20town.bin"));
    shell.write("old%20town.bin", triangle_vertices(2.0));
    let_files_settle();

    shell.bake("inner/scene.gltf --root .");
    assert!(shell.bake("inner/scene.gltf --root .")["timings_ms"].get("read").is_none());
    shell.refuses("bake inner/scene.gltf", 1, &["leaves the scene's folder"]);

    assert_eq!(shell.bake("town.gltf")["bounds"][1][1], 2.0);
    shell.write("old town.bin", triangle_vertices(3.0));
    assert_eq!(shell.bake("town.gltf")["bounds"][1][1], 3.0);
}

#[test]
fn a_file_that_changed_in_the_last_two_seconds_is_always_read() {
    let shell = with_triangle();
    // However slowly this test runs, the file is never two seconds old.
    set_modified(&shell.path("data.bin"), SystemTime::now() + DAY);
    let_files_settle();
    assert!((0..3).all(|_| shell.bake("scene.gltf")["timings_ms"].get("read").is_some()));

    for height in 2..12 {
        tamper(&shell.path("data.bin"), |bytes| *bytes = triangle_vertices(height as f32));
        set_modified(&shell.path("data.bin"), SystemTime::UNIX_EPOCH);
        assert_eq!(shell.bake("scene.gltf")["bounds"][1][1], f64::from(height));
    }
}

#[test]
fn a_buffer_that_is_edited_through_a_mapping_misses() {
    let in_memory = tempfile::tempdir_in("/dev/shm").ok().map(Shell::in_folder);
    for shell in in_memory.into_iter().chain([Shell::on_disk()]) {
        shell.write("scene.gltf", triangle_gltf("data.bin"));
        shell.write("data.bin", [0; 36]);
        let file = fs::File::options().read(true).write(true).open(shell.path("data.bin")).unwrap();
        // SAFETY: nothing else writes the file.
        let mut vertices = unsafe { memmap2::MmapMut::map_mut(&file) }.unwrap();
        for height in [1.0, 7.0] {
            vertices.copy_from_slice(&triangle_vertices(height));
            let_files_settle();
            assert_eq!(shell.bake("scene.gltf")["bounds"][1][1], f64::from(height));
        }
    }
}

#[test]
fn a_link_that_moves_to_another_settled_file_misses() {
    let shell = with_triangle();
    shell.write("linked.gltf", triangle_gltf("link.bin"));
    shell.write("other.bin", triangle_vertices(3.0));
    symlink("data.bin", shell.path("link.bin")).unwrap();
    let_files_settle();
    shell.bake("linked.gltf");
    fs::remove_file(shell.path("link.bin")).unwrap();
    symlink("other.bin", shell.path("link.bin")).unwrap();
    shell.misses("linked.gltf", &["file link.bin changed"]);
}

#[test]
fn every_miss_says_why() {
    let shell = with_triangle();
    shell.misses("scene.gltf", &[FIRST]);
    shell.misses("scene.gltf --force", &["--force was given"]);
    shell.misses("scene.gltf --origin center", &["option --origin changed from unset to center"]);
    shell.write("scene.gltf", triangle_gltf("new.bin"));
    shell.write("new.bin", triangle_vertices(1.5));
    let reasons = ["file data.bin is no longer read", "file new.bin is new", "file scene.gltf changed"];
    shell.misses("./scene.gltf", &reasons);
    shell.json("evict --max-size 0");
    shell.misses("scene.gltf", &["the entry was evicted"]);

    shell.write("new.bin", triangle_vertices(5.0));
    assert!(shell.run("bake scene.gltf", 0)[0].ends_with("(file new.bin changed)\n"));
    shell.write("new.bin", triangle_vertices(6.0));
    let [_, notes] = shell.run("trace scene.gltf --rays rays.csv -o hits.csv", 0);
    assert_eq!(notes, "note: scene.gltf missed the cache: file new.bin changed\n");
}
