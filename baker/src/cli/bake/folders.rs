//! The scenes that a folder holds.

use std::path::{Path, PathBuf};

use raykiln_loader::FileError;
use walkdir::{DirEntry, WalkDir};

use crate::destinations::has_extension;

/// The `.gltf` and `.glb` files in and below a folder, by name, and an error for each folder that cannot be
/// listed. Hidden files and folders are passed over, and so are links to folders.
pub fn scenes_in(folder: &Path) -> impl Iterator<Item = Result<PathBuf, FileError>> {
    let is_shown =
        |file: &DirEntry| file.depth() == 0 || !file.file_name().as_encoded_bytes().starts_with(b".");
    let is_scene = |path: &PathBuf| has_extension(path, &["gltf", "glb"]) && !path.is_dir();
    let unlisted = move |error: walkdir::Error| {
        let path = error.path().unwrap_or(folder).to_owned();
        let cause = error.into_io_error().unwrap_or_else(|| std::io::Error::other("links form a loop"));
        FileError::Io { action: "list", path, cause }
    };
    let files = WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_shown);
    files
        .map(move |file| file.map(DirEntry::into_path).map_err(unlisted))
        .filter(move |path| path.as_ref().map_or(true, is_scene))
}
