//! From the ways to give rays to the loader's sources. An array is copied only where it is no series.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyInt};
use raykiln_loader::RayArrays;

use super::library::{Floats, Library};
use super::strides::{Batch, Operand, broadcast};

/// A GPU loads whole rays as vectors of this size.
const RAY_ALIGNMENT: u64 = 16;

/// Rays or origins; directions; `tmin`; `tmax`. Or points, and others.
pub type Given<'py> = (Bound<'py, PyAny>, Optional<'py>, Optional<'py>, Optional<'py>);
type Optional<'py> = Option<Bound<'py, PyAny>>;

/// An array that was given.
struct Argument<'py> {
    name: &'static str,
    floats: Floats<'py>,
    has_vectors: bool,
}

impl<'py> Argument<'py> {
    /// Checks the length of the last axis.
    fn of_vectors(name: &'static str, floats: Floats<'py>, widths: &[usize]) -> PyResult<Self> {
        if floats.layout.axes.last().is_some_and(|(width, _)| widths.contains(width)) {
            return Ok(Argument { name, floats, has_vectors: true });
        }
        let expected = Vec::from_iter(widths.iter().map(|width| format!("(..., {width})"))).join(" or ");
        let shape = as_tuple(&floats.layout.shape());
        Err(PyValueError::new_err(format!("{name} must have the shape {expected}, not {shape}")))
    }

    fn leading(&self) -> &[(usize, isize)] {
        let axes = &self.floats.layout.axes;
        &axes[..axes.len() - usize::from(self.has_vectors)]
    }

    fn operand(&mut self, library: &Library<'py>, shape: &[usize]) -> PyResult<Operand> {
        if let Some(operand) = Operand::new(&self.floats.layout, self.has_vectors, shape) {
            return Ok(operand);
        }
        let packed_shape = Operand::packed_shape(&self.floats.layout, self.has_vectors, shape);
        self.floats = library.packed(&self.floats, &packed_shape)?;
        Operand::new(&self.floats.layout, self.has_vectors, shape)
            .ok_or_else(|| PyValueError::new_err(format!("a copy of {} is not contiguous", self.name)))
    }
}

fn as_tuple(shape: &[usize]) -> String {
    let lengths = Vec::from_iter(shape.iter().map(usize::to_string)).join(", ");
    format!("({lengths}{})", if shape.len() == 1 { "," } else { "" })
}

fn common_shape(arguments: &[Option<Argument>]) -> PyResult<Vec<usize>> {
    let (mut shape, given) = (Vec::new(), || arguments.iter().flatten());
    let product = |count: isize, &length: &usize| count.checked_mul(length.max(1) as isize);
    let fault = if !given().all(|argument| broadcast(&mut shape, argument.leading())) {
        "do not broadcast together; to pair each with each, give one a new axis, as in [:, None]"
    } else if shape.iter().try_fold(1, product).is_none() {
        "broadcast to more than 2**63 rays"
    } else {
        return Ok(shape);
    };
    let describe = |it: &Argument| format!("{} {}", it.name, as_tuple(&it.floats.layout.shape()));
    Err(PyValueError::new_err(format!("{} {fault}", Vec::from_iter(given().map(describe)).join(" and "))))
}

/// A query's rays, where they lie.
pub struct Rays<'py> {
    pub shape: Vec<usize>,
    /// Whether the origins are.
    pub is_f64: bool,
    /// Rows of six or eight, or origins; then directions, `tmin` and `tmax`, where those are arrays of their own.
    operands: (Operand, [Option<Operand>; 3]),
    range: [f32; 2],
    are_lines_of_sight: bool,
    _held: [Option<Argument<'py>>; 4],
}

impl<'py> Rays<'py> {
    pub fn new(library: &Library<'py>, given: Given<'py>, are_lines_of_sight: bool) -> PyResult<Self> {
        let (first, second, tmin, tmax) = given;
        let (name, second_name, widths): (_, _, &[usize]) = match (&second, are_lines_of_sight) {
            (_, true) => ("points", "others", &[3]),
            (Some(_), _) => ("origins", "directions", &[3]),
            (None, _) => ("rays", "", &[6, 8]),
        };
        if are_lines_of_sight && second.is_none() {
            return Err(PyValueError::new_err("others must have the shape (..., 3), and is None"));
        }
        let first = Argument::of_vectors(name, library.floats(name, &first, None)?, widths)?;
        let layout = &first.floats.layout;
        if matches!(layout.axes[..], [.., (8, _)]) && (tmin.is_some() || tmax.is_some()) {
            return Err(PyValueError::new_err("rays of 8 columns have their own tmin and tmax"));
        }

        // A direction is rounded to its origin's width in any case, but another point keeps its own.
        let is_f64 = layout.is_f64;
        let vectors = |value| {
            let floats = library.floats(second_name, &value, (!are_lines_of_sight).then_some(is_f64))?;
            Argument::of_vectors(second_name, floats, &[3])
        };
        let mut arguments = [Some(first), second.map(vectors).transpose()?, None, None];
        let mut range = [0.0, f32::INFINITY];
        for (end, (name, value)) in [("tmin", tmin), ("tmax", tmax)].into_iter().enumerate() {
            let Some(value) = value else { continue };
            // A plain number stays one, since copying it to a GPU would wait for the stream.
            if value.is_instance_of::<PyFloat>() || value.is_instance_of::<PyInt>() {
                range[end] = value.extract()?;
            } else {
                let floats = library.floats(name, &value, Some(is_f64))?;
                arguments[2 + end] = Some(Argument { name, floats, has_vectors: false });
            }
        }

        let shape = common_shape(&arguments)?;
        let [first, second, tmin, tmax] =
            arguments.each_mut().map(|it| it.as_mut().map(|it| it.operand(library, &shape)).transpose());
        let operands = (first?.expect("the first is always given"), [second?, tmin?, tmax?]);
        Ok(Rays { shape, is_f64, operands, range, are_lines_of_sight, _held: arguments })
    }

    pub fn count(&self) -> usize {
        self.shape.iter().product()
    }

    /// The address of a batch, if it is an array of the loader's own rays.
    pub fn whole_rays(&self, batch: &Batch) -> Option<u64> {
        let rows = &self.operands.0;
        (rows.width == 8).then(|| rows.packed(batch))?.filter(|address| address.is_multiple_of(RAY_ALIGNMENT))
    }

    /// `memory` is as for [`Operand::series`].
    pub fn arrays<Memory: Copy>(
        &self,
        batch: &Batch,
        memory: impl Fn(u64, usize) -> Memory,
    ) -> RayArrays<Memory> {
        let (rows, others) = &self.operands;
        let series = |operand: &Operand| operand.series(batch, &memory);
        let own = |first, count| (first < rows.width).then(|| series(&rows.lanes(first, count)));
        let [second, tmin, tmax] = others.each_ref().map(|operand| operand.as_ref().map(series));
        let (first, second) =
            (series(&rows.lanes(0, 3)), second.unwrap_or_else(|| series(&rows.lanes(3, 3))));
        if self.are_lines_of_sight {
            return RayArrays::between(batch.count, first, second);
        }
        let arrays = RayArrays::new(batch.count, first, second).within(self.range[0], self.range[1]);
        let arrays = tmin.or_else(|| own(6, 1)).into_iter().fold(arrays, RayArrays::tmin);
        tmax.or_else(|| own(7, 1)).into_iter().fold(arrays, RayArrays::tmax)
    }
}
