//! Any input gives an error, or a scene whose indices are all in range.
//!
//! An input is a GLB file, or else JSON, a zero byte and the content of `data.bin`. The second form has no
//! lengths to keep right, so the fuzzer can grow and shrink the JSON.

#![no_main]

use std::fs;
use std::sync::LazyLock;

use raykiln_baker::import::{GltfFile, ImportOptions, Origin};
use rayon::ThreadPoolBuilder;
use tempfile::TempDir;

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

libfuzzer_sys::fuzz_target!(
    init: ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap(),
    |input: &[u8]| {
        let (scene, data) = match input.iter().position(|&byte| byte == 0) {
            Some(end) if !input.starts_with(b"glTF") => (&input[..end], &input[end + 1..]),
            _ => (input, &[][..]),
        };
        let path = FOLDER.path().join("scene.gltf");
        fs::write(&path, scene).unwrap();
        fs::write(FOLDER.path().join("data.bin"), data).unwrap();

        // The root keeps the URIs that the fuzzer invents away from every other file.
        let mut options = ImportOptions::default();
        (options.origin, options.root) = (Origin::Center, Some(FOLDER.path().into()));
        match GltfFile::read(&path, &options).and_then(|source| source.import()) {
            Err(error) => assert!(!error.to_string().contains(char::is_control)),
            Ok(scene) => {
                assert!(!scene.warnings.concat().contains(char::is_control));
                for instance in &scene.instances {
                    assert!(instance.rows().as_flattened().iter().all(|x| x.is_finite()) && (instance.mesh as usize) < scene.meshes.len());
                }
                for mesh in &scene.meshes {
                    assert!(mesh.triangles.as_flattened().iter().all(|&at| (at as usize) < mesh.vertices.len()));
                }
            }
        }
    }
);
