//! The glTF importer, on files that the tests generate.

mod buffers;
mod compression;
mod containers;
mod geometry;
mod hierarchy;
mod keys;
mod limits;
mod mutation;
mod origin;
mod poses;
mod streams;
mod support;
mod surfaces;
mod unplaced;
