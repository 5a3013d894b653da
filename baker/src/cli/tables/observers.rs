//! Reads observers from a table.

use std::path::Path;

use super::TableError;
use super::read::TableReader;
use super::schema::Schema;

const OBSERVER: Schema = Schema { required: &["x", "y", "z"], optional: &[("height", 0.0)] };

/// Where observers stand.
pub struct Observers {
    /// In the scene's own coordinates.
    pub points: Vec<[f64; 3]>,
    /// How far above each its eye is, where the table has that column.
    pub heights: Option<Vec<f64>>,
}

/// All the rows of a table.
pub fn read_observers(path: &Path, warn: impl FnMut(String)) -> Result<Observers, TableError> {
    let mut table = TableReader::open(path, &OBSERVER)?;
    let (mut points, mut heights) = (Vec::new(), table.names("height").then(Vec::new));
    table.read(usize::MAX, |row| {
        points.push([row[0], row[1], row[2]]);
        heights.iter_mut().for_each(|heights| heights.push(row[3]));
    })?;
    table.warnings().into_iter().for_each(warn);
    Ok(Observers { points, heights })
}
