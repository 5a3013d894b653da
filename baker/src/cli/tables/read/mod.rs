//! Reads named numeric columns, whatever they mean.

mod csv;
mod doubts;
mod header;
mod input;
mod npy;
mod npy_rows;
mod number;
mod ply;
mod preamble;
mod text;
mod units;

use std::path::{Path, PathBuf};

use self::input::Rows;
pub use self::npy::{AnyNumber, NpyFile};
use super::error::TableError;
use super::schema::Schema;

pub struct TableReader {
    path: PathBuf,
    rows: Rows,
}

impl TableReader {
    pub fn open(path: &Path, schema: &'static Schema) -> Result<Self, TableError> {
        let rows = Rows::open(path, schema).map_err(|fault| fault.in_file(path))?;
        Ok(Self { path: path.to_owned(), rows })
    }

    pub fn len_hint(&self) -> Option<u64> {
        match &self.rows {
            Rows::Npy(npy) => Some(npy.rows),
            Rows::Ply(ply) => Some(ply.points.count()),
            Rows::Csv(_) => None,
        }
    }

    /// How many rows there are, or for text about how many a file of its size has.
    pub fn estimated_len(&self) -> u64 {
        const TEXT_ROW_BYTES: u64 = 60;
        self.len_hint().unwrap_or_else(|| self.path.metadata().map_or(0, |file| file.len() / TEXT_ROW_BYTES))
    }

    pub fn is_f32(&self) -> bool {
        match &self.rows {
            Rows::Npy(npy) => npy.is_f32,
            Rows::Ply(ply) => ply.is_f32,
            Rows::Csv(_) => false,
        }
    }

    /// Whether a header names this column.
    pub fn names(&self, column: &str) -> bool {
        match &self.rows {
            Rows::Npy(_) => false,
            Rows::Ply(ply) => ply.points.column(column).is_some(),
            Rows::Csv(csv) => csv.layout.columns.iter().flatten().any(|&(_, name)| name == column),
        }
    }

    /// Where the rows so far may not mean what they were taken for.
    pub fn warnings(&self) -> Vec<String> {
        let Rows::Csv(csv) = &self.rows else { return Vec::new() };
        csv.doubts.in_words().map(|doubt| format!("{}: {doubt}", self.path.display())).collect()
    }

    /// Visits the next rows. Each has all the schema's columns, in the schema's order.
    pub fn read(&mut self, at_most: usize, visit: impl FnMut(&[f64])) -> Result<(), TableError> {
        match &mut self.rows {
            Rows::Npy(npy) => npy.read(at_most, visit),
            Rows::Ply(ply) => ply.read(at_most, visit),
            Rows::Csv(csv) => csv.read(at_most, visit),
        }
        .map_err(|fault| fault.in_file(&self.path))
    }
}
