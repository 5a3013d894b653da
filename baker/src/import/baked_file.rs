//! Tells a file that is already baked from one to import.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use raykiln_cache_format::container;

/// Whether a file is a bundle. One may hold GPU code, so a file that calls itself glTF is never taken for one.
pub fn is_bundle(path: &Path) -> bool {
    let is_named = |extension| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension));
    is_named("rkb") || !(is_named("gltf") || is_named("glb")) && begins_as_bundle(path)
}

fn begins_as_bundle(path: &Path) -> bool {
    let mut start = [0; 8];
    // Only a regular file is sampled: a pipe would block, or lose the bytes.
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && container::is_container(&start)
}
