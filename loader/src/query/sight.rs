//! How far observers see.

use std::ops::Range;
use std::slice::from_ref;

use raykiln_kernels::Grade;

use super::compass::Compass;
use crate::{Error, RayArrays, Series};

/// The turn between neighbours on a spiral that covers a sphere evenly: 360° / φ².
const GOLDEN_ANGLE: f64 = 137.507_764_050_037_85;

/// Which way observers look, and how far.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sight {
    /// How many directions each observer looks in.
    pub directions: u32,
    /// The lowest and the highest elevation, in degrees. If they are the same, the directions are a ring from
    /// azimuth 0 on. Else they are a spiral that covers the band between them evenly. The default is level.
    pub elevations: [f64; 2],
    /// How far observers see. The default is no limit.
    pub range: f32,
    /// How far above each observer its eye is. The default is 0.
    pub height: f32,
    /// Which way is up. The default is +Y.
    pub up: [f64; 3],
    /// What is nearer than this is not seen. By default only the surfaces that the eye lies on are not.
    pub tmin: Option<f32>,
    /// In a world of several, the one that the observers are in.
    pub environment: Option<u32>,
    /// In a world, a body that they see through, with its parts.
    pub ignore_body: Option<u32>,
    /// The directions to trace, where not all are wanted at once. Each row of results then has only those.
    pub only: Option<Range<u32>>,
}

impl Sight {
    /// A level ring of this many directions.
    pub fn new(directions: u32) -> Sight {
        Sight {
            directions,
            elevations: [0.0; 2],
            range: f32::INFINITY,
            height: 0.0,
            up: [0.0, 1.0, 0.0],
            tmin: None,
            environment: None,
            ignore_body: None,
            only: None,
        }
    }

    /// The azimuth and the elevation of a direction, in degrees. Azimuth runs from +X, or from +Y if X is up,
    /// counter-clockwise seen from above.
    pub fn angles(&self, direction: u32) -> [f64; 2] {
        let (index, count, [low, high]) = (f64::from(direction), f64::from(self.directions), self.elevations);
        if low == high {
            return [360.0 * index / count, low];
        }
        let [low, high] = [low, high].map(|angle| angle.to_radians().sin());
        [index * GOLDEN_ANGLE % 360.0, (low + (high - low) * (index + 0.5) / count).asin().to_degrees()]
    }

    /// The unit vectors towards azimuth 0, towards azimuth 90, and up.
    pub fn axes(&self) -> [[f64; 3]; 3] {
        Compass::around(self.up).0
    }

    /// What these observers look along, for [any query](crate::Query::new) and its fields.
    pub fn rays(&self, observers: &[[f32; 3]]) -> Result<SightRays<'_>, Error> {
        self.rays_from(observers.iter().map(|observer| observer.map(f64::from)), Grade::of_observer(false))
    }

    /// The same for observers in `f64`.
    pub fn rays64(&self, observers: &[[f64; 3]]) -> Result<SightRays<'_>, Error> {
        self.rays_from(observers.iter().copied(), Grade::of_observer(true))
    }

    fn rays_from(
        &self,
        observers: impl Iterator<Item = [f64; 3]>,
        grade: Grade,
    ) -> Result<SightRays<'_>, Error> {
        self.check().map_err(|fault| Error::BadQuery(fault.into()))?;
        let rise = self.axes()[2].map(|part| part * f64::from(self.height));
        Ok(SightRays {
            sight: self,
            eyes: observers.map(|observer| [0, 1, 2].map(|axis| observer[axis] + rise[axis])).collect(),
            directions: self.unit_vectors(),
            grade: if self.tmin.is_none() { grade } else { Grade::F64 },
        })
    }

    fn check(&self) -> Result<(), &'static str> {
        Compass::around(self.up).check()?;
        let ([low, high], tmin) = (self.elevations, self.tmin.unwrap_or(0.0));
        let faults = [
            (self.directions > 0, "there must be at least one direction"),
            (self.directions < 1 << 31, "there must be fewer than 2^31 directions"),
            (
                -90.0 <= low && low <= high && high <= 90.0,
                "elevations must rise from at least -90 to at most 90 degrees",
            ),
            (
                self.height.is_finite() && tmin.is_finite() && tmin >= 0.0,
                "the height and tmin must be finite, and tmin not negative",
            ),
            (
                self.only.as_ref().is_none_or(|only| !only.is_empty() && only.end <= self.directions),
                "the directions to trace must be some of those that there are",
            ),
            (self.range > 0.0, "the range must be above zero"),
            (tmin <= self.range, "tmin is beyond the range"),
        ];
        faults.into_iter().try_for_each(|(holds, fault)| if holds { Ok(()) } else { Err(fault) })
    }

    fn unit_vectors(&self) -> Vec<[f32; 3]> {
        let compass = Compass::around(self.up);
        self.only
            .clone()
            .unwrap_or(0..self.directions)
            .map(|index| compass.towards(self.angles(index)))
            .collect()
    }
}

/// A row of directions for each observer.
#[derive(Clone, Debug)]
pub struct SightRays<'a> {
    sight: &'a Sight,
    eyes: Vec<[f64; 3]>,
    directions: Vec<[f32; 3]>,
    grade: Grade,
}

impl SightRays<'_> {
    /// As a query takes them.
    pub fn arrays(&self) -> RayArrays<&[u8]> {
        let SightRays { sight, eyes, directions, grade } = self;
        let origins = Series::from(&eyes[..]).repeat(directions.len());
        let rays = RayArrays::new(eyes.len().saturating_mul(directions.len()), origins, &directions[..])
            .within(sight.tmin.unwrap_or(0.0), sight.range)
            .graded(*grade);
        let rays = sight.environment.iter().fold(rays, |rays, id| rays.environment(from_ref(id)));
        sight.ignore_body.iter().fold(rays, |rays, id| rays.ignore_body(from_ref(id)))
    }
}
