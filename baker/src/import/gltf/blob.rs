//! The buffers and images that a file may name.

use super::document::Document;
use super::material;
use crate::import::fault::quoted;

/// Bytes that a URI may lead to, by their index in the file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Blob {
    Buffer(usize),
    Image(usize),
}

#[derive(Clone, Copy)]
pub enum Purpose {
    Geometry,
    /// `--opaque` does without it.
    Surfaces,
}

impl Blob {
    pub fn uri(self, document: &Document) -> Option<&str> {
        match self {
            Blob::Buffer(index) => document.buffers[index].uri.as_deref(),
            Blob::Image(index) => document.images.0[index].uri.as_deref(),
        }
    }

    /// How much of a file it takes.
    pub fn length(self, document: &Document) -> usize {
        match self {
            Blob::Buffer(index) => document.buffers[index].byte_length.0,
            Blob::Image(_) => usize::MAX,
        }
    }
}

/// For an image that has been checked.
pub fn image_place(document: &Document, index: usize) -> String {
    let material::Image { name, uri, .. } = &document.images.0[index];
    match uri.as_deref().filter(|uri| !uri.is_empty() && !uri.starts_with("data:")).or(name.0.as_deref()) {
        Some(name) => format!("images[{index}] ({})", quoted(name)),
        None => format!("images[{index}]"),
    }
}
