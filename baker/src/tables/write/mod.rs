//! Writes named numeric columns to a file that appears whole or not at all.

mod csv;
mod npy;

use std::io::BufWriter;
use std::path::Path;

use raykiln_cache_format::PendingFile;

use self::csv::CsvWriter;
use self::npy::NpyWriter;
pub use self::npy::Record;
use super::error::{Fault, TableError};
use super::format::Format;

const BUFFER_BYTES: usize = 1 << 18;

/// Which sort of [`Cell`] a column holds.
#[derive(Clone, Copy)]
pub enum Kind {
    Float,
    Id,
    Flag,
}

#[derive(Clone, Copy)]
pub enum Cell {
    Float(f32),
    Id(i32),
    Flag(bool),
}

pub struct TableWriter {
    // Dropped before `draft`, since Windows keeps a file that is open.
    sink: Sink,
    draft: PendingFile,
}

enum Sink {
    Npy(NpyWriter),
    Csv(CsvWriter),
}

impl TableWriter {
    pub fn create(path: &Path, columns: &[(&str, Kind)]) -> Result<Self, TableError> {
        Self::start_draft(path, columns).map_err(|fault| fault.in_file(path))
    }

    fn start_draft(path: &Path, columns: &[(&str, Kind)]) -> Result<Self, Fault> {
        if path.is_dir() {
            return Err(Fault::Folder);
        }
        let format = Format::of_output(path)?;
        let draft = PendingFile::create(path)?;
        // `npyz` keeps its writer, so it gets a handle of its own.
        let file = BufWriter::with_capacity(BUFFER_BYTES, draft.file().try_clone()?);
        let sink = match format {
            Format::Npy => Sink::Npy(NpyWriter::new(file, columns)?),
            Format::Csv => Sink::Csv(CsvWriter::new(file, columns)?),
        };
        Ok(Self { sink, draft })
    }

    pub fn write_row(&mut self, row: &[Cell]) -> Result<(), TableError> {
        match &mut self.sink {
            Sink::Npy(npy) => npy.write_row(row),
            Sink::Csv(csv) => csv.write_row(row),
        }
        .map_err(|error| Fault::Io(error).in_file(self.draft.path()))
    }

    pub fn finish(self) -> Result<(), TableError> {
        let path = self.draft.path().to_owned();
        self.publish().map_err(|fault| fault.in_file(&path))
    }

    fn publish(self) -> Result<(), Fault> {
        match self.sink {
            Sink::Npy(npy) => npy.finish()?,
            Sink::Csv(csv) => csv.finish()?,
        }
        Ok(self.draft.publish()?)
    }
}
