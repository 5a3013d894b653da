//! Where a query's rays come from. The twin of `cuda/source.cuh`.
//!
//! A source is a list of items, each of which gives the same number of rays. Rays are made where they are traced.

use std::ops::Range;

use bytemuck::{Pod, Zeroable, cast_slice};

use crate::lens::{Lens, SeenSurface};
use crate::{Detail, Grade, Ray, Ray64};

/// The rays of a query.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum RaySource<'a> {
    /// An array.
    Rays(&'a [Ray]),
    /// An array in `f64`.
    Rays64(&'a [Ray64]),
    /// From each eye in each direction.
    Fan(&'a Fan<'a>),
    /// Through each of some pixels.
    Camera(Pixels<'a>),
    /// From what each of some pixels sees.
    Ambient(Pixels<'a>, &'a Ambience<'a>),
}

/// Every observer's rays, in which directions count fastest.
pub struct Fan<'a> {
    /// Where they start.
    pub eyes: &'a [[f64; 3]],
    /// Fewer than 2^31.
    pub directions: &'a [[f32; 3]],
    /// The `tmin` and `tmax` of all.
    pub range: [f32; 2],
    /// Any but [`Grade::F32`].
    pub grade: Grade,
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

/// The [ambient rays](Lens::ambient_ray) of a run of pixels.
pub struct Ambience<'a> {
    /// One for each pixel.
    pub seen: &'a [SeenSurface],
    /// How many rays each gets. Fewer than 2^31.
    pub samples: u32,
    /// Their length.
    pub range: f32,
}

impl<'a> From<&'a [Ray]> for RaySource<'a> {
    fn from(rays: &'a [Ray]) -> Self {
        RaySource::Rays(rays)
    }
}

impl<'a> From<&'a [Ray64]> for RaySource<'a> {
    fn from(rays: &'a [Ray64]) -> Self {
        RaySource::Rays64(rays)
    }
}

/// A source as a GPU reads it.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct DeviceSource {
    /// The address of the first ray's item, aligned to 16 bytes.
    items: u64,
    /// The address of a fan's directions.
    directions: u64,
    /// The place of its variant in [`RaySource`].
    form: u32,
    grade: u32,
    rays_each: u32,
    /// The pixel of the first item.
    first_item: u32,
    /// The first ray's number among its item's.
    first_ray: u32,
    range: [f32; 2],
    unused: u32,
    lens: Lens,
}

const _: () = assert!(size_of::<DeviceSource>() == 152);

impl DeviceSource {
    /// The same, with the addresses of its items and of its directions.
    #[must_use]
    pub fn at(self, items: u64, directions: u64) -> DeviceSource {
        DeviceSource { items, directions, ..self }
    }

    /// The address of its items.
    pub fn items(&self) -> u64 {
        self.items
    }

    /// Whether it is an array of [`Ray`]s.
    pub fn is_plain(&self) -> bool {
        self.form == 0
    }

    /// Whether `f32` holds all of each ray.
    pub fn is_f32(&self) -> bool {
        self.grade == Grade::F32 as u32
    }
}

impl<'a> RaySource<'a> {
    /// How many rays it has.
    pub fn count(&self) -> usize {
        match *self {
            RaySource::Rays(rays) => rays.len(),
            RaySource::Rays64(rays) => rays.len(),
            RaySource::Fan(fan) => fan.eyes.len().saturating_mul(self.rays_each()),
            RaySource::Camera(pixels) => pixels.count as usize,
            RaySource::Ambient(_, ambience) => ambience.seen.len() * self.rays_each(),
        }
    }

    fn rays_each(&self) -> usize {
        match *self {
            RaySource::Fan(fan) => fan.directions.len(),
            RaySource::Ambient(_, ambience) => ambience.samples as usize,
            _ => 1,
        }
    }

    fn grade(&self) -> Grade {
        match *self {
            RaySource::Fan(fan) => fan.grade,
            RaySource::Rays64(_) => Grade::F64,
            RaySource::Camera(pixels) | RaySource::Ambient(pixels, _) if pixels.lens.anchor != [0.0; 3] => {
                Grade::F64
            }
            _ => Grade::F32,
        }
    }

    /// One of its rays.
    #[inline]
    pub fn ray(&self, index: usize) -> (Ray, Detail) {
        let place = || (index / self.rays_each(), index % self.rays_each());
        let anchored = |lens: &Lens, ray: Ray| match self.grade() {
            Grade::F32 => (ray, Detail::NONE),
            grade => {
                let origin = [0, 1, 2].map(|axis| lens.anchor[axis] + f64::from(ray.origin[axis]));
                Ray64 { origin, ..ray.into() }.split(grade)
            }
        };
        match *self {
            RaySource::Rays(rays) => (rays[index], Detail::NONE),
            RaySource::Rays64(rays) => rays[index].split(Grade::F64),
            RaySource::Fan(&Fan { eyes, directions, range: [tmin, tmax], grade }) => {
                let (eye, direction) = place();
                Ray64::new(eyes[eye], directions[direction].map(f64::from))
                    .within(tmin.into(), tmax.into())
                    .split(grade)
            }
            RaySource::Camera(Pixels { lens, first, .. }) => {
                anchored(lens, lens.camera_ray(first + index as u32))
            }
            RaySource::Ambient(Pixels { lens, first, .. }, ambience) => {
                let (pixel, sample) = place();
                let ray = lens.ambient_ray(
                    first + pixel as u32,
                    ambience.seen[pixel],
                    sample as u32,
                    ambience.range,
                );
                anchored(lens, ray)
            }
        }
    }

    /// The bytes of its items, and the size of one.
    fn items(&self) -> (&'a [u8], usize) {
        fn bytes<T: Pod>(items: &[T]) -> (&[u8], usize) {
            (cast_slice(items), size_of::<T>())
        }
        match *self {
            RaySource::Rays(rays) => bytes(rays),
            RaySource::Rays64(rays) => bytes(rays),
            RaySource::Fan(fan) => bytes(fan.eyes),
            RaySource::Camera(_) => (&[], 0),
            RaySource::Ambient(_, ambience) => bytes(ambience.seen),
        }
    }

    /// How many bytes of items a ray takes, rounded up.
    pub fn bytes_each(&self) -> usize {
        self.items().1.div_ceil(self.rays_each().max(1))
    }

    /// What all its rays need on a GPU.
    pub fn directions(&self) -> Option<&'a [[f32; 3]]> {
        if let RaySource::Fan(fan) = self { Some(fan.directions) } else { None }
    }

    /// A run of its rays with no addresses yet, and the bytes of their items.
    pub fn for_device(&self, rays: Range<usize>) -> (DeviceSource, &'a [u8]) {
        let (each, (items, size)) = (self.rays_each(), self.items());
        let own = DeviceSource {
            grade: self.grade() as u32,
            rays_each: each as u32,
            first_ray: (rays.start % each) as u32,
            ..Zeroable::zeroed()
        };
        let seeing = |Pixels { lens, first, .. }: Pixels| DeviceSource {
            lens: *lens,
            first_item: first + (rays.start / each) as u32,
            ..own
        };
        let source = match *self {
            RaySource::Rays(_) => own,
            RaySource::Rays64(_) => DeviceSource { form: 1, ..own },
            RaySource::Fan(fan) => DeviceSource { form: 2, range: fan.range, ..own },
            RaySource::Camera(pixels) => DeviceSource { form: 3, ..seeing(pixels) },
            RaySource::Ambient(pixels, ambience) => {
                DeviceSource { form: 4, range: [0.0, ambience.range], ..seeing(pixels) }
            }
        };
        (source, &items[rays.start / each * size..rays.end.div_ceil(each) * size])
    }
}
