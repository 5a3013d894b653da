//! Rays in and hits out, as numpy `.npy`, CSV or PLY files. Both directions stream.
//!
//! `docs/ray-files.md` describes the files.

pub mod array;
mod error;
mod format;
mod observers;
mod poses;
mod rays;
mod read;
mod schema;
#[cfg(test)]
mod tests;
mod write;

pub use error::TableError;
pub use format::Format;
pub use observers::{Observers, read_observers};
pub use poses::PoseReader;
pub use rays::RayReader;
pub use write::{CloudWriter, CsvWriter, HitFile, HitWriter, is_far, write_array_header};
