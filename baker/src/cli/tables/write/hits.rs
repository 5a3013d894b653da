//! Writes the fields of a query to a table.

use std::fs::File;
use std::io;
use std::path::Path;

use bytemuck::pod_read_unaligned;
use raykiln_cache_format::PendingFile;
use raykiln_loader::{Bundle, Field, Scalar};

use super::cloud::{CloudWriter, is_far};
use super::csv::CsvWriter;
use super::npy::{self, NpyWriter, Record};
use crate::cli::tables::error::{Fault, TableError};
use crate::cli::tables::format::Format;

/// A file whose columns are not known yet.
pub struct HitFile {
    draft: PendingFile,
    format: Format,
    /// Whether it is a point cloud that needs `f64`.
    pub is_far: bool,
}

/// Streams results into a file, which appears whole or not at all.
pub struct HitWriter {
    // Dropped before `draft`, since Windows keeps a file that is open.
    sink: Sink,
    draft: PendingFile,
    fields: Vec<Field>,
}

enum Sink {
    Npy(Box<NpyWriter>),
    Ply(CloudWriter),
    Csv(CsvWriter<File>, Vec<(&'static str, Scalar)>),
}

impl HitFile {
    /// Starts a temporary file beside `path`, which is left as it is until [`HitWriter::finish`].
    pub fn create(path: &Path) -> Result<Self, TableError> {
        Self::start_draft(path).map_err(|fault| fault.in_file(path))
    }

    fn start_draft(path: &Path) -> Result<Self, Fault> {
        if path.is_dir() {
            return Err(Fault::Folder);
        }
        Ok(Self { format: Format::of_output(path)?, draft: PendingFile::create(path)?, is_far: false })
    }

    /// For the hits of this scene.
    pub fn for_scene(self, bundle: &Bundle) -> HitFile {
        HitFile { is_far: self.format == Format::Ply && is_far(bundle), ..self }
    }

    /// Gives it the columns of these fields. It then takes those, or others of their sizes.
    pub fn begin(self, fields: &[Field]) -> Result<HitWriter, TableError> {
        let sink = self.sink(fields).map_err(|error| Fault::Io(error).in_file(self.draft.path()))?;
        Ok(HitWriter { sink, draft: self.draft, fields: fields.to_vec() })
    }

    fn sink(&self, fields: &[Field]) -> io::Result<Sink> {
        let columns = Vec::from_iter(fields.iter().flat_map(|field| field.columns()).copied());
        // `npyz` keeps its writer, so it gets a handle of its own.
        let file = self.draft.file().try_clone()?;
        Ok(match self.format {
            Format::Npy => Sink::Npy(Box::new(npy::begin_rows(file, &columns)?)),
            Format::Ply => Sink::Ply(CloudWriter::of_fields(file, self.is_far, fields)?),
            Format::Csv => Sink::Csv(CsvWriter::new(file, columns.iter().map(|&(name, _)| name))?, columns),
        })
    }
}

impl HitWriter {
    /// Appends rows, from an array for each field.
    pub fn write(&mut self, arrays: &[&[u8]]) -> Result<(), TableError> {
        let pieces =
            Vec::from_iter(arrays.iter().copied().zip(self.fields.iter().map(|field| field.bytes())));
        let rows = arrays[0].len() / self.fields[0].bytes();
        assert!(pieces.iter().all(|(array, size)| array.len() == rows * size), "one of each for each row");
        let mut row = Record(Vec::new());
        for index in 0..rows {
            row.0.clear();
            pieces.iter().for_each(|&(array, size)| row.0.extend_from_slice(&array[index * size..][..size]));
            self.sink
                .push(&self.fields, &row)
                .map_err(|error| Fault::Io(error).in_file(self.draft.path()))?;
        }
        Ok(())
    }

    /// Puts the file in place. A writer that is dropped instead leaves nothing behind.
    pub fn finish(self) -> Result<(), TableError> {
        let path = self.draft.path().to_owned();
        let flushed = match self.sink {
            Sink::Npy(npy) => npy.finish(),
            Sink::Ply(cloud) => cloud.finish(),
            Sink::Csv(csv, _) => csv.finish().map(drop),
        };
        flushed.map_err(|error| Fault::Io(error).in_file(&path))?;
        self.draft.publish().map_err(|error| Fault::from(error).in_file(&path))
    }
}

impl Sink {
    fn push(&mut self, fields: &[Field], row: &Record) -> io::Result<()> {
        let (csv, columns, mut rest) = match self {
            Sink::Npy(npy) => return npy.push(row),
            Sink::Ply(cloud) => return cloud.push_fields(fields, &row.0),
            Sink::Csv(csv, columns) => (csv, columns, &row.0[..]),
        };
        for &mut (_, scalar) in columns {
            match (scalar, rest.split_off(..scalar.bytes()).expect("a row has every column")) {
                (Scalar::Float, cell) => csv.float(pod_read_unaligned::<f32>(cell)),
                (Scalar::Double, cell) => csv.float(pod_read_unaligned::<f64>(cell)),
                (Scalar::Long, cell) => csv.integer(pod_read_unaligned::<i64>(cell)),
                (Scalar::Integer, cell) => csv.integer(pod_read_unaligned::<i32>(cell)),
                (Scalar::Flag, cell) => csv.integer(cell[0]),
                _ => unreachable!("no column is a {scalar:?}"),
            };
        }
        csv.end_row()
    }
}
