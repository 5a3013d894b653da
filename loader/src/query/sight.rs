//! How far observers see.

use std::ops::Range;

use super::compass::Compass;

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

    pub(crate) fn check(&self) -> Result<(), &'static str> {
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
        ];
        faults.into_iter().try_for_each(|(holds, fault)| if holds { Ok(()) } else { Err(fault) })
    }

    pub(crate) fn unit_vectors(&self) -> Vec<[f32; 3]> {
        let compass = Compass::around(self.up);
        self.only
            .clone()
            .unwrap_or(0..self.directions)
            .map(|index| compass.towards(self.angles(index)))
            .collect()
    }
}
