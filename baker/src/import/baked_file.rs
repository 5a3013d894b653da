//! Tells a file that is already baked from one to import.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use raykiln_cache_format::container;

use crate::extension::has_extension;

/// Those of the files that are imported. What a file is goes by its content all the same.
pub const SCENE_EXTENSIONS: &[&str] = &["gltf", "glb", "obj", "ply", "stl"];

/// Whether a file is a bundle. One may hold GPU code, so a file that calls itself a scene is never taken for one.
pub fn is_bundle(path: &Path) -> bool {
    has_extension(path, &["rkb"]) || !has_extension(path, SCENE_EXTENSIONS) && begins_as_bundle(path)
}

fn begins_as_bundle(path: &Path) -> bool {
    let mut start = [0; 8];
    // Only a regular file is sampled: a pipe would block, or lose the bytes.
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && container::is_container(&start)
}
