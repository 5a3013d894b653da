//! Reads named numeric columns, whatever they mean.

mod csv;
mod doubts;
mod header;
mod input;
mod npy;
mod number;
mod preamble;
mod schema;
mod text;
mod units;

use std::path::{Path, PathBuf};

use self::csv::CsvReader;
use self::input::Input;
use self::npy::NpyReader;
pub use self::schema::Schema;
use super::error::{Fault, TableError};

pub struct TableReader {
    path: PathBuf,
    source: Source,
}

enum Source {
    Npy(NpyReader),
    Csv(Box<CsvReader>),
}

impl TableReader {
    pub fn open(path: &Path, schema: &'static Schema) -> Result<Self, TableError> {
        let source = Source::open(path, schema).map_err(|fault| fault.in_file(path))?;
        Ok(Self { path: path.to_owned(), source })
    }

    pub fn len_hint(&self) -> Option<u64> {
        match &self.source {
            Source::Npy(npy) => Some(npy.rows()),
            Source::Csv(_) => None,
        }
    }

    pub fn is_f32(&self) -> bool {
        matches!(&self.source, Source::Npy(npy) if npy.is_f32())
    }

    /// Whether a header names this column.
    pub fn names(&self, column: &str) -> bool {
        let Source::Csv(csv) = &self.source else { return false };
        csv.layout.columns.iter().flatten().any(|&(_, name)| name == column)
    }

    /// Where the rows so far may not mean what they were taken for.
    pub fn warnings(&self) -> Vec<String> {
        let Source::Csv(csv) = &self.source else { return Vec::new() };
        csv.doubts.in_words().map(|doubt| format!("{}: {doubt}", self.path.display())).collect()
    }

    /// Visits the next rows. Each has all the schema's columns, in the schema's order.
    pub fn read(&mut self, at_most: usize, visit: impl FnMut(&[f64])) -> Result<(), TableError> {
        match &mut self.source {
            Source::Npy(npy) => npy.read(at_most, visit),
            Source::Csv(csv) => csv.read(at_most, visit),
        }
        .map_err(|fault| fault.in_file(&self.path))
    }
}

impl Source {
    fn open(path: &Path, schema: &'static Schema) -> Result<Self, Fault> {
        Ok(match Input::open(path)? {
            Input::ArrayFile(file) => Self::Npy(NpyReader::of_file(file, schema)?),
            Input::ArrayStream(stream) => Self::Npy(NpyReader::of_stream(stream, schema)?),
            Input::Text(text) => Self::Csv(Box::new(CsvReader::new(text, schema)?)),
        })
    }
}
