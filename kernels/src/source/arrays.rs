//! Rays whose origins and directions lie apart.

use super::poses::{PoseForm, Poses};
use super::series::Series;
use crate::{Grade, Ray, Ray64};

/// Rays that are read as they lie, from a [`Series`] of origins and one of directions. They are as wide as the origins.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct RayArrays<Memory> {
    pub(super) count: usize,
    /// In the order of [`NAMES`]. Any may be lacking.
    pub(super) series: [Option<Series<Memory>>; NAMES.len()],
    /// For rays that have none of their own.
    pub(super) range: [f32; 2],
    pub(super) grade: Grade,
    pub(super) pose_form: PoseForm,
    pub(super) row_length: u32,
}

pub(super) const NAMES: [&str; 7] =
    ["origins", "directions", "tmins", "tmaxs", "poses", "environments", "ignored bodies"];
pub(super) const POSES: usize = 4;
const ENVIRONMENTS: usize = 5;
const IGNORED_BODIES: usize = 6;

impl<Memory: Copy> RayArrays<Memory> {
    /// `count` rays from `t` = 0 to infinity.
    pub fn new(
        count: usize,
        origins: impl Into<Series<Memory>>,
        directions: impl Into<Series<Memory>>,
    ) -> Self {
        RayArrays::of(count, Some(origins.into()), Some(directions.into()), None)
    }

    /// The same for a scan: each ray is given in a sensor's own axes, and placed by its pose. With no `origins` it starts
    /// at the sensor. The rays are in `f64` where the poses or the origins are.
    pub fn posed(
        count: usize,
        poses: impl Into<Poses<Memory>>,
        origins: Option<Series<Memory>>,
        directions: impl Into<Series<Memory>>,
    ) -> Self {
        let Poses { series, form } = poses.into();
        RayArrays { pose_form: form, ..RayArrays::of(count, origins, Some(directions.into()), Some(series)) }
    }

    /// `count` points, for [a query of those](crate::Kind::is_of_points).
    pub fn points(count: usize, points: impl Into<Series<Memory>>) -> Self {
        RayArrays::of(count, Some(points.into()), None, None)
    }

    /// Whether they are rays, and not only points.
    pub fn has_directions(&self) -> bool {
        self.series[1].is_some()
    }

    fn of(
        count: usize,
        origins: Option<Series<Memory>>,
        directions: Option<Series<Memory>>,
        poses: Option<Series<Memory>>,
    ) -> Self {
        let is_f64 = origins.iter().chain(&poses).any(|series| series.is_wide);
        RayArrays {
            count,
            series: [origins, directions, None, None, poses, None, None],
            range: [0.0, f32::INFINITY],
            grade: if is_f64 { Grade::F64 } else { Grade::F32 },
            pose_form: PoseForm::Rows3x4,
            row_length: 0,
        }
    }

    /// Says that a scan's pattern has rows of this many rays. A GPU then traces it in tiles, which is faster, and changes
    /// no result.
    pub fn in_rows(self, row_length: u32) -> Self {
        RayArrays { row_length, ..self }
    }

    /// `count` lines of sight, each from a point to another, which do not meet a surface that either end lies on.
    /// They take no `tmin` or `tmax`.
    pub fn between(
        count: usize,
        points: impl Into<Series<Memory>>,
        others: impl Into<Series<Memory>>,
    ) -> Self {
        let (points, others) = (points.into(), others.into());
        let end = Grade::TO_SURFACE | Grade::F64;
        let end = if others.is_wide { end } else { end | Grade::ROUNDED_END };
        RayArrays::new(count, points, others).graded(Grade::of_observer(points.is_wide) | end)
    }

    /// Gives all rays this range, but where they have their own.
    pub fn within(self, tmin: f32, tmax: f32) -> Self {
        RayArrays { range: [tmin, tmax], ..self }
    }

    /// Gives rays their own `tmin`.
    pub fn tmin(mut self, numbers: impl Into<Series<Memory>>) -> Self {
        self.series[2] = Some(numbers.into());
        self
    }

    /// Gives rays their own `tmax`.
    pub fn tmax(mut self, numbers: impl Into<Series<Memory>>) -> Self {
        self.series[3] = Some(numbers.into());
        self
    }

    /// Says which of a world's environments each ray is in.
    pub fn environment(mut self, ids: impl Into<Series<Memory>>) -> Self {
        self.series[ENVIRONMENTS] = Some(ids.into());
        self
    }

    /// Gives each ray a body of the world to pass through, with its parts, or -1 for none.
    pub fn ignore_body(mut self, ids: impl Into<Series<Memory>>) -> Self {
        self.series[IGNORED_BODIES] = Some(ids.into());
        self
    }

    /// Whether they have environments, and whether bodies to ignore.
    pub fn has_ids(&self) -> [bool; 2] {
        [ENVIRONMENTS, IGNORED_BODIES].map(|which| self.series[which].is_some())
    }

    /// Each series, with the size of an element.
    pub(super) fn measured(&self) -> [Option<(Series<Memory>, usize)>; NAMES.len()] {
        let lanes = [3, 3, 1, 1, self.pose_form.numbers(), 1, 1];
        std::array::from_fn(|which| self.series[which].map(|it| (it, lanes[which] * it.number_bytes())))
    }

    /// Says how the rays were given, where their origins' width does not.
    pub fn graded(self, grade: Grade) -> Self {
        RayArrays { grade, ..self }
    }

    /// How many rays there are.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Fails where a series does not fit the rays, or there is a `fault` with its memory and the size of an element.
    pub(super) fn check_with(
        &self,
        fault: impl Fn(&Series<Memory>, usize) -> Option<&'static str>,
    ) -> Result<(), String> {
        let has_range = self.range != [0.0, f32::INFINITY] || self.series[2..4].iter().any(Option::is_some);
        if self.grade.has(Grade::TO_SURFACE) && has_range {
            return Err("a line of sight takes no tmin or tmax".into());
        }
        let mut names = NAMES;
        if self.grade.has(Grade::TO_SURFACE) || !self.has_directions() {
            (names[0], names[1]) = ("points", "other points");
        }
        for (measured, name) in self.measured().into_iter().zip(names) {
            let Some((series, bytes)) = measured.filter(|_| self.count > 0) else { continue };
            let fault = series.misfit(self.count).or_else(|| fault(&series, bytes).map(Into::into));
            fault.map_or(Ok(()), |fault| Err(format!("the {name} {fault}")))?;
        }
        Ok(())
    }
}

impl RayArrays<&[u8]> {
    /// Of a grade of `f32`.
    #[inline(always)]
    pub(super) fn f32_ray(&self, index: usize) -> Ray {
        let [Some(origins), Some(directions), _, _, None, ..] = &self.series else {
            return self.wide_ray(index).rounded();
        };
        let [tmin, tmax] = self.range_of(index);
        Ray { origin: origins.rounded(index), direction: directions.rounded(index), tmin, tmax }
    }

    #[inline(always)]
    pub(super) fn wide_ray(&self, index: usize) -> Ray64 {
        let vector = |which: usize| self.series[which].as_ref().map_or([0.0; 3], |it| it.of_ray(index));
        let (mut origin, mut direction, [tmin, tmax]) = (vector(0), vector(1), self.range_of(index));
        if let Some(series) = self.series[POSES] {
            let pose = Poses { series, form: self.pose_form }.at(index);
            (origin, direction) = (pose.point(origin.into()).into(), pose.vector(direction.into()).into());
        }
        match self.grade.has(Grade::TO_SURFACE) {
            true => segment(origin, direction),
            false => Ray64::new(origin, direction).within(tmin.into(), tmax.into()),
        }
    }

    #[inline(always)]
    fn range_of(&self, index: usize) -> [f32; 2] {
        [0, 1].map(|end| {
            self.series[2 + end].as_ref().map_or(self.range[end], |own| own.rounded::<1>(index)[0])
        })
    }

    /// A ray's environment, and the body that it ignores.
    #[inline]
    pub(super) fn ids(&self, index: usize) -> [i64; 2] {
        [(ENVIRONMENTS, 0), (IGNORED_BODIES, -1)]
            .map(|(which, otherwise)| self.series[which].as_ref().map_or(otherwise, |ids| ids.id(index)))
    }

    /// All the environments of rays that have been checked, and all the bodies that they ignore.
    pub fn every_id(&self) -> [impl Iterator<Item = i64>; 2] {
        [ENVIRONMENTS, IGNORED_BODIES].map(|which| {
            let given = self.series[which].filter(|_| self.count > 0).into_iter();
            given.flat_map(|ids| (0..ids.count).map(move |index| ids.repeat(1).id(index)))
        })
    }
}

/// A point sees itself, so a segment of no length is a valid ray too.
#[inline]
fn segment(from: [f64; 3], to: [f64; 3]) -> Ray64 {
    let way = [0, 1, 2].map(|axis| to[axis] - from[axis]);
    if way.map(|part| part as f32) == [0.0; 3] {
        return Ray64::new(from, [1.0, 0.0, 0.0]).within(0.0, 0.0);
    }
    Ray64::new(from, way).within(0.0, 1.0)
}
