//! Tells the formats apart by their content.

use std::borrow::Cow;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use super::text::{Words, lines, unmarked};
use super::{obj, ply, stl};
use crate::extension::has_extension;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Obj,
    Ply,
    BinaryStl,
    TextStl,
}

impl Format {
    /// `None` for glTF, or for what its reader will call by its name. Text loses its byte-order mark, and UTF-16 becomes UTF-8.
    pub fn of(bytes: &mut Vec<u8>, path: &Path) -> Option<Format> {
        // A binary STL may begin with anything.
        if stl::binary::fits(bytes) && !bytes.starts_with(b"glTF\x02") {
            return Some(Format::BinaryStl);
        }
        if bytes.starts_with(b"glTF") {
            return None;
        }
        let text = unmarked(bytes);
        let start = &text[..text.len().min(stl::binary::HEADER_BYTES)];
        let (mut room, is_binary) = ([0; 16], start.contains(&0));
        let format = match Words(start).keyword(&mut room) {
            b"ply" => Format::Ply,
            word if is_binary && (word.starts_with(b"solid") || has_extension(path, &["stl"])) => {
                Format::BinaryStl
            }
            word if word.starts_with(b"solid") => Format::TextStl,
            _ => begins_as_obj(&text, path).then_some(Format::Obj)?,
        };
        if let Cow::Owned(text) = text {
            *bytes = text;
        }
        Some(format)
    }
}

fn begins_as_obj(text: &[u8], path: &Path) -> bool {
    let mut first_words = lines(text).filter_map(|line| Words(line).next());
    match first_words.find(|word| !word.starts_with(b"#")) {
        Some(word) => obj::is_keyword(word),
        None => has_extension(path, &["obj"]) && text.contains(&b'#'),
    }
}

/// Whether a file is plainly no scene, though it is named as one: a point cloud, or what a compiler calls `.obj`.
pub fn is_no_scene(path: &Path) -> bool {
    let Some(file) = path.is_file().then(|| File::open(path).ok()).flatten() else { return false };
    if has_extension(path, &["ply"]) {
        return ply::is_point_cloud(BufReader::new(file));
    }
    let mut start = Vec::new();
    has_extension(path, &["obj"])
        && file.take(8).read_to_end(&mut start).is_ok()
        && unmarked(&start).contains(&0)
}
