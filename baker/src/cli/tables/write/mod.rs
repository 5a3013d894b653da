//! Writes named numeric columns to a file that appears whole or not at all.

mod csv;
mod npy;

use std::fs::File;
use std::path::Path;

use bytemuck::pod_read_unaligned;
use raykiln_cache_format::PendingFile;
use raykiln_loader::Scalar;

pub use self::csv::CsvWriter;
pub use self::npy::write_array_header;
use self::npy::{NpyWriter, Record};
use super::error::{Fault, TableError};
use super::format::Format;

pub struct TableWriter {
    // Dropped before `draft`, since Windows keeps a file that is open.
    sink: Sink,
    draft: PendingFile,
    scalars: Vec<Scalar>,
    row: Record,
}

enum Sink {
    Npy(Box<NpyWriter>),
    Csv(CsvWriter<File>),
}

impl TableWriter {
    pub fn create(path: &Path, columns: &[(&str, Scalar)]) -> Result<Self, TableError> {
        Self::start_draft(path, columns).map_err(|fault| fault.in_file(path))
    }

    fn start_draft(path: &Path, columns: &[(&str, Scalar)]) -> Result<Self, Fault> {
        if path.is_dir() {
            return Err(Fault::Folder);
        }
        let format = Format::of_output(path)?;
        let draft = PendingFile::create(path)?;
        // `npyz` keeps its writer, so it gets a handle of its own.
        let file = draft.file().try_clone()?;
        let sink = match format {
            Format::Npy => Sink::Npy(Box::new(npy::begin_rows(file, columns)?)),
            Format::Csv => Sink::Csv(CsvWriter::new(file, columns.iter().map(|&(name, _)| name))?),
        };
        let scalars = columns.iter().map(|&(_, scalar)| scalar).collect();
        Ok(Self { sink, draft, scalars, row: Record(Vec::new()) })
    }

    /// Appends a row, from pieces that together are its columns' bytes.
    pub fn write_row<'a>(&mut self, pieces: impl Iterator<Item = &'a [u8]>) -> Result<(), TableError> {
        self.row.0.clear();
        pieces.for_each(|piece| self.row.0.extend_from_slice(piece));
        match &mut self.sink {
            Sink::Npy(npy) => npy.push(&self.row),
            Sink::Csv(csv) => {
                let mut rest = &self.row.0[..];
                for scalar in &self.scalars {
                    match (scalar, rest.split_off(..scalar.bytes()).expect("a row has every column")) {
                        (Scalar::Float, cell) => csv.float(pod_read_unaligned(cell)),
                        (Scalar::Integer, cell) => csv.integer(pod_read_unaligned::<i32>(cell)),
                        (Scalar::Flag, cell) => csv.integer(cell[0]),
                        _ => unreachable!("no column is a {scalar:?}"),
                    };
                }
                csv.end_row()
            }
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
            Sink::Csv(csv) => drop(csv.finish()?),
        }
        Ok(self.draft.publish()?)
    }
}
