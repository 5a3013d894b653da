//! Rays in host memory.

use raykiln_cache_format::parts::tree::Node;

use super::approach::Ball;
use super::arrays::RayArrays;
use super::series::Series;
use crate::lens::{Lens, SeenSurface};
use crate::{Detail, Grade, Ray, Ray64};

/// The rays of a query. A reference to rays or to [`RayArrays`] turns into one.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum RaySource<'a> {
    /// An array.
    Rays(&'a [Ray]),
    /// An array in `f64`.
    Rays64(&'a [Ray64]),
    /// Origins and directions apart.
    Arrays(&'a RayArrays<&'a [u8]>),
    /// Through each of some pixels.
    Camera(Pixels<'a>),
    /// From what each of some pixels sees.
    Ambient(Pixels<'a>, &'a Ambience<'a>),
}

/// A run of a picture's pixels.
#[derive(Clone, Copy)]
pub struct Pixels<'a> {
    /// The whole picture's.
    pub lens: &'a Lens,
    /// Where the run begins, row by row.
    pub first: u32,
    /// Its length.
    pub count: u32,
}

/// The [ambient rays](SeenSurface::ambient_ray) of a run of pixels.
pub struct Ambience<'a> {
    /// One for each pixel.
    pub seen: &'a [SeenSurface],
    /// How many rays each gets. Fewer than 2^31.
    pub samples: u32,
    /// Their length.
    pub range: f32,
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
            RaySource::Camera(pixels) => pixels.count as usize,
            RaySource::Ambient(_, ambience) => ambience.seen.len() * ambience.samples as usize,
        }
    }

    /// Fails where its arrays do not fit each other. Its rays must not be read then.
    pub fn check(&self) -> Result<(), String> {
        let RaySource::Arrays(arrays) = self else { return Ok(()) };
        arrays.check_with(|&Series { memory, count, stride, .. }, bytes| {
            let last = (count - 1).checked_mul(stride).and_then(|last| memory.get(last..)?.get(..bytes));
            last.is_none().then_some("reach past the end of their memory")
        })
    }

    pub(super) fn grade(&self) -> Grade {
        match *self {
            RaySource::Arrays(arrays) => arrays.grade,
            RaySource::Rays64(_) => Grade::F64,
            RaySource::Camera(pixels) | RaySource::Ambient(pixels, _) if pixels.lens.anchor != [0.0; 3] => {
                Grade::F64
            }
            _ => Grade::F32,
        }
    }

    /// One of its rays, for the scene with this IAS.
    #[inline]
    pub(crate) fn ray(&self, index: usize, ias: &[Node]) -> (Ray, Detail) {
        let (grade, ray) = match (self.grade(), self) {
            (_, RaySource::Rays(rays)) => return (rays[index], Detail::NONE),
            (Grade::F32, RaySource::Arrays(arrays)) => return (arrays.f32_ray(index), Detail::NONE),
            (Grade::F32, _) => return (self.wide_ray(index).rounded(), Detail::NONE),
            (grade, _) => (grade, self.wide_ray(index)),
        };
        let (near, skipped) = Ball::around(ias).approach(ray, grade);
        near.split(grade, skipped)
    }

    #[inline]
    fn wide_ray(&self, index: usize) -> Ray64 {
        match *self {
            RaySource::Rays(rays) => rays[index].into(),
            RaySource::Rays64(rays) => rays[index],
            RaySource::Arrays(arrays) => arrays.wide_ray(index),
            RaySource::Camera(Pixels { lens, first, .. }) => {
                let ray = lens.camera_ray(first + index as u32);
                Ray64 {
                    origin: [0, 1, 2].map(|axis| lens.anchor[axis] + f64::from(ray.origin[axis])),
                    ..ray.into()
                }
            }
            RaySource::Ambient(Pixels { first, .. }, &Ambience { seen, samples, range }) => {
                let (pixel, sample) = (index / samples as usize, index % samples as usize);
                seen[pixel].ambient_ray(first + pixel as u32, sample as u32, range)
            }
        }
    }
}
