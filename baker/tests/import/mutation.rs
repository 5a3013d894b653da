//! Damaged files give an error or a sound scene, and never a panic.

use std::fs;
use std::path::Path;

use fastrand::Rng;
use raykiln_baker::Baker;
use raykiln_baker::import::Origin;
use raykiln_baker::scene::Scene;
use raykiln_fixtures::affine;
use raykiln_loader::Cache;
use serde_json::{Value, json};

use crate::poses::{morphed, skinned};
use crate::streams::{EDGEBREAKER, Grid, SEQUENTIAL};
use crate::support::*;
use crate::{obj, ply, stl};

/// Between them, these use every feature.
fn samples() -> Vec<(&'static str, Gltf)> {
    let mut sparse = Gltf::of(&[[0i16, 0, 0], [9, 0, 0], [0, 9, 0], [9, 9, 9]]).with_indices(&[0u8, 1, 2, 3]);
    let substitutions = sparse.sparse(&[1u16], &[[5i16; 3]]);
    let sparse = sparse
        .with("accessors/0/sparse", substitutions)
        .with("accessors/0/normalized", json!(true))
        .with("bufferViews/0/byteStride", json!(6))
        .with("meshes/0/primitives/0/mode", json!(5))
        .with("meshes/0/primitives/0/material", json!(0))
        .with("materials", json!([{"alphaMode": "MASK"}]));
    let nodes = json!([
        {"children": [1, 2], "name": "root", "matrix": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 1, 2, 3, 1]},
        {"mesh": 0, "extensions": {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0, "SCALE": 0}}}},
        {"camera": 0, "rotation": [0, 0, 0, 1], "scale": [1, 2, 3], "extensions": {"KHR_node_visibility": {"visible": false}}},
    ]);
    let instanced = Gltf::triangle()
        .with("nodes", nodes)
        .with("scene", json!(0))
        .with("cameras", json!([{"perspective": {"yfov": 1}, "orthographic": {"ymag": 1}}]))
        .with_accessor(
            "nodes/1/extensions/EXT_mesh_gpu_instancing/attributes/ROTATION",
            &[[0f32, 0.0, 0.0, 1.0]; 3],
        );
    let filter = "bufferViews/0/extensions/KHR_meshopt_compression/filter";
    vec![
        ("sparse", sparse),
        ("instanced", instanced),
        ("morphed", morphed().with("meshes/0/weights", json!([1, 1, 1]))),
        ("skinned", skinned().with_accessor("skins/0/inverseBindMatrices", &[[1f32; 16]; 2])),
        ("data-uri", Gltf::of(&[[0u8; 3]; 3]).with("buffers/0/uri", json!("data:;base64,AAAAAQAAAAEA"))),
        ("draco-sequential", Grid::new(3).draco_positions(SEQUENTIAL, 5)),
        ("draco-edgebreaker", Grid::new(3).draco_positions(EDGEBREAKER, 5)),
        ("draco-valence", Grid::new(23).draco_positions(EDGEBREAKER, 0)),
        ("meshopt-0", Grid::new(3).meshopt("EXT_meshopt_compression", 0, "TRIANGLES", 2)),
        (
            "meshopt-1",
            Grid::new(3)
                .meshopt("KHR_meshopt_compression", 1, "INDICES", 4)
                .with(filter, json!("EXPONENTIAL")),
        ),
    ]
}

/// Imports the files, checks what the builder relies on, and returns how many were accepted and refused.
fn survive(files: impl Iterator<Item = Vec<u8>>, attributes: bool) -> (usize, usize) {
    let options = options(|it| (it.origin, it.attributes) = (Origin::Center, attributes));
    let (mut accepted, mut refused) = (0, 0);
    for bytes in files {
        match read_bytes(&bytes, &options).and_then(|source| source.import()) {
            Ok(scene) => {
                assert!(is_sound(&scene), "{}", bytes.escape_ascii());
                accepted += 1;
            }
            Err(error) => {
                assert!(!error.to_string().contains(char::is_control), "{error:?}");
                refused += 1;
            }
        }
    }
    (accepted, refused)
}

fn is_sound(scene: &Scene) -> bool {
    scene.origin.iter().all(|x| x.is_finite())
        && scene
            .instances
            .iter()
            .all(|it| affine(it.rows()).is_finite() && (it.mesh as usize) < scene.meshes.len())
        && scene.meshes.iter().all(|mesh| {
            mesh.triangles.as_flattened().iter().all(|&corner| (corner as usize) < mesh.vertices.len())
                && mesh.primitives.iter().all(|run| (run.first_triangle as usize) < mesh.triangles.len())
                && mesh.primitives.is_empty() == mesh.triangles.is_empty()
        })
}

/// The JSON pointer of everything within `json`.
fn pointers(json: &Value) -> Vec<String> {
    let children: Vec<_> = match json {
        Value::Array(items) => {
            items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect()
        }
        Value::Object(fields) => fields.iter().map(|(key, item)| (key.clone(), item)).collect(),
        _ => Vec::new(),
    };
    let within = |(step, child): (String, &Value)| {
        pointers(child).into_iter().chain([String::new()]).map(move |rest| format!("/{step}{rest}"))
    };
    children.into_iter().flat_map(within).collect()
}

/// The samples are also left in `target/tmp/import-seeds`, as the fuzzer's seeds.
#[test]
fn the_samples_import_undamaged() {
    let seeds = Path::new(env!("CARGO_TARGET_TMPDIR")).join("import-seeds");
    fs::create_dir_all(&seeds).unwrap();
    for (name, mut gltf) in samples() {
        assert!(!gltf.placed().is_empty(), "{name}");
        fs::write(seeds.join(format!("{name}.glb")), gltf.to_glb()).unwrap();
        gltf.json["buffers"][0].as_object_mut().unwrap().entry("uri").or_insert("data.bin".into());
        fs::write(seeds.join(name), [gltf.json.to_string().as_bytes(), b"\0", &gltf.data].concat()).unwrap();
    }
}

#[test]
fn any_json_value_may_be_wrong() {
    let wrong = json!([
        null,
        0,
        1,
        2,
        7,
        -1,
        0.5,
        5121,
        4294967295u32,
        9007199254740991u64,
        1e300,
        "",
        "VEC4",
        [],
        {}
    ]);
    for (name, gltf) in samples() {
        let pointers = pointers(&gltf.json);
        let edits =
            pointers.iter().flat_map(|at| wrong.as_array().unwrap().iter().map(move |value| (at, value)));
        let (accepted, refused) = survive(
            edits.map(|(at, value)| {
                let mut damaged = gltf.clone();
                *damaged.json.pointer_mut(at).unwrap() = value.clone();
                damaged.to_glb()
            }),
            false,
        );
        assert!(accepted > 0 && refused > 0, "{name}");
    }
}

#[test]
fn any_bytes_may_be_wrong() {
    let mut rng = Rng::with_seed(1);
    for (name, gltf) in samples() {
        let original = gltf.to_glb();
        let (accepted, refused) = survive(
            (0..1500).map(|round| {
                // Most damage to the JSON is a mere syntax error, so two rounds in three aim at the data.
                let start = if round % 3 == 0 { 0 } else { original.len() - gltf.data.len() };
                let mut bytes = original.clone();
                for _ in 0..rng.usize(1..4) {
                    let byte = &mut bytes[rng.usize(start..original.len())];
                    *byte = [rng.u8(..), *byte ^ (1 << rng.u8(..8)), 0, 0xFF][rng.usize(..4)];
                }
                bytes
            }),
            false,
        );
        assert!(accepted > 0 && refused > 0, "{name}");
    }
}

#[test]
fn a_mesh_file_may_have_any_bytes_changed_added_or_lost() {
    let mut rng = Rng::with_seed(3);
    let texts = [obj::HOUSE.replace("mtllib", "#"), stl::text("a", &[TRIANGLE; 2])].map(String::into_bytes);
    let others = ply::FORMATS.map(|format| ply::cluttered(format, ply::USUAL));
    let (samples, seeds) = (
        texts.into_iter().chain(others).chain([stl::binary("solid", &[TRIANGLE; 2])]),
        Path::new(env!("CARGO_TARGET_TMPDIR")),
    );
    let words: [&[u8]; 12] = [
        b"\n",
        b"\\\n",
        b"/",
        b"-",
        b" 0",
        b"nan",
        b"1e999",
        b"4294967296",
        b"\xff\xff\xff\x7f",
        b"\0",
        b"\r",
        b"#",
    ];
    for (number, (format, original)) in
        ["obj", "stl", "ply", "ply", "ply", "stl"].into_iter().zip(samples).enumerate()
    {
        fs::create_dir_all(seeds.join(format!("{format}-seeds"))).unwrap();
        fs::write(seeds.join(format!("{format}-seeds/{number}")), &original).unwrap();
        for attributes in [false, true] {
            let changed = (0..800).map(|_| {
                let mut bytes = original.clone();
                for _ in 0..rng.usize(1..3) {
                    let (start, other) = (rng.usize(..bytes.len()), rng.usize(..original.len() - 8));
                    let new =
                        [&[rng.u8(..)], words[rng.usize(..words.len())], &original[other..other + 8], &[]]
                            [rng.usize(..4)]
                        .to_vec();
                    bytes.splice(start..bytes.len().min(start + [0, 1, new.len()][rng.usize(..3)]), new);
                }
                bytes
            });
            let (accepted, refused) = survive(changed, attributes);
            assert!(accepted > 0 && refused > 0, "{number}");
        }
    }
}

/// Whatever a mesh is decoded from must be in the key that its digest is remembered by.
#[test]
fn a_cache_that_knows_the_sample_gives_a_changed_file_its_own_bundle() {
    let (mut rng, wrong) = (Rng::with_seed(2), json!([null, 0, 1, 2, 5, 6, 0.5, 5121, 5123, true, false]));
    let folder = tempfile::tempdir().unwrap();
    let (path, warm) = (folder.path().join("a.glb"), Baker::new(Cache::open(folder.path().join("cache"))));
    let bake =
        |baker: &Baker| baker.bake_gltf(&path, &Default::default()).map(|baked| baked.bundle.key()).ok();
    for (name, gltf) in samples() {
        let with_value = |at: &String| {
            let mut changed = gltf.clone();
            *changed.json.pointer_mut(at).unwrap() = rng.choice(wrong.as_array().unwrap()).unwrap().clone();
            changed
        };
        let mut edits = Vec::from_iter(pointers(&gltf.json).iter().flat_map(|at| [at; 3]).map(with_value));
        edits.extend((0..40).map(|_| {
            let mut changed = gltf.clone();
            changed.data[rng.usize(..gltf.data.len())] ^= 1 << rng.u8(..8);
            changed
        }));
        for (round, changed) in edits.into_iter().enumerate() {
            // New bytes make a bake look at the sample's meshes, and so remember them again.
            fs::write(&path, gltf.clone().with("asset/generator", json!(round)).to_glb()).unwrap();
            assert!(bake(&warm).is_some());
            fs::write(&path, changed.to_glb()).unwrap();
            assert_eq!(bake(&warm), bake(&Baker::in_memory()), "{name}: {}", changed.json);
        }
    }
}
