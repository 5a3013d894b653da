//! What the readers' targets share.

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use raykiln_baker::import::{ImportOptions, Origin, SceneFile};
use rayon::ThreadPoolBuilder;
use tempfile::TempDir;

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

pub fn use_one_thread() {
    ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
}

/// What comes before the first zero byte, and what follows it.
pub fn halves(input: &[u8]) -> (&[u8], &[u8]) {
    input.iter().position(|&byte| byte == 0).map_or((input, &[]), |end| (&input[..end], &input[end + 1..]))
}

/// Puts a file in the fuzzer's own folder.
pub fn write(name: &str, bytes: &[u8]) -> PathBuf {
    let path = FOLDER.path().join(name);
    fs::write(&path, bytes).unwrap();
    path
}

/// Writes these files, and imports the first. That gives an error, or a scene whose indices are all in range.
pub fn import(files: &[(&str, &[u8])]) {
    files.iter().for_each(|(name, bytes)| drop(write(name, bytes)));
    // The root keeps the names that the fuzzer invents away from every other file.
    let mut options = ImportOptions::default();
    (options.origin, options.root) = (Origin::Center, Some(FOLDER.path().into()));
    options.attributes = files[0].1.len().is_multiple_of(2);
    let scene =
        match SceneFile::read(&FOLDER.path().join(files[0].0), &options).and_then(|source| source.import()) {
            Ok(scene) => scene,
            Err(error) => return assert!(!error.to_string().contains(char::is_control)),
        };
    assert!(!scene.warnings.concat().contains(char::is_control));
    for instance in &scene.instances {
        assert!(instance.rows().as_flattened().iter().all(|x| x.is_finite()));
        assert!((instance.mesh as usize) < scene.meshes.len());
    }
    for mesh in &scene.meshes {
        assert!(mesh.triangles.as_flattened().iter().all(|&at| (at as usize) < mesh.vertices.len()));
        assert!([0, mesh.triangles.len()].contains(&mesh.polygons.len()));
    }
}
