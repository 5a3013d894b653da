//! How far observers see.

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
        let unit = |vector: [f64; 3]| vector.map(|part| part / vector.into_iter().fold(0.0, f64::hypot));
        let cross =
            |a: [f64; 3], b: [f64; 3]| [(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - a[j] * b[i]);
        let up = unit(self.up);
        let left =
            unit(cross(up, if up[1] == 0.0 && up[2] == 0.0 { [0.0, 1.0, 0.0] } else { [1.0, 0.0, 0.0] }));
        [cross(left, up), left, up]
    }

    pub(crate) fn check(&self) -> Result<(), &'static str> {
        let ([ahead, ..], [low, high], tmin) = (self.axes(), self.elevations, self.tmin.unwrap_or(0.0));
        let faults = [
            (self.directions > 0, "there must be at least one direction"),
            (self.directions < 1 << 31, "there must be fewer than 2^31 directions"),
            (
                -90.0 <= low && low <= high && high <= 90.0,
                "elevations must rise from at least -90 to at most 90 degrees",
            ),
            (ahead.iter().all(|x| x.is_finite()), "the way up must be finite and not zero"),
            (
                self.height.is_finite() && tmin.is_finite() && tmin >= 0.0,
                "the height and tmin must be finite, and tmin not negative",
            ),
            (self.range > 0.0, "the range must be above zero"),
        ];
        faults.into_iter().try_for_each(|(holds, fault)| if holds { Ok(()) } else { Err(fault) })
    }

    pub(crate) fn unit_vectors(&self) -> Vec<[f32; 3]> {
        let [ahead, left, up] = self.axes();
        let direction = |index| {
            let [(across, along), (rise, level)] = self.angles(index).map(sine_and_cosine);
            [0, 1, 2]
                .map(|axis| (level * (along * ahead[axis] + across * left[axis]) + rise * up[axis]) as f32)
        };
        (0..self.directions).map(direction).collect()
    }
}

/// Exact at right angles, so that a view along an axis stays parallel to the walls beside it.
fn sine_and_cosine(degrees: f64) -> (f64, f64) {
    let (sine, cosine) = degrees.to_radians().sin_cos();
    if degrees % 90.0 == 0.0 { (sine.round(), cosine.round()) } else { (sine, cosine) }
}
