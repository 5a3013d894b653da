//! `raykiln._native`: the loader and the baker, over arrays. The package beside it is what users call, and
//! `raykiln/_native.pyi` gives the types.

mod bake;
mod bake_options;
mod buffer;
mod bundle;
mod cache;
mod catalog;
mod command;
mod dlpack;
mod error;
mod filter;
mod forks;
mod pattern;
mod query;
mod selectors;
mod threads;
mod tracer;
mod world;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        bake::{bake, is_baked},
        bundle::Bundle,
        cache::{default_cache, evict, find, list_cache, pin, unpin},
        catalog::{materials, meshes, nodes, placements, sample_surface},
        command::run_command,
        error::Error,
        filter::Filter,
        pattern::{height_grid, lidar, pinhole},
        query::{Question, default_fields, is_field},
        tracer::Tracer,
        world::World,
    };
}
