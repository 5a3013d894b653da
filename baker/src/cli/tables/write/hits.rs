//! Writes the fields of a query to a table.

use std::fs::File;
use std::io;
use std::path::Path;

use bytemuck::{cast_slice, pod_read_unaligned};
use raykiln_cache_format::PendingFile;
use raykiln_loader::{Field, GltfIds, Scalar};

use super::csv::CsvWriter;
use super::npy::{self, NpyWriter, Record};
use crate::tables::error::{Fault, TableError};
use crate::tables::format::Format;

/// The columns that follow those of [`Field::Hit`].
const GLTF_IDS: [&str; 5] = ["node", "mesh", "primitive", "material", "primitive_triangle"];

/// Streams results into a `.npy` or `.csv` file, which appears whole or not at all.
pub struct HitWriter {
    // Dropped before `draft`, since Windows keeps a file that is open.
    sink: Sink,
    draft: PendingFile,
    fields: Vec<Field>,
}

enum Sink {
    Npy(Box<NpyWriter>),
    Csv(CsvWriter<File>, Vec<(&'static str, Scalar)>),
}

impl HitWriter {
    /// Starts a temporary file beside `path`, which is left as it is until [`finish`](Self::finish).
    pub fn create(path: &Path, fields: &[Field]) -> Result<Self, TableError> {
        Self::start_draft(path, fields).map_err(|fault| fault.in_file(path))
    }

    fn start_draft(path: &Path, fields: &[Field]) -> Result<Self, Fault> {
        if path.is_dir() {
            return Err(Fault::Folder);
        }
        let ids = GLTF_IDS.map(|name| (name, Scalar::Integer));
        let columns = |&field: &Field| [field.columns(), if field == Field::Hit { &ids } else { &[] }];
        let columns = Vec::from_iter(fields.iter().flat_map(columns)).concat();
        let (format, draft) = (Format::of_output(path)?, PendingFile::create(path)?);
        // `npyz` keeps its writer, so it gets a handle of its own.
        let file = draft.file().try_clone()?;
        let sink = match format {
            Format::Npy => Sink::Npy(Box::new(npy::begin_rows(file, &columns)?)),
            Format::Csv => Sink::Csv(CsvWriter::new(file, columns.iter().map(|&(name, _)| name))?, columns),
        };
        Ok(Self { sink, draft, fields: fields.to_vec() })
    }

    /// Appends a row for each ray, from an array for each field. A hit needs its `ids`; any that it lacks is -1.
    pub fn write(&mut self, arrays: &[&[u8]], ids: &[Option<GltfIds>]) -> Result<(), TableError> {
        let ids = Vec::from_iter(ids.iter().copied().map(gltf_columns));
        let mut pieces = Vec::new();
        for (&field, &array) in self.fields.iter().zip(arrays) {
            pieces.push((array, field.bytes()));
            pieces.extend((field == Field::Hit).then(|| (cast_slice(&ids), size_of::<[u32; 5]>())));
        }
        let rays = arrays[0].len() / self.fields[0].bytes();
        assert!(pieces.iter().all(|(array, size)| array.len() == rays * size), "one of each for each ray");
        let mut row = Record(Vec::new());
        for ray in 0..rays {
            row.0.clear();
            pieces.iter().for_each(|&(array, size)| row.0.extend_from_slice(&array[ray * size..][..size]));
            self.sink.push(&row).map_err(|error| Fault::Io(error).in_file(self.draft.path()))?;
        }
        Ok(())
    }

    /// Puts the file in place. A writer that is dropped instead leaves nothing behind.
    pub fn finish(self) -> Result<(), TableError> {
        let path = self.draft.path().to_owned();
        let flushed = match self.sink {
            Sink::Npy(npy) => npy.finish(),
            Sink::Csv(csv, _) => csv.finish().map(drop),
        };
        flushed.map_err(|error| Fault::Io(error).in_file(&path))?;
        self.draft.publish().map_err(|error| Fault::from(error).in_file(&path))
    }
}

impl Sink {
    fn push(&mut self, row: &Record) -> io::Result<()> {
        let (csv, columns, mut rest) = match self {
            Sink::Npy(npy) => return npy.push(row),
            Sink::Csv(csv, columns) => (csv, columns, &row.0[..]),
        };
        for &mut (_, scalar) in columns {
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

fn gltf_columns(ids: Option<GltfIds>) -> [u32; 5] {
    ids.map_or([u32::MAX; 5], |GltfIds { node, mesh, primitive, material, primitive_triangle, .. }| {
        [node, mesh, primitive, material.unwrap_or(u32::MAX), primitive_triangle]
    })
}
