//! Rays in host memory.

use glam::DVec3;

use super::ambient::Ambience;
use super::approach::Ball;
use super::arrays::RayArrays;
use crate::{Detail, Grade, Ray, Ray64};

/// The rays of a query. A reference to rays or to [`RayArrays`] turns into one.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum RaySource<'a> {
    /// An array.
    Rays(&'a [Ray]),
    /// An array in `f64`.
    Rays64(&'a [Ray64]),
    /// Origins and directions apart, or a scan.
    Arrays(&'a RayArrays<&'a [u8]>),
    /// From what each of some pixels sees.
    Ambient(&'a Ambience<'a>),
}

macro_rules! from_rays {
    ($($variant:ident: $ray:ty),*) => {$(
        impl<'a> From<&'a [$ray]> for RaySource<'a> {
            fn from(rays: &'a [$ray]) -> Self {
                RaySource::$variant(rays)
            }
        }

        impl<'a> From<&'a Vec<$ray>> for RaySource<'a> {
            fn from(rays: &'a Vec<$ray>) -> Self {
                RaySource::$variant(rays)
            }
        }

        impl<'a, const N: usize> From<&'a [$ray; N]> for RaySource<'a> {
            fn from(rays: &'a [$ray; N]) -> Self {
                RaySource::$variant(rays)
            }
        }
    )*};
}

from_rays!(Rays: Ray, Rays64: Ray64);

impl<'a> From<&'a RayArrays<&'a [u8]>> for RaySource<'a> {
    fn from(arrays: &'a RayArrays<&'a [u8]>) -> Self {
        RaySource::Arrays(arrays)
    }
}

impl RaySource<'_> {
    /// How many rays it has.
    pub fn count(&self) -> usize {
        match *self {
            RaySource::Rays(rays) => rays.len(),
            RaySource::Rays64(rays) => rays.len(),
            RaySource::Arrays(arrays) => arrays.count,
            RaySource::Ambient(ambience) => ambience.seen.len() * ambience.samples as usize,
        }
    }

    /// Fails where its arrays do not fit each other. Its rays must not be read then.
    pub fn check(&self) -> Result<(), String> {
        let RaySource::Arrays(arrays) = self else { return Ok(()) };
        arrays.check_with(|series, bytes| series.fault(bytes))
    }

    /// How finely its rays are traced.
    pub(crate) fn grade(&self) -> Grade {
        match *self {
            RaySource::Arrays(arrays) => arrays.grade,
            RaySource::Rays64(_) | RaySource::Ambient(Ambience { is_f64: true, .. }) => Grade::F64,
            _ => Grade::F32,
        }
    }

    /// One of its rays, for the scene in this ball.
    #[inline(always)]
    pub(crate) fn ray(&self, index: usize, scene: &Ball) -> (Ray, Detail) {
        match (self.grade(), self) {
            (_, RaySource::Rays(rays)) => (rays[index], Detail::NONE),
            (Grade::F32, RaySource::Arrays(arrays)) => (arrays.f32_ray(index), Detail::NONE),
            (grade, _) => scene.admit(self.wide_ray(index), grade),
        }
    }

    /// One of its rays, before it is rounded to its grade.
    #[inline(always)]
    pub(crate) fn wide_ray(&self, index: usize) -> Ray64 {
        match *self {
            RaySource::Rays(rays) => rays[index].into(),
            RaySource::Rays64(rays) => rays[index],
            RaySource::Arrays(arrays) => arrays.wide_ray(index),
            RaySource::Ambient(&Ambience { seen, first_pixel, samples, range, .. }) => {
                let (pixel, sample) = (index / samples as usize, index % samples as usize);
                seen[pixel].ambient_ray(first_pixel + pixel as u32, sample as u32, range)
            }
        }
    }

    /// One of its points with its greatest distance, unless that is not valid.
    #[inline]
    pub(crate) fn point(&self, index: usize) -> Option<(DVec3, f32)> {
        let Ray64 { origin, direction, tmax, .. } = self.wide_ray(index);
        let point = DVec3::from(origin) + DVec3::from(direction);
        (point.as_vec3().is_finite() && tmax >= 0.0).then_some((point, tmax as f32))
    }

    /// Whether its rays have environments, and whether bodies to ignore.
    pub fn has_ids(&self) -> [bool; 2] {
        if let RaySource::Arrays(arrays) = self { arrays.has_ids() } else { [false; 2] }
    }

    /// A ray's environment, and the body that it ignores.
    #[inline]
    pub(crate) fn ids(&self, index: usize) -> [i64; 2] {
        if let RaySource::Arrays(arrays) = self { arrays.ids(index) } else { [0, -1] }
    }
}

/// How finely a source's rays are traced. It is no method, as applications see those.
pub fn grade_of(source: &RaySource) -> Grade {
    source.grade()
}
