//! The importers, on files that the tests generate.

mod buffers;
mod compression;
mod containers;
mod geometry;
mod hierarchy;
mod keys;
mod limits;
mod mtl;
mod mutation;
mod obj;
mod origin;
mod ply;
mod polygons;
mod poses;
mod stl;
mod streams;
mod support;
mod surfaces;
mod unplaced;
