//! The scenes that a folder holds.

use std::path::{Path, PathBuf};

use anyhow::anyhow;
use raykiln_loader::FileError;
use walkdir::{DirEntry, WalkDir};

use crate::extension::has_extension;
use crate::import::is_no_scene;

pub const FILE_EXTENSIONS: &[&str] = &["gltf", "glb", "obj", "ply", "stl", "rkb"];

/// What an argument names: itself, or the files of a folder that have one of these extensions, which must be some.
pub fn expand(name: &Path, extensions: &[&str]) -> Vec<anyhow::Result<PathBuf>> {
    if !name.is_dir() {
        return vec![Ok(name.to_owned())];
    }
    let mut found = Vec::from_iter(files_in(name, extensions).map(|file| Ok(file?)));
    if found.is_empty() {
        let (last, others) = extensions.split_last().expect("there are several");
        found.push(Err(anyhow!(
            "{}: the folder has no .{} or .{last} file in it",
            name.display(),
            others.join(", .")
        )));
    }
    found
}

/// The files in and below a folder, by name, and an error for each folder that cannot be listed. Hidden files and folders are
/// passed over, and so are links to folders, and point clouds.
pub fn files_in(folder: &Path, extensions: &[&str]) -> impl Iterator<Item = Result<PathBuf, FileError>> {
    let is_shown =
        |file: &DirEntry| file.depth() == 0 || !file.file_name().as_encoded_bytes().starts_with(b".");
    let is_scene =
        move |path: &PathBuf| has_extension(path, extensions) && !path.is_dir() && !is_no_scene(path);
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
