//! Dependency files, as Ninja and Make read them.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use crate::Error;

/// Syntax or wildcards to Make, or separators to Ninja, for which the two share no escape.
const UNSAFE: &[u8] = b";|=*?[<>^`\\";
/// Make takes `a(b)` for a member of an archive and `a&:` for a group. The others get lost in what follows them.
const UNSAFE_LAST: &[u8] = b")&: ";

/// The rule that `target` depends on `files`. It fails for a path that either tool would misread.
pub fn rule(target: &Path, files: &[PathBuf]) -> Result<Vec<u8>, Error> {
    let mut text = escaped(target)?;
    if text.contains(&b'%') {
        return Err(refusal(target, "holds", b'%'));
    }
    let files = files.iter().map(|file| escaped(&unmistakable(file))).collect::<Result<Vec<_>, _>>()?;
    text.push(b':');
    for file in &files {
        text.extend([b" \\\n  ", &file[..]].concat());
    }
    text.push(b'\n');
    // With these empty rules, Make bakes again when a buffer has gone, where it would otherwise give up. A `%` would
    // make one a pattern.
    for file in files.iter().skip(1).filter(|file| !file.contains(&b'%')) {
        text.extend([&file[..], b":\n"].concat());
    }
    Ok(text)
}

/// Make takes `~name` for a home folder and `.NAME` for a setting, even after `./`.
fn unmistakable(file: &Path) -> PathBuf {
    let name = file.strip_prefix(".").unwrap_or(file).to_string_lossy();
    let is_special = name.starts_with('~') || name.starts_with('.') && !name.contains(MAIN_SEPARATOR);
    std::path::absolute(file).ok().filter(|_| is_special).unwrap_or_else(|| file.to_owned())
}

fn escaped(path: &Path) -> Result<Vec<u8>, Error> {
    let bytes = path.as_os_str().as_encoded_bytes();
    let mut text = Vec::new();
    for &byte in bytes {
        match byte {
            _ if char::from(byte) == MAIN_SEPARATOR => text.push(b'/'),
            _ if byte.is_ascii_control() || UNSAFE.contains(&byte) => {
                return Err(refusal(path, "holds", byte));
            }
            b' ' | b'#' | b':' => text.extend([b'\\', byte]),
            b'$' => text.extend(b"$$"),
            _ => text.push(byte),
        }
    }
    match bytes.last() {
        Some(&last) if UNSAFE_LAST.contains(&last) => Err(refusal(path, "ends in", last)),
        _ => Ok(text),
    }
}

fn refusal(path: &Path, has: &str, byte: u8) -> Error {
    Error::BadOption(format!(
        "a depfile cannot name {path:?}: Make or Ninja would misread a path that {has} {:?}; rename it",
        char::from(byte)
    ))
}
