//! Reads a sensor's poses from a table.

use std::path::Path;

use super::TableError;
use super::read::TableReader;
use super::schema::Schema;

const SCALAR_LAST: Schema = Schema { required: &["x", "y", "z", "qx", "qy", "qz", "qw"], optional: &[] };
const SCALAR_FIRST: Schema = Schema { required: &["x", "y", "z", "qw", "qx", "qy", "qz"], optional: &[] };

/// Streams the poses of a `.npy` or `.csv` file.
pub struct PoseReader {
    pub table: TableReader,
    is_scalar_first: bool,
}

impl PoseReader {
    /// The order matters only where the columns have no names.
    pub fn open(path: &Path, is_scalar_first: bool) -> Result<Self, TableError> {
        let table = TableReader::open(path, if is_scalar_first { &SCALAR_FIRST } else { &SCALAR_LAST })?;
        Ok(PoseReader { table, is_scalar_first })
    }

    /// The next `at_most`, with the scalar last, and less a bundle's `origin`.
    pub fn read(&mut self, at_most: usize, origin: [f64; 3]) -> Result<Vec<[f64; 7]>, TableError> {
        let mut poses = Vec::new();
        self.table.read(at_most, |row| {
            let mut pose: [f64; 7] = std::array::from_fn(|it| row[it] - origin.get(it).unwrap_or(&0.0));
            pose[3..].rotate_left(self.is_scalar_first.into());
            poses.push(pose);
        })?;
        Ok(poses)
    }
}
