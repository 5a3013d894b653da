//! From the ways to give rays to the loader's sources. An array is copied only where it is no series.

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyInt};
use raykiln_loader::{Field, PoseForm, Poses, RayArrays};

use super::argument::{Argument, common_shape, pose_form};
use super::library::Library;
use super::question::Question;
use super::strides::{Batch, Operand};

/// A GPU loads whole rays as vectors of this size.
const RAY_ALIGNMENT: u64 = 16;

type Optional<'py> = Option<Bound<'py, PyAny>>;

/// Rays or origins, which only a scan may lack; directions; `tmin`; `tmax`; `environment`; `ignore_body`; and a scan's
/// poses, with whether the scalar is first. Or points and others, in place of the first two; or points and what is added to them.
pub type Given<'py> = (
    Optional<'py>,
    Optional<'py>,
    Optional<'py>,
    Optional<'py>,
    Optional<'py>,
    Optional<'py>,
    Option<(Bound<'py, PyAny>, bool)>,
);

/// A query's rays, where they lie.
pub struct Rays<'py> {
    pub shape: Vec<usize>,
    /// Whether the origins or the poses are.
    pub is_f64: bool,
    /// As they are [`Given`], where they are arrays of their own. The first may have rows of six or eight.
    operands: [Option<Operand>; 7],
    range: [f32; 2],
    pose_form: PoseForm,
    are_lines_of_sight: bool,
    _held: [Option<Argument<'py>>; 7],
}

impl<'py> Rays<'py> {
    pub fn new(library: &Library<'py>, given: Given<'py>, question: &Question) -> PyResult<Self> {
        let (are_lines_of_sight, are_points) = (question.has(Field::Visible), question.kind.is_of_points());
        let (first, second, tmin, tmax, environment, ignore_body, poses) = given;
        let (name, second_name, widths): (_, _, &[usize]) = match (&second, are_lines_of_sight) {
            _ if are_points => ("points", "steps", &[3]),
            (_, true) => ("points", "others", &[3]),
            (Some(_), _) => ("origins", "directions", &[3]),
            (None, _) => ("rays", "", &[6, 8]),
        };
        if first.is_none() && poses.is_none() {
            return Err(PyTypeError::new_err(format!("{name} must be real numbers, not None")));
        }
        if are_lines_of_sight && second.is_none() {
            return Err(PyValueError::new_err("others must have the shape (..., 3), and is None"));
        }
        let first = first
            .map(|it| Argument::of_vectors(name, library.floats(name, &it, None)?, widths))
            .transpose()?;
        let is_whole = first.as_ref().is_some_and(|it| matches!(it.numbers.layout.axes[..], [.., (8, _)]));
        if is_whole && (tmin.is_some() || tmax.is_some()) {
            return Err(PyValueError::new_err("rays of 8 columns have their own tmin and tmax"));
        }
        let is_scalar_first = poses.as_ref().is_some_and(|&(_, is_first)| is_first);
        let poses = poses.map(|(poses, _)| Argument::of_poses(library, &poses)).transpose()?;

        // A direction is rounded to its origin's width in any case, but another point keeps its own.
        let is_f64 = first.iter().chain(&poses).any(|it| it.numbers.layout.is_wide);
        let vectors = |value| {
            let floats = library.floats(second_name, &value, (!are_lines_of_sight).then_some(is_f64))?;
            Argument::of_vectors(second_name, floats, &[3])
        };
        let ids =
            |name, value: Optional<'py>| value.map(|it| Argument::of_ids(library, name, &it)).transpose();
        let (environment, ignore_body) = (ids("environment", environment)?, ids("ignore_body", ignore_body)?);
        let mut arguments =
            [first, second.map(vectors).transpose()?, None, None, environment, ignore_body, poses];
        let mut range = [0.0, f32::INFINITY];
        let ends = [("tmin", tmin), (if are_points { "max_distance" } else { "tmax" }, tmax)];
        for (end, (name, value)) in ends.into_iter().enumerate() {
            let Some(value) = value else { continue };
            // A plain number stays one, since copying it to a GPU would wait for the stream.
            if value.is_instance_of::<PyFloat>() || value.is_instance_of::<PyInt>() {
                range[end] = value.extract()?;
            } else {
                arguments[2 + end] =
                    Some(Argument::of_scalars(name, library.floats(name, &value, Some(is_f64))?));
            }
        }

        let (shape, mut operands): (_, [Option<Operand>; 7]) =
            (common_shape(&arguments)?, Default::default());
        for (operand, argument) in operands.iter_mut().zip(&mut arguments) {
            *operand = argument.as_mut().map(|it| it.operand(library, &shape)).transpose()?;
        }
        let pose_form = pose_form(operands[6].as_ref().map_or(0, |poses| poses.width), is_scalar_first);
        Ok(Rays { shape, is_f64, operands, range, pose_form, are_lines_of_sight, _held: arguments })
    }

    pub fn count(&self) -> usize {
        self.shape.iter().product()
    }

    /// The address of a batch, if it is an array of the loader's own rays.
    pub fn whole_rays(&self, batch: &Batch) -> Option<u64> {
        let [Some(rows), .., None, None, None] = &self.operands else { return None };
        (rows.width == 8).then(|| rows.packed(batch))?.filter(|address| address.is_multiple_of(RAY_ALIGNMENT))
    }

    /// `memory` is as for [`Operand::series`].
    pub fn arrays<Memory: Copy>(
        &self,
        batch: &Batch,
        memory: impl Fn(u64, usize) -> Memory,
    ) -> RayArrays<Memory> {
        let [rows, others @ ..] = &self.operands;
        let series = |operand: &Operand| operand.series(batch, &memory);
        let own = |first, count| {
            rows.as_ref().filter(|rows| first < rows.width).map(|rows| series(&rows.lanes(first, count)))
        };
        let [second, tmin, tmax, environment, ignore_body, poses] =
            others.each_ref().map(|it| it.as_ref().map(series));
        let arrays = match (poses, own(0, 3), second.or_else(|| own(3, 3))) {
            (Some(series), origins, Some(directions)) => {
                RayArrays::posed(batch.count, Poses { series, form: self.pose_form }, origins, directions)
                    .in_rows(self.shape.last().map_or(0, |&length| length.try_into().unwrap_or(0)))
            }
            (_, Some(points), Some(others)) if self.are_lines_of_sight => {
                RayArrays::between(batch.count, points, others)
            }
            (_, Some(origins), Some(directions)) => RayArrays::new(batch.count, origins, directions),
            (None, Some(points), None) => RayArrays::points(batch.count, points),
            _ => unreachable!("the package gives a scan its directions, and the rest have been checked"),
        };
        let arrays = arrays.within(self.range[0], self.range[1]);
        let arrays = tmin.or_else(|| own(6, 1)).into_iter().fold(arrays, RayArrays::tmin);
        let arrays = tmax.or_else(|| own(7, 1)).into_iter().fold(arrays, RayArrays::tmax);
        let arrays = environment.into_iter().fold(arrays, RayArrays::environment);
        ignore_body.into_iter().fold(arrays, RayArrays::ignore_body)
    }
}
