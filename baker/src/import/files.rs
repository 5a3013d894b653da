//! Which files a scene names, and reading them.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use raykiln_cache_format::{Key, pages, stamp};

use super::ErrorKind;
use super::fault::{Fault, Result, refuse};

/// A file that a URI leads to.
pub struct Located {
    /// From the scene's folder.
    pub name: PathBuf,
    pub real_path: PathBuf,
    /// The URI would lead to another file, if that were to appear.
    pub is_second_choice: bool,
}

/// glTF says to percent-encode a URI, and many exporters write the file's name as it is.
pub fn locate(uri: &str, folder: &Path) -> Result<Located> {
    let decoded = percent_decode_str(uri).decode_utf8().unwrap_or(uri.into());
    let (decoded, literal) = (relative_path(uri, &decoded)?, PathBuf::from(uri.replace('\\', "/")));
    let is_second_choice = !folder.join(&decoded).exists() && folder.join(&literal).exists();
    let name = if is_second_choice { literal } else { decoded };
    Ok(Located { real_path: real_path(&folder.join(&name))?, name, is_second_choice })
}

fn relative_path(uri: &str, decoded: &str) -> Result<PathBuf> {
    let path = decoded.replace('\\', "/");
    let scheme = uri.split_once(':').map(|(scheme, _)| scheme).filter(|scheme| {
        scheme.starts_with(|c: char| c.is_ascii_alphabetic())
            && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    });
    let has_drive = matches!(path.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
    let is_file_uri = scheme.is_some_and(|scheme| scheme.eq_ignore_ascii_case("file"));

    const ADVICE: &str = "put the file beside the scene, and name it by a relative path";
    if path.starts_with("//") || (scheme.is_some() && !has_drive && !is_file_uri) {
        refuse!(Forbidden, "raykiln does not fetch network URIs; {ADVICE}");
    }
    if path.starts_with('/') || has_drive || is_file_uri {
        refuse!(Forbidden, "raykiln does not follow absolute paths; {ADVICE}");
    }
    Ok(path.into())
}

pub fn real_path(path: &Path) -> Result<PathBuf> {
    path.canonicalize().map_err(unreadable)
}

/// Asked before opening, since opening a pipe waits for a writer.
pub fn check_regular(path: &Path) -> Result<()> {
    if !fs::metadata(path).map_err(unreadable)?.is_file() {
        refuse!(Forbidden, "this is not a regular file");
    }
    Ok(())
}

/// What was read from a file.
pub struct Contents {
    pub bytes: Vec<u8>,
    /// The file's, from before the reading.
    pub stamp: Option<Key>,
}

/// Reads a file to its end, or to `max_bytes`. Too little memory is an error, not an abort.
pub fn read(path: &Path, max_bytes: u64) -> Result<Contents> {
    let read = || {
        let file = File::open(path)?;
        let (length, stamp) = (file.metadata()?.len().min(max_bytes), stamp::before_reading(&file));
        Ok(Contents { bytes: pages::read(&file, usize::try_from(length).unwrap_or(usize::MAX))?, stamp })
    };
    read().map_err(unreadable)
}

pub fn refuse_lfs_pointer(bytes: &[u8]) -> Result<()> {
    if bytes.starts_with(b"version https://git-lfs.") {
        refuse!(NotGltf, "this is a Git LFS pointer, not the file itself; run `git lfs pull`");
    }
    Ok(())
}

pub fn unreadable(error: io::Error) -> Fault {
    ErrorKind::Unreadable.because(format_args!("cannot be read: {error}"))
}
