//! Reads rays from a table, or points, alone or in pairs.

use std::array;
use std::path::Path;

use raykiln_loader::Ray64;

use super::TableError;
use super::read::TableReader;
use super::schema::Schema;

const RAY: Schema = Schema {
    required: &["ox", "oy", "oz", "dx", "dy", "dz"],
    optional: &[("tmin", 0.0), ("tmax", f64::INFINITY)],
};
const PAIR: Schema = Schema { required: &["x1", "y1", "z1", "x2", "y2", "z2"], optional: &[] };
const POINT: Schema = Schema { required: &["x", "y", "z"], optional: &[] };

/// Streams the rays of a `.npy` or `.csv` file.
pub struct RayReader {
    table: TableReader,
    origin: [f64; 3],
}

impl RayReader {
    /// Opens `path` and checks its header.
    pub fn open(path: &Path) -> Result<Self, TableError> {
        Ok(Self { table: TableReader::open(path, &RAY)?, origin: [0.0; 3] })
    }

    /// The same for a table of pairs, which [`read_points`](Self::read_points) reads.
    pub fn open_pairs(path: &Path) -> Result<Self, TableError> {
        Ok(Self { table: TableReader::open(path, &PAIR)?, origin: [0.0; 3] })
    }

    /// The same for single points.
    pub fn open_points(path: &Path) -> Result<Self, TableError> {
        Ok(Self { table: TableReader::open(path, &POINT)?, origin: [0.0; 3] })
    }

    /// Takes a bundle's `origin` from each point.
    #[must_use]
    pub fn relative_to(self, origin: [f64; 3]) -> Self {
        Self { origin, ..self }
    }

    /// How many rays the whole file holds, where its header says: a `.npy` file's does.
    pub fn len_hint(&self) -> Option<u64> {
        self.table.len_hint()
    }

    pub fn estimated_len(&self) -> u64 {
        self.table.estimated_len()
    }

    /// What the user should know about the rows so far.
    pub fn warnings(&self) -> Vec<String> {
        self.table.warnings()
    }

    /// The next `at_most` rays, or as many as are left: none at the end.
    pub fn read(&mut self, at_most: usize) -> Result<Vec<Ray64>, TableError> {
        let mut rays = Vec::new();
        self.table.read(at_most, |row| {
            let origin = array::from_fn(|axis| row[axis] - self.origin[axis]);
            rays.push(Ray64::new(origin, array::from_fn(|axis| row[3 + axis])).within(row[6], row[7]));
        })?;
        Ok(rays)
    }

    /// The same for rows of one point, or of two.
    pub fn read_points<const N: usize>(&mut self, at_most: usize) -> Result<Vec<[f64; N]>, TableError> {
        let mut rows = Vec::new();
        self.table.read(at_most, |row| rows.push(array::from_fn(|it| row[it] - self.origin[it % 3])))?;
        Ok(rows)
    }

    /// Whether its numbers are `f32`s.
    pub fn is_f32(&self) -> bool {
        self.table.is_f32()
    }
}
