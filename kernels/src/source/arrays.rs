//! Rays whose origins and directions lie apart.

use super::series::Series;
use crate::{Grade, Ray, Ray64};

/// Rays that are read as they lie, from a [`Series`] of origins and one of directions. They are as wide as the origins.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct RayArrays<Memory> {
    pub(super) count: usize,
    /// Origins, directions, and where there are any, each ray's `tmin` and `tmax`.
    pub(super) series: [Option<Series<Memory>>; 4],
    /// For rays that have none of their own.
    pub(super) range: [f32; 2],
    pub(super) grade: Grade,
}

/// How many numbers an element of each series has.
pub(super) const LANES: [usize; 4] = [3, 3, 1, 1];

impl<Memory: Copy> RayArrays<Memory> {
    /// `count` rays from `t` = 0 to infinity.
    pub fn new(
        count: usize,
        origins: impl Into<Series<Memory>>,
        directions: impl Into<Series<Memory>>,
    ) -> Self {
        let origins = origins.into();
        let grade = if origins.is_f64 { Grade::F64 } else { Grade::F32 };
        let series = [Some(origins), Some(directions.into()), None, None];
        RayArrays { count, series, range: [0.0, f32::INFINITY], grade }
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
        let end = if others.is_f64 { end } else { end | Grade::ROUNDED_END };
        RayArrays::new(count, points, others).graded(Grade::of_observer(points.is_f64) | end)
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
        let [first, second] = if self.grade.has(Grade::TO_SURFACE) {
            ["points", "other points"]
        } else {
            ["origins", "directions"]
        };
        for ((series, lanes), name) in self.series.iter().zip(LANES).zip([first, second, "tmins", "tmaxs"]) {
            let Some(series) = series.filter(|_| self.count > 0) else { continue };
            let fault = series
                .misfit(self.count)
                .or_else(|| fault(&series, lanes * series.number_bytes()).map(Into::into));
            fault.map_or(Ok(()), |fault| Err(format!("the {name} {fault}")))?;
        }
        Ok(())
    }
}

impl RayArrays<&[u8]> {
    /// Of a grade of `f32`.
    #[inline(always)]
    pub(super) fn f32_ray(&self, index: usize) -> Ray {
        let ([origins, directions], [tmin, tmax]) = self.of_ray(index);
        Ray { origin: origins.rounded(index), direction: directions.rounded(index), tmin, tmax }
    }

    #[inline]
    pub(super) fn wide_ray(&self, index: usize) -> Ray64 {
        let (vectors, [tmin, tmax]) = self.of_ray(index);
        let [origin, direction] = vectors.map(|series| series.of_ray(index));
        match self.grade.has(Grade::TO_SURFACE) {
            true => segment(origin, direction),
            false => Ray64::new(origin, direction).within(tmin.into(), tmax.into()),
        }
    }

    /// The origins and directions, and one ray's limits.
    #[inline(always)]
    fn of_ray(&self, index: usize) -> ([&Series<&[u8]>; 2], [f32; 2]) {
        let [Some(origins), Some(directions), tmins, tmaxs] = &self.series else {
            unreachable!("both are given")
        };
        let limit = |own: &Option<Series<&[u8]>>, end: usize| {
            own.as_ref().map_or(self.range[end], |own| own.rounded::<1>(index)[0])
        };
        ([origins, directions], [limit(tmins, 0), limit(tmaxs, 1)])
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
