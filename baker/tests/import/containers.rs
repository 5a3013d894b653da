//! File formats, versions, extensions and spellings of JSON.

use raykiln_baker::import::ErrorKind::{Invalid, NotGltf, Unsupported};
use raykiln_fixtures::affine;
use serde_json::{Value, json};

use crate::support::*;

/// The triangle, with its JSON rewritten.
fn respelled(edit: impl Fn(String) -> Vec<u8>) -> Imported {
    let gltf = Gltf::triangle();
    import_bytes(&glb(&[(b"JSON", &edit(gltf.json.to_string())), (b"BIN\0", &gltf.data)]))
}

#[test]
fn json_may_be_spelled_as_real_writers_spell_it() {
    let edits: [(&str, &[u8]); 7] = [
        (r#""count":3"#, br#""count":3.0"#),
        (r#""componentType":5126"#, br#""componentType":5.126e3"#),
        (r#""count":3"#, br#""count":3,"min":[-1e999,0,0]"#),
        (r#""mesh":0"#, br#""mesh":7,"mesh":0"#),
        (r#""mesh":0"#, br#""mesh":0,"name":null,"children":null,"extensions":null"#),
        (r#""mesh":0"#, br#""mesh":0,"extensions":[],"extras":7"#),
        (r#""mesh":0"#, b"\"mesh\":0,\"name\":\"T\xFCr\""),
    ];
    for (old, new) in edits {
        let scene = respelled(|json| {
            let (before, after) = json.split_once(old).unwrap();
            [before.as_bytes(), new, after.as_bytes()].concat()
        });
        assert_eq!(placed(&scene.unwrap()), [TRIANGLE]);
    }
    assert_eq!(placed(&respelled(|json| format!("\u{FEFF}\r\n{json}\0\0").into()).unwrap()), [TRIANGLE]);
}

#[test]
fn the_content_tells_the_format_and_the_name_does_not() {
    let folder = tempfile::tempdir().unwrap();
    let text =
        std::fs::read_to_string(Gltf::triangle().write(folder.path(), "data.bin", "data.bin")).unwrap();
    let marked = format!("\u{FEFF}{text}");
    let files = [
        ("MARKED.GLTF", marked.clone().into_bytes()),
        ("wide.gltf", marked.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("text.glb", text.into_bytes()),
        ("BINARY.GLB", Gltf::triangle().to_glb()),
        ("binary.gltf", Gltf::triangle().to_glb()),
    ];
    for (name, bytes) in files {
        std::fs::write(folder.path().join(name), bytes).unwrap();
        assert_eq!(placed(&import_path(&folder.path().join(name)).unwrap()), [TRIANGLE], "{name}");
    }
}

#[test]
fn unknown_chunks_and_trailing_bytes_are_passed_over() {
    let gltf = Gltf::triangle();
    let json = gltf.json.to_string();
    let extended = glb(&[(b"JSON", json.as_bytes()), (b"BIN\0", &gltf.data), (b"XTRA", b"note")]);
    assert_eq!(placed(&import_bytes(&[&extended[..], b"\r\n"].concat()).unwrap()), [TRIANGLE]);

    let json = Gltf::new().json.to_string();
    for bytes in [
        glb(&[(b"JSON", json.as_bytes()), (b"XTRA", b"note")]),
        [glb(&[(b"JSON", json.as_bytes())]), vec![0]].concat(),
    ] {
        assert_eq!(import_bytes(&bytes).unwrap().instances.len(), 1);
    }
}

#[test]
fn a_broken_container_is_refused() {
    let bytes = Gltf::triangle().to_glb();
    for length in 4..bytes.len() {
        assert_refused(import_bytes(&bytes[..length]), Invalid, &["cut short"]);
    }
    for (offset, word, cause) in
        [(8, 4, "impossible length"), (12, u32::MAX, "JSON chunk length"), (16, 0, "chunk type")]
    {
        let mut bytes = bytes.clone();
        bytes[offset..offset + 4].copy_from_slice(&word.to_le_bytes());
        assert_refused(import_bytes(&bytes), Invalid, &[cause]);
    }
    assert_refused(import_bytes(b"{\n\"asset\": {"), Invalid, &["broken JSON", "line 2"]);
    let deep = format!(r#"{{"asset": {{"version": {}"#, "[".repeat(100_000));
    assert_refused(import_bytes(deep.as_bytes()), Invalid, &["recursion limit"]);
}

#[test]
fn other_formats_are_called_what_they_are() {
    let files: [(&[u8], &str); 9] = [
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "Git LFS pointer"),
        (b"Kaydara FBX Binary  \0\x1a\0\xe8\x1c\0\0", "FBX"),
        (b"; FBX 7.4.0 project file\n", "FBX"),
        (b"PK\x03\x04\x14\0", "ZIP"),
        (b"\x1f\x8b\x08\0", "gzip"),
        (b"\n<!DOCTYPE html>", "HTML"),
        (b"", "empty"),
        (b"\x89PNG\r\n", "not glTF"),
        (br#"{"name": "package"}"#, "no asset.version"),
    ];
    for (bytes, name) in files {
        assert_refused(import_bytes(bytes), NotGltf, &[name]);
    }
}

#[test]
fn versions_are_checked_before_the_schema() {
    for version in [json!("1.0"), json!("1.0.3"), json!(1), json!(0.8)] {
        let old = json!({"asset": {"version": version}, "scene": "main", "meshes": {"box": {}}});
        assert_refused(import_bytes(old.to_string().as_bytes()), Unsupported, &["glTF 1"]);
    }
    let mut old = Gltf::triangle().to_glb();
    old[4] = 1;
    assert_refused(import_bytes(&old), Unsupported, &["glTF 1"]);

    let asset = |asset: Value| Gltf::triangle().with("asset", asset);
    assert_eq!(asset(json!({"version": "2.1"})).placed(), [TRIANGLE]);
    assert_eq!(asset(json!({"version": "2.1", "minVersion": "2.0"})).placed(), [TRIANGLE]);
    assert_refused(
        asset(json!({"version": "2.1", "minVersion": "2.1"})).import(),
        Unsupported,
        &["minVersion", "2.1"],
    );
    assert_refused(asset(json!({"version": "3.0"})).import(), Unsupported, &["glTF 3.0"]);
    assert_refused(asset(json!({"version": "two"})).import(), Invalid, &["asset.version", "two"]);
}

#[test]
fn extensions_that_leave_geometry_alone_may_be_required() {
    let names = json!([
        "KHR_texture_basisu",
        "KHR_texture_ktx",
        "MOZ_HUBS_texture_basis",
        "KHR_image_ktx2",
        "KHR_materials_pbrSpecularGlossiness",
        "KHR_lights_punctual"
    ]);
    let gltf =
        Gltf::triangle().with("extensionsRequired", names).with("extensionsUsed", json!(["ACME_optional"]));
    let scene = gltf.import().unwrap();
    assert_eq!(placed(&scene), [TRIANGLE]);
    assert_warns(&scene, &[]);
}

#[test]
fn an_unknown_required_extension_is_refused_until_it_is_ignored() {
    let gltf = Gltf::triangle().with("extensionsRequired", json!(["ACME_a", "KHR_materials_displacement"]));
    assert_refused(
        gltf.import(),
        Unsupported,
        &["ACME_a", "KHR_materials_displacement", "--ignore-extension"],
    );
    assert_refused(gltf.import_with(&ignoring("ACME_a")), Unsupported, &["KHR_materials_displacement"]);
    for name in ["ACME_texture_displacement", "ACME_mesh_from_texture"] {
        assert_refused(gltf.clone().with("extensionsRequired", json!([name])).import(), Unsupported, &[name]);
    }

    let scene = gltf.with("extensionsRequired", json!(["ACME_a"])).import_with(&ignoring("ACME_a")).unwrap();
    assert_eq!(placed(&scene), [TRIANGLE]);
    assert_warns(&scene, &["extension \"ACME_a\" is ignored"]);
}

#[test]
fn cesium_rtc_moves_the_scene_by_a_centre_whose_z_is_up() {
    let gltf = Gltf::triangle()
        .with("nodes/0", json!({"mesh": 0, "camera": 0, "scale": [2, 2, 2]}))
        .with("cameras", json!([{"perspective": {"yfov": 1}}]))
        .with("extensions/CESIUM_RTC/center", json!([4_100_000.125, 700_000.5, 4_700_000.001]));
    for gltf in [gltf.clone(), gltf.with("extensionsRequired", json!(["CESIUM_RTC"]))] {
        let (scene, offset) = (gltf.import().unwrap(), [4_100_000.125, 4_700_000.001, -700_000.5]);
        assert_eq!(
            [affine(scene.instances[0].rows()).translation.to_array(), scene.cameras[0].eye],
            [offset; 2]
        );
        let relative = gltf.import_with(&ignoring("CESIUM_RTC")).unwrap();
        assert_eq!(affine(relative.instances[0].rows()).translation.to_array(), [0.0; 3]);
    }
    assert_eq!(Gltf::triangle().with("extensionsUsed", json!(["CESIUM_RTC"])).placed(), [TRIANGLE]);
    for center in [json!([1, null, 3]), json!([1e300, 0, 0])] {
        let gltf = Gltf::triangle().with("extensions/CESIUM_RTC/center", center);
        assert_refused(gltf.import(), Invalid, &["extensions.CESIUM_RTC", "center"]);
    }
}

#[test]
fn half_a_character_in_a_name_costs_only_itself() {
    let names = r#""name":"wall \ud83c \ud83c\udf33 \udf33","#;
    let named = |key: &str| format!("{names}{key}");
    let scene = respelled(|json| {
        [r#""mesh":"#, r#""primitives":"#]
            .iter()
            .fold(json, |json, key| json.replace(key, &named(key)))
            .into()
    });
    let scene = scene.unwrap();
    assert_eq!(placed(&scene), [TRIANGLE]);
    for name in [&scene.node_names[&0], &scene.meshes[0].name] {
        assert_eq!(name.replace('\u{fffd}', ""), "wall  🌳 ");
    }
}

#[test]
fn a_number_that_json_lacks_is_named() {
    for (token, word) in
        [("NaN", "NaN"), ("-nan", "nan"), ("nan", "nan"), ("-Infinity", "Infinity"), ("inf", "inf")]
    {
        let edited = respelled(|json| {
            json.replace(r#""count":3"#, &format!("\"count\":3,\n\"min\":[{token}]")).into()
        });
        assert_refused(edited, Invalid, &[&format!("{word} at line 2"), "NaN or infinite"]);
    }
}

#[test]
fn text_from_a_file_is_escaped_and_short_in_messages() {
    let hostile = format!("\u{1b}[2J\u{9b}\u{202e}\r\n{}", "x".repeat(10_000));
    let required = Gltf::triangle().with("extensionsRequired", json!([hostile]));
    let other_scene = options(|it| it.scene = Some("other".into()));
    let errors = [
        required.import(),
        Gltf::triangle().with("asset/version", json!(hostile)).import(),
        Gltf::triangle().with("buffers/0/uri", json!(hostile)).import(),
        Gltf::triangle().with("accessors/0/count", json!(hostile)).import(),
        Gltf::triangle()
            .with("bufferViews/0/extensions/EXT_meshopt_compression/mode", json!(hostile))
            .import(),
        Gltf::triangle().with("scenes/0/name", json!(hostile)).import_with(&other_scene),
    ];
    let warnings = required.import_with(&ignoring(&hostile)).unwrap().warnings;
    for message in errors.map(|imported| imported.unwrap_err().to_string()).iter().chain(&warnings) {
        assert!(message.contains(r"\u{1b}[2J") && message.len() < 1000, "{message:?}");
        assert!(!message.contains(|c: char| c.is_control() || c == '\u{202e}'), "{message:?}");
    }
    assert_eq!(
        Gltf::triangle().with("meshes/0/name", json!(hostile)).import().unwrap().meshes[0].name,
        hostile
    );
}
