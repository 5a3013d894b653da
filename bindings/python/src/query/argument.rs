//! The arrays that a call is given, and the shape that they broadcast to.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use raykiln_loader::PoseForm;

use super::library::{Library, Numbers};
use super::strides::{Operand, broadcast};

/// The package has checked how many numbers a pose has.
pub fn pose_form(numbers: usize, is_scalar_first: bool) -> PoseForm {
    match numbers {
        12 => PoseForm::Rows3x4,
        16 => PoseForm::Rows4x4,
        _ if is_scalar_first => PoseForm::ScalarFirst,
        _ => PoseForm::ScalarLast,
    }
}

/// An array that was given.
pub struct Argument<'py> {
    name: &'static str,
    pub numbers: Numbers<'py>,
    has_vectors: bool,
}

impl<'py> Argument<'py> {
    /// Checks the length of the last axis.
    pub fn of_vectors(name: &'static str, numbers: Numbers<'py>, widths: &[usize]) -> PyResult<Self> {
        if numbers.layout.axes.last().is_some_and(|(width, _)| widths.contains(width)) {
            return Ok(Argument { name, numbers, has_vectors: true });
        }
        let expected = Vec::from_iter(widths.iter().map(|width| format!("(..., {width})"))).join(" or ");
        let shape = as_tuple(&numbers.layout.shape());
        Err(PyValueError::new_err(format!("{name} must have the shape {expected}, not {shape}")))
    }

    pub fn of_scalars(name: &'static str, numbers: Numbers<'py>) -> Self {
        Argument { name, numbers, has_vectors: false }
    }

    pub fn of_ids(library: &Library<'py>, name: &'static str, value: &Bound<'py, PyAny>) -> PyResult<Self> {
        Ok(Argument::of_scalars(name, library.integers(name, value)?))
    }

    /// A matrix's rows have been joined.
    pub fn of_poses(library: &Library<'py>, value: &Bound<'py, PyAny>) -> PyResult<Self> {
        Argument::of_vectors("poses", library.floats("poses", value, None)?, &[7, 12, 16])
    }

    fn leading(&self) -> &[(usize, isize)] {
        let axes = &self.numbers.layout.axes;
        &axes[..axes.len() - usize::from(self.has_vectors)]
    }

    pub fn operand(&mut self, library: &Library<'py>, shape: &[usize]) -> PyResult<Operand> {
        if let Some(operand) = Operand::new(&self.numbers.layout, self.has_vectors, shape) {
            return Ok(operand);
        }
        let packed_shape = Operand::packed_shape(&self.numbers.layout, self.has_vectors, shape);
        self.numbers = library.packed(&self.numbers, &packed_shape)?;
        Operand::new(&self.numbers.layout, self.has_vectors, shape)
            .ok_or_else(|| PyValueError::new_err(format!("a copy of {} is not contiguous", self.name)))
    }
}

fn as_tuple(shape: &[usize]) -> String {
    let lengths = Vec::from_iter(shape.iter().map(usize::to_string)).join(", ");
    format!("({lengths}{})", if shape.len() == 1 { "," } else { "" })
}

pub fn common_shape(arguments: &[Option<Argument>]) -> PyResult<Vec<usize>> {
    let (mut shape, given) = (Vec::new(), || arguments.iter().flatten());
    let product = |count: isize, &length: &usize| count.checked_mul(length.max(1) as isize);
    let fault = if !given().all(|argument| broadcast(&mut shape, argument.leading())) {
        "do not broadcast together; to pair each with each, give one a new axis, as in [:, None]"
    } else if shape.iter().try_fold(1, product).is_none() {
        "broadcast to more than 2**63 rays"
    } else {
        return Ok(shape);
    };
    let describe = |it: &Argument| format!("{} {}", it.name, as_tuple(&it.numbers.layout.shape()));
    Err(PyValueError::new_err(format!("{} {fault}", Vec::from_iter(given().map(describe)).join(" and "))))
}
