//! How far observers see.

use raykiln_kernels::cpu::Goal;
use rayon::prelude::*;

use crate::{Bundle, Error, Ray, Tracer};

/// The default `tmin`, as a part of the scene's greatest coordinate: about a hundred roundings of that.
const CLEARANCE: f64 = 1e-5;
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
    /// What is nearer than this is not seen, so that an observer on a surface does not see that. The default is
    /// 10^-5 of the scene's greatest coordinate.
    pub tmin: Option<f32>,
}

/// Every observer's rays.
pub(crate) struct Fans {
    pub eyes: Vec<[f32; 3]>,
    pub directions: Vec<[f32; 3]>,
    pub range: [f32; 2],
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
    #[doc(hidden)]
    pub fn axes(&self) -> [[f64; 3]; 3] {
        let unit = |vector: [f64; 3]| vector.map(|part| part / vector.into_iter().fold(0.0, f64::hypot));
        let cross =
            |a: [f64; 3], b: [f64; 3]| [(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - a[j] * b[i]);
        let up = unit(self.up);
        let left =
            unit(cross(up, if up[1] == 0.0 && up[2] == 0.0 { [0.0, 1.0, 0.0] } else { [1.0, 0.0, 0.0] }));
        [cross(left, up), left, up]
    }

    fn fans(&self, bundle: &Bundle, observers: &[[f32; 3]]) -> Result<Fans, &'static str> {
        let ([ahead, left, up], [low, high]) = (self.axes(), self.elevations);
        let size =
            bundle.bounds().unwrap_or_default().as_flattened().iter().fold(0.0, |size, x| x.abs().max(size));
        let tmin = self.tmin.unwrap_or((size * CLEARANCE) as f32);
        let faults = [
            (self.directions > 0, "there must be at least one direction"),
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
        faults.into_iter().try_for_each(|(holds, fault)| if holds { Ok(()) } else { Err(fault) })?;

        let direction = |index| {
            let [(across, along), (rise, level)] = self.angles(index).map(sine_and_cosine);
            [0, 1, 2]
                .map(|axis| (level * (along * ahead[axis] + across * left[axis]) + rise * up[axis]) as f32)
        };
        let eye = |observer: &[f32; 3]| [0, 1, 2].map(|axis| observer[axis] + self.height * up[axis] as f32);
        let (eyes, directions) =
            (observers.iter().map(eye).collect(), (0..self.directions).map(direction).collect());
        Ok(Fans { eyes, directions, range: [tmin, self.range] })
    }
}

/// Exact at right angles, so that a view along an axis stays parallel to the walls beside it.
fn sine_and_cosine(degrees: f64) -> (f64, f64) {
    let (sine, cosine) = degrees.to_radians().sin_cos();
    if degrees % 90.0 == 0.0 { (sine.round(), cosine.round()) } else { (sine, cosine) }
}

impl Tracer {
    /// Finds how far each observer sees in each direction: infinity where nothing is in sight. `blockers` gets the
    /// instance that is seen. Both have a row of directions for each observer. On a GPU the rays are made there.
    pub fn sight(
        &self,
        sight: &Sight,
        observers: &[[f32; 3]],
        distances: &mut [f32],
        blockers: Option<&mut [u32]>,
    ) -> Result<(), Error> {
        let count = observers.len() as u128 * u128::from(sight.directions);
        let lengths = [Some(distances.len()), blockers.as_deref().map(<[u32]>::len)];
        if let Some(length) = lengths.into_iter().flatten().find(|&length| length as u128 != count) {
            return Err(Error::BadQuery(format!("{count} rays have room for {length} results")));
        }
        let fans = sight.fans(&self.bundle, observers).map_err(|fault| Error::BadQuery(fault.into()))?;
        self.bundle.while_unchanged(|| self.trace_fans(&fans, distances, blockers))
    }

    fn trace_fans(
        &self,
        fans: &Fans,
        distances: &mut [f32],
        blockers: Option<&mut [u32]>,
    ) -> Result<(), Error> {
        #[cfg(feature = "cuda")]
        if let Some(gpu) = &self.gpu {
            return gpu.sight(fans, distances, blockers);
        }
        let (bvh, [tmin, tmax], each) = (self.mapped.bvh(), fans.range, fans.directions.len());
        let hits = (0..distances.len()).into_par_iter().with_min_len(256).map(|index| {
            let ray =
                Ray { origin: fans.eyes[index / each], direction: fans.directions[index % each], tmin, tmax };
            self.instructions.walk(&bvh, &ray, Goal::ClosestHit).hit()
        });
        match blockers {
            Some(blockers) => (hits, distances, blockers)
                .into_par_iter()
                .for_each(|(hit, t, instance)| (*t, *instance) = (hit.t, hit.instance)),
            None => (hits, distances).into_par_iter().for_each(|(hit, t)| *t = hit.t),
        }
        Ok(())
    }
}
