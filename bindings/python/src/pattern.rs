//! The ready patterns, as the bytes of their directions and origins.

use bytemuck::cast_slice;
use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use raykiln_loader::{Error, Pattern};

use crate::error::from_loader;

type Arrays<'py> = PyResult<(Bound<'py, PyByteArray>, Option<Bound<'py, PyByteArray>>)>;

fn arrays(py: Python<'_>, make: impl FnOnce() -> Result<Pattern, Error> + Send) -> Arrays<'_> {
    let Pattern { directions, origins, .. } = py.detach(make).map_err(from_loader)?;
    let bytes = |vectors: Vec<[f32; 3]>| PyByteArray::new(py, cast_slice(&vectors));
    Ok((bytes(directions), origins.map(bytes)))
}

#[pyfunction]
pub fn lidar(py: Python<'_>, rings: Vec<f64>, columns: u32, up: [f64; 3]) -> Arrays<'_> {
    arrays(py, || Pattern::lidar(&rings, columns, up))
}

#[pyfunction]
pub fn pinhole(py: Python<'_>, width: u32, height: u32, fov: f64, up: [f64; 3]) -> Arrays<'_> {
    arrays(py, || Pattern::pinhole(width, height, fov, up))
}

#[pyfunction]
pub fn height_grid(py: Python<'_>, columns: u32, rows: u32, spacing: f64, up: [f64; 3]) -> Arrays<'_> {
    arrays(py, || Pattern::height_grid(columns, rows, spacing, up))
}
