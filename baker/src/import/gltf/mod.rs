//! glTF, from its bytes to a plain scene.
//!
//! 1. [`file`] reads the [`container`], parses its [`document`], finds its [`looks`] and reads the [`buffers`], which gives the key;
//! 2. [`assemble`] walks the [`hierarchy`], and has each new [`mesh`] decoded by the [`reader`] and put in its [`pose`].

mod accessor;
mod assemble;
mod attributes;
mod blob;
mod buffers;
mod camera;
mod container;
mod density;
mod document;
mod draco;
mod extensions;
mod file;
mod header;
mod hierarchy;
mod json;
mod looks;
mod material;
mod mesh;
mod meshopt;
mod needs;
mod objects;
mod pose;
mod primitive;
mod reader;
mod shading;
mod topology;
mod transform;
mod vertices;
mod wanted;

pub use self::assemble::{decoded, outlined};
pub use self::file::{File, Parsed};
