//! A kind of query with its fields, as the loader's table describes them.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyString;
use raykiln_loader::{Field, Kind, Scalar, field_named};

use crate::error::from_loader;

/// The names of a hit's own fields.
#[pyfunction]
pub fn default_fields() -> Vec<&'static str> {
    Field::Hit.columns().iter().map(|&(name, _)| name).collect()
}

#[pyfunction]
pub fn is_field(name: &str, of_points: bool) -> bool {
    field_named(name, if of_points { Kind::Nearest } else { Kind::Closest }, false).is_ok()
}

/// One array of the answer.
pub struct Column {
    pub field: Field,
    pub name: Py<PyString>,
    /// numpy's.
    pub dtype: Py<PyAny>,
}

impl Column {
    fn new(py: Python, field: Field) -> PyResult<Column> {
        let dtype = dtype_of(py, field.columns()[0].1)?.unbind();
        Ok(Column { field, name: PyString::intern(py, field.name()).unbind(), dtype })
    }

    /// A vector has one more axis.
    pub fn shape(&self, leading: &[usize]) -> Vec<usize> {
        let lanes = self.field.columns().len();
        leading.iter().copied().chain((lanes > 1).then_some(lanes)).collect()
    }
}

/// Integers are signed, so that none reads as -1.
pub fn dtype_of(py: Python<'_>, scalar: Scalar) -> PyResult<Bound<'_, PyAny>> {
    let letter = match scalar {
        Scalar::Flag => 'b',
        Scalar::Float | Scalar::Double => 'f',
        _ => 'i',
    };
    py.import("numpy")?.call_method1("dtype", (format!("{letter}{}", scalar.bytes()),))
}

/// The package keeps these, so that no call looks up a name.
#[pyclass(frozen, module = "raykiln._native")]
pub struct Question {
    pub kind: Kind,
    /// For rays in `f32`, and in `f64`.
    columns: [Vec<Column>; 2],
}

#[pymethods]
impl Question {
    /// `count` is that of the first hits.
    #[new]
    #[pyo3(signature = (kind, names, count = 0))]
    fn new(py: Python, kind: &str, names: Vec<String>, count: u32) -> PyResult<Self> {
        let kind = match kind {
            "closest" => Kind::Closest,
            "any" => Kind::Any,
            "count" => Kind::Count,
            "transmittance" => Kind::Transmittance,
            "first" => Kind::First(count),
            "all" => Kind::All,
            "nearest" => Kind::Nearest,
            "winding" => Kind::Winding,
            _ => return Err(PyValueError::new_err(format!("{kind:?} is no kind of query"))),
        };
        let columns = |is_f64| -> PyResult<Vec<Column>> {
            let column = |name| Column::new(py, field_named(name, kind, is_f64).map_err(from_loader)?);
            names.iter().map(String::as_str).map(column).collect()
        };
        Ok(Question { kind, columns: [columns(false)?, columns(true)?] })
    }

    #[getter]
    fn is_of_points(&self) -> bool {
        self.kind.is_of_points()
    }
}

impl Question {
    pub fn columns(&self, is_f64: bool) -> &[Column] {
        &self.columns[usize::from(is_f64)]
    }

    pub fn has(&self, field: Field) -> bool {
        self.columns[0].iter().any(|column| column.field == field)
    }

    /// The leading shape of the answer to rays of this shape, unless it is all hits.
    pub fn shape(&self, rays: &[usize]) -> Vec<usize> {
        let places = matches!(self.kind, Kind::First(_)).then(|| self.kind.places());
        rays.iter().copied().chain(places).collect()
    }
}
