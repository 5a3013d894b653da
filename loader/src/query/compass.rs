//! Directions by azimuth and elevation.

/// The unit vectors towards azimuth 0, towards azimuth 90, and up. Azimuth runs from +X, or from +Y if X is up,
/// counter-clockwise seen from above.
pub struct Compass(pub [[f64; 3]; 3]);

impl Compass {
    pub fn around(up: [f64; 3]) -> Compass {
        let unit = |vector: [f64; 3]| vector.map(|part| part / vector.into_iter().fold(0.0, f64::hypot));
        let cross =
            |a: [f64; 3], b: [f64; 3]| [(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - a[j] * b[i]);
        let up = unit(up);
        let left =
            unit(cross(up, if up[1] == 0.0 && up[2] == 0.0 { [0.0, 1.0, 0.0] } else { [1.0, 0.0, 0.0] }));
        Compass([cross(left, up), left, up])
    }

    pub fn check(&self) -> Result<(), &'static str> {
        self.0[0].iter().all(|x| x.is_finite()).then_some(()).ok_or("the way up must be finite and not zero")
    }

    /// The vector that goes so far ahead, to the left and up.
    pub fn vector(&self, [along, across, rise]: [f64; 3]) -> [f32; 3] {
        let [ahead, left, up] = self.0;
        [0, 1, 2].map(|axis| (along * ahead[axis] + across * left[axis] + rise * up[axis]) as f32)
    }

    /// The unit vector with this azimuth and elevation, in degrees.
    pub fn towards(&self, angles: [f64; 2]) -> [f32; 3] {
        let [(across, along), (rise, level)] = angles.map(sine_and_cosine);
        self.vector([level * along, level * across, rise])
    }
}

/// Exact at right angles, so that a view along an axis stays parallel to the walls beside it.
fn sine_and_cosine(degrees: f64) -> (f64, f64) {
    let (sine, cosine) = degrees.to_radians().sin_cos();
    if degrees % 90.0 == 0.0 { (sine.round(), cosine.round()) } else { (sine, cosine) }
}
