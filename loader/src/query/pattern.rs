//! The rays of a sensor, in its own axes.

use super::compass::Compass;
use crate::{Error, Poses, RayArrays, Series};

const MAX_RAYS: usize = 1 << 28;

/// The rays that a sensor sends from each of its poses, row by row.
///
/// The ready ones take the sensor's way `up`. It looks along +X, or along +Y if X is up.
///
/// ```
/// # use raykiln_loader::{Bundle, Pattern, Tracer};
/// # let tracer = Tracer::new(&Bundle::open("../tests/golden/0.1/cube.rkb")?)?;
/// let lidar = Pattern::lidar(&[0.0], 4, [0.0, 1.0, 0.0])?;
/// let hits = tracer.scan(&lidar, &[[0.5f32, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]])?;
/// assert!(hits.iter().map(|hit| hit.t).eq([0.5, 1.0, 1.5, 1.0]));
/// # Ok::<(), raykiln_loader::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Pattern {
    /// One for each ray.
    pub directions: Vec<[f32; 3]>,
    /// Likewise, or `None` where all start at the sensor.
    pub origins: Option<Vec<[f32; 3]>>,
    /// How many rays a row has, or zero where they have no such order. It changes only [the speed](RayArrays::in_rows).
    pub columns: u32,
}

impl Pattern {
    /// A spinning lidar: a row for each of `rings`, which are elevations in degrees, with `columns` unit directions
    /// that run counter-clockwise from straight ahead. So `t` is the distance.
    pub fn lidar(rings: &[f64], columns: u32, up: [f64; 3]) -> Result<Pattern, Error> {
        let compass = checked([rings.len(), columns as usize], up)?;
        if let Some(ring) = rings.iter().find(|ring| !(-90.0..=90.0).contains(*ring)) {
            return Err(Error::BadQuery(format!("a ring's elevation is from -90 to 90 degrees, not {ring}")));
        }
        let azimuths = (0..columns).map(|column| 360.0 * f64::from(column) / f64::from(columns));
        let angles = rings.iter().flat_map(|&ring| azimuths.clone().map(move |azimuth| [azimuth, ring]));
        Ok(Pattern {
            directions: angles.map(|angles| compass.towards(angles)).collect(),
            origins: None,
            columns,
        })
    }

    /// A camera with square pixels, from the top left on. Each direction is one unit deep, so `t` is the depth.
    /// `fov` is the vertical field of view, in degrees.
    pub fn pinhole(width: u32, height: u32, fov: f64, up: [f64; 3]) -> Result<Pattern, Error> {
        let compass = checked([height as usize, width as usize], up)?;
        if !(fov > 0.0 && fov < 180.0) {
            let fault = format!("a field of view is between 0 and 180 degrees, not {fov}");
            return Err(Error::BadQuery(fault));
        }
        let pixel = 2.0 * (fov.to_radians() / 2.0).tan() / f64::from(height);
        let directions =
            lattice(width, height, pixel).map(|[above, left]| compass.vector([1.0, left, above]));
        Ok(Pattern { directions: directions.collect(), origins: None, columns: width })
    }

    /// Rays straight down from a level grid around the sensor, from the front left on. So `t` is its height above each
    /// point.
    pub fn height_grid(columns: u32, rows: u32, spacing: f64, up: [f64; 3]) -> Result<Pattern, Error> {
        let compass = checked([rows as usize, columns as usize], up)?;
        if !(spacing > 0.0 && spacing.is_finite()) {
            return Err(Error::BadQuery(format!("a grid's spacing is finite and above zero, not {spacing}")));
        }
        let origins = lattice(columns, rows, spacing).map(|[ahead, left]| compass.vector([ahead, left, 0.0]));
        let origins = Vec::from_iter(origins);
        Ok(Pattern {
            directions: vec![compass.vector([0.0, 0.0, -1.0]); origins.len()],
            origins: Some(origins),
            columns,
        })
    }

    /// All of its rays from one pose after another, for any query. They are made where they are traced.
    pub fn under<'a>(&'a self, poses: impl Into<Poses<&'a [u8]>>) -> RayArrays<&'a [u8]> {
        let (Poses { series, form }, each) = (poses.into(), self.directions.len());
        RayArrays::posed(
            series.count().saturating_mul(each),
            Poses { series: series.repeat(each), form },
            self.origins.as_deref().map(Series::from),
            &self.directions[..],
        )
        .in_rows(self.columns)
    }
}

fn checked([rows, columns]: [usize; 2], up: [f64; 3]) -> Result<Compass, Error> {
    if !(1..=MAX_RAYS).contains(&rows.saturating_mul(columns)) {
        return Err(Error::BadQuery(format!(
            "a pattern has from 1 to 2^28 rays, not {rows} rows of {columns}"
        )));
    }
    let compass = Compass::around(up);
    compass.check().map_err(|fault| Error::BadQuery(fault.into()))?;
    Ok(compass)
}

/// For each point of a lattice, row by row, how far its row and its column lie before the middle.
fn lattice(columns: u32, rows: u32, spacing: f64) -> impl Iterator<Item = [f64; 2]> {
    let offset = move |index: u32, count: u32| (f64::from(count - 1) / 2.0 - f64::from(index)) * spacing;
    (0..rows)
        .flat_map(move |row| (0..columns).map(move |column| [offset(row, rows), offset(column, columns)]))
}

#[cfg(test)]
mod tests {
    use super::*;

    const Z: [f64; 3] = [0.0, 0.0, 1.0];

    #[test]
    fn rows_run_from_the_top_or_the_front_and_columns_from_the_left() {
        let camera = Pattern::pinhole(4, 2, 90.0, Z).unwrap().directions;
        assert_eq!([camera[0], camera[1], camera[7]], [[1.0, 1.5, 0.5], [1.0, 0.5, 0.5], [1.0, -1.5, -0.5]]);
        let grid = Pattern::height_grid(2, 3, 0.5, Z).unwrap();
        assert_eq!(grid.origins.unwrap()[..3], [[0.5, 0.25, 0.0], [0.5, -0.25, 0.0], [0.0, 0.25, 0.0]]);
        assert_eq!(grid.directions, [[0.0, 0.0, -1.0]; 6]);
        let lidar = Pattern::lidar(&[0.0, 90.0], 4, Z).unwrap().directions;
        assert_eq!([lidar[0], lidar[1], lidar[5]], [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]);
    }

    #[test]
    fn a_sensor_that_cannot_be_is_refused() {
        let refusals = [
            (Pattern::lidar(&[], 4, Z), "not 0 rows of 4"),
            (Pattern::lidar(&[f64::NAN], 4, Z), "not NaN"),
            (Pattern::lidar(&[0.0], 4, [0.0; 3]), "the way up"),
            (Pattern::pinhole(u32::MAX, u32::MAX, 60.0, Z), "2^28"),
            (Pattern::pinhole(4, 4, 180.0, Z), "not 180"),
            (Pattern::height_grid(4, 4, 0.0, Z), "spacing"),
        ];
        for (pattern, words) in refusals {
            assert!(pattern.unwrap_err().to_string().contains(words), "{words}");
        }
    }
}
