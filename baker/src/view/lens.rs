//! The rays of a picture, as a scan: each row is a pose, and the columns are its pattern.

use std::ops::Range;

use glam::DVec3;
use raykiln_loader::{Pattern, Poses, Ray, Ray64, RayArrays};

/// A vector that changes evenly across a picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gradient {
    /// At the centre of the top left pixel.
    pub first: DVec3,
    /// From one pixel to the next on its right.
    pub per_column: DVec3,
    /// From one pixel to the next below it.
    pub per_row: DVec3,
}

impl Gradient {
    fn at(&self, column: u32, row: u32) -> DVec3 {
        self.first + self.per_column * f64::from(column) + self.per_row * f64::from(row)
    }
}

/// A ray for each pixel: perspective where the direction varies, orthographic where the origin does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lens {
    /// Where the rays start.
    pub origin: Gradient,
    /// Where they go.
    pub direction: Gradient,
    /// The least and the greatest `t` that is seen.
    pub depths: [f64; 2],
    /// Pixels in a row.
    pub width: u32,
    /// Rows.
    pub height: u32,
}

impl Lens {
    /// The ray through a pixel, counting row by row.
    pub fn camera_ray(&self, pixel: u32) -> Ray {
        self.exact_ray(pixel).rounded()
    }

    /// The same in `f64`.
    pub fn exact_ray(&self, pixel: u32) -> Ray64 {
        let at = |gradient: Gradient| gradient.at(pixel % self.width, pixel / self.width).into();
        Ray64::new(at(self.origin), at(self.direction)).within(self.depths[0], self.depths[1])
    }

    /// Whether `f32` would move its rays by more than a tenth of a millimetre.
    pub fn needs_f64(&self) -> bool {
        self.origin.at(self.width / 2, self.height / 2).abs().max_element() > 1024.0
    }

    /// Calls `trace` with the rays of some rows.
    pub fn with_rays<T>(&self, rows: Range<u32>, trace: impl FnOnce(&RayArrays<&[u8]>) -> T) -> T {
        let Lens { origin, direction, .. } = self;
        let columns = || (0..self.width).map(|column| column as f32);
        let pattern = Pattern {
            origins: Some(columns().map(|column| [column, 0.0, 0.0]).collect()),
            directions: columns().map(|column| [0.0, column, 1.0]).collect(),
            columns: self.width,
        };
        let poses = Vec::from_iter(rows.map(|row| {
            let columns = [origin.per_column, direction.per_column, direction.at(0, row), origin.at(0, row)];
            [0, 1, 2].map(|axis| columns.map(|column| column[axis]))
        }));
        let rounded =
            Vec::from_iter(poses.iter().map(|pose| pose.map(|row| row.map(|number| number as f32))));
        let rays = pattern.under(if self.needs_f64() { Poses::from(&poses) } else { Poses::from(&rounded) });
        trace(&rays.within(self.depths[0] as f32, self.depths[1] as f32))
    }
}
