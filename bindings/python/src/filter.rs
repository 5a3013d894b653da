//! What rays pass through.

use pyo3::prelude::*;

/// The parts of one bundle that rays pass through, from `Tracer.filter`. It serves every tracer of that bundle.
/// One from `World.filter` serves every world.
#[pyclass(frozen, from_py_object, module = "raykiln")]
#[derive(Clone)]
pub struct Filter(pub raykiln_loader::Filter);
