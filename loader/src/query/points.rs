//! Points to ask about, and the nearest one to each.

use crate::{Error, Hit, RayArrays, Series};

/// A slice of `[f32; 3]` or of `[f64; 3]`, a [`Grid`], or [`RayArrays`] that also give a world's environments.
pub struct Points<'a>(pub RayArrays<&'a [u8]>);

macro_rules! from_points {
    ($($number:ty),*) => {$(
        impl<'a> From<&'a [[$number; 3]]> for Points<'a> {
            fn from(points: &'a [[$number; 3]]) -> Self {
                Points(RayArrays::points(points.len(), points))
            }
        }

        impl<'a> From<&'a Vec<[$number; 3]>> for Points<'a> {
            fn from(points: &'a Vec<[$number; 3]>) -> Self {
                points[..].into()
            }
        }

        impl<'a, const N: usize> From<&'a [[$number; 3]; N]> for Points<'a> {
            fn from(points: &'a [[$number; 3]; N]) -> Self {
                points[..].into()
            }
        }
    )*};
}

from_points!(f32, f64);

impl<'a> From<RayArrays<&'a [u8]>> for Points<'a> {
    fn from(arrays: RayArrays<&'a [u8]>) -> Self {
        Points(arrays)
    }
}

impl<'a> From<&'a Grid> for Points<'a> {
    fn from(Grid { rows, along }: &'a Grid) -> Self {
        Points(RayArrays::new(
            rows.len() * along.len(),
            Series::from(&rows[..]).repeat(along.len()),
            &along[..],
        ))
    }
}

/// The points `corner + (i, j, k) × step`, of which `k` counts fastest. It holds only where each row begins.
#[derive(Clone, Debug)]
pub struct Grid {
    rows: Vec<[f64; 3]>,
    along: Vec<[f64; 3]>,
}

impl Grid {
    /// No grid has more rows, or more points in one.
    pub const MAX_ROWS: u64 = 1 << 26;

    /// With `size` points along each axis.
    pub fn new([x, y, z]: [f64; 3], step: [f64; 3], size: [u32; 3]) -> Result<Grid, Error> {
        if (u64::from(size[0]) * u64::from(size[1])).max(size[2].into()) > Grid::MAX_ROWS {
            return Err(Error::BadQuery(format!(
                "a grid of {size:?} has more than 2^26 rows, or points in a row"
            )));
        }
        let steps = |axis: usize| (0..size[axis]).map(move |index| f64::from(index) * step[axis]);
        let rows = steps(0).flat_map(|i| steps(1).map(move |j| [x + i, y + j, z])).collect();
        Ok(Grid { rows, along: steps(2).map(|k| [0.0, 0.0, k]).collect() })
    }
}

/// The nearest point of any surface.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ClosestPoint {
    /// Its `t` is the distance. It is a miss where there is none.
    pub hit: Hit,
    /// NaNs then.
    pub position: [f64; 3],
    /// In a world, the body that it lies on.
    pub body: u32,
}
