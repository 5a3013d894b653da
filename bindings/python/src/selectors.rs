//! Nodes or materials, by index or by pattern.

use pyo3::prelude::*;
use raykiln_loader::Selector;

#[derive(FromPyObject)]
pub enum IndexOrPattern {
    Index(u32),
    Pattern(String),
}

pub fn selectors(given: Vec<IndexOrPattern>) -> Vec<Selector> {
    let selector = |one| match one {
        IndexOrPattern::Index(index) => Selector::Index(index),
        IndexOrPattern::Pattern(pattern) => Selector::Pattern(pattern),
    };
    given.into_iter().map(selector).collect()
}
