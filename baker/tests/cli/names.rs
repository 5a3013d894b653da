//! Names from a file stay text wherever they are printed.

use raykiln_cache_format::{Entry, Key, Part, Section, SectionFormat};
use serde_json::json;

use crate::gltf::Gltf;
use crate::shell::Shell;

/// A formula, both forms of an escape sequence, a forged line, a rubout and a reversal.
const NAME: &str = "=1+1\u{1b}[2J\u{9b}2J\r\nforged\u{7f}\u{202e}";

/// Runs a command, as text and as JSON, that must show [`NAME`] and leave it no power.
#[track_caller]
fn shows_as_text(shell: &Shell, line: &str, status: i32) {
    for line in [line.to_owned(), format!("{line} --json")] {
        let printed = shell.run(&line, status).concat();
        let is_active =
            |character: char| character != '\n' && character.is_control() || character == '\u{202e}';
        assert!(
            !printed.contains(is_active) && !printed.contains("\nforged"),
            "{line:?} printed {printed:?}"
        );
        assert!(printed.contains("=1+1"), "{line:?} printed {printed:?}");
    }
}

fn with_names() -> Shell {
    let shell = Shell::new();
    let gltf = Gltf::triangle()
        .with("scenes/0/name", json!(NAME))
        .with("nodes/0", json!({ "mesh": 0, "camera": 0, "name": NAME }))
        .with("meshes/0/name", json!(NAME))
        .with("cameras", json!([{ "name": NAME, "perspective": { "yfov": 1 } }]));
    shell.write("named.glb", gltf.to_glb());
    shell
}

#[test]
fn in_results_and_json_reads_back_the_same() {
    let shell = with_names();
    shows_as_text(&shell, "inspect named.glb", 0);
    let found = shell.json("inspect named.glb");
    assert_eq!([&found["meshes"][0]["name"], &found["cameras"][0]["name"]], [NAME; 2]);
}

#[test]
fn in_errors_and_warnings() {
    let shell = with_names();
    shows_as_text(&shell, "bake named.glb --scene 7", 1);
    shows_as_text(&shell, "render named.glb -o out.png --camera 7", 1);
    for path in ["buffers/0/uri", "asset/version", "nodes/0/mesh"] {
        shell.write("bad.glb", Gltf::triangle().with(path, json!(NAME)).to_glb());
        shows_as_text(&shell, "bake bad.glb", 1);
    }
    shell.write("odd.glb", Gltf::triangle().with("extensionsRequired", json!([NAME])).to_glb());
    shows_as_text(&shell, "bake odd.glb", 1);
    shows_as_text(&shell, &format!("bake odd.glb --ignore-extension {NAME}"), 0);
    shell.write("bad.csv", format!("0,0,5,0,0,-1\n0,0,5,0,0,{NAME}"));
    shows_as_text(&shell, "trace cube.glb --rays bad.csv -o hits.csv", 1);
}

#[test]
fn a_table_of_hits_holds_only_numbers() {
    let rows = with_names().trace("named.glb --normals", &["0.25,0.25,5,0,0,-1"]);
    assert!(rows.len() == 2 && rows[1].starts_with("5.0,"));
    assert!(rows[1].split(',').all(|cell| cell.parse::<f32>().is_ok()), "{rows:?}");
}

#[test]
fn in_a_bundles_own_names() {
    const SHORT: &str = "=1+1\u{1b}[2J\nforged";
    let shell = Shell::new();
    shell.json("bake cube.glb -o odd.rkb");
    let mut entry = Entry::open(&shell.path("odd.rkb")).unwrap();
    let section = Section::new(&SectionFormat::optional(SHORT, 1), vec![1u8]);
    entry.targets.push(Part::new(SHORT, Key::builder("odd").finish(), vec![section]));
    entry.export(&shell.path("odd.rkb")).unwrap();
    shows_as_text(&shell, "inspect odd.rkb", 0);
}

#[test]
#[cfg(unix)]
fn in_the_names_of_files() {
    let shell = Shell::new();
    Gltf::triangle().write(&shell.path(format!("assets/{NAME}")), "a.bin", "a.bin");
    let scene = format!("assets/{NAME}/scene.gltf");
    for line in ["bake assets", "inspect", "evict --all --dry-run", &format!("doctor --cache-dir {NAME}")] {
        shows_as_text(&shell, line, 0);
    }
    shows_as_text(&shell, &format!("bake {scene} -o {scene}"), 2);
    shows_as_text(&shell, &format!("inspect cube.glb {scene}"), 0);
    shows_as_text(&shell, &format!("bake {scene} --dry-run -o {NAME}/"), 0);
    shows_as_text(&shell, &format!("unpin cube {scene}"), 2);
    shell.write(&format!("assets/{NAME}.glb"), "");
    shows_as_text(&shell, "bake assets", 1);
}

#[test]
fn a_name_that_seems_an_option_is_not_quoted_raw_in_a_tip() {
    let output =
        Shell::new().command("bake --\u{1b}]0;title\u{7}.glb").env("CLICOLOR_FORCE", "1").output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(said.contains("title") && !said.contains("\u{1b}]"), "{said:?}");
}
