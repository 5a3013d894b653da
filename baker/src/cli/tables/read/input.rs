//! Opens a table, from a file or a pipe, and tells its format.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use super::csv::CsvReader;
use super::npy::NpyFile;
use super::npy_rows::NpyRows;
use super::ply::PlyRows;
use crate::cli::tables::error::Fault;
use crate::cli::tables::format::Format;
use crate::cli::tables::schema::Schema;

const NPY_MAGIC: &[u8] = b"\x93NUMPY";

pub enum Rows {
    Npy(NpyRows),
    Csv(Box<CsvReader>),
    Ply(Box<PlyRows>),
}

impl Rows {
    /// `-` is standard input.
    pub fn open(path: &Path, schema: &'static Schema) -> Result<Rows, Fault> {
        if path == Path::new("-") {
            return Rows::by_content(io::stdin(), schema);
        }
        if path.is_dir() {
            return Err(Fault::Folder);
        }
        let file = File::open(path)?;
        let is_any_text =
            |name: &std::ffi::OsStr| ["tsv", "txt"].iter().any(|it| name.eq_ignore_ascii_case(it));
        if !file.metadata()?.is_file() || path.extension().is_none_or(is_any_text) {
            return Rows::by_content(file, schema);
        }
        Ok(match Format::of(path)? {
            Format::Npy => Rows::Npy(NpyRows::new(NpyFile::of_file(file)?, schema)?),
            Format::Ply => Rows::Ply(Box::new(PlyRows::new(file, schema)?)),
            Format::Csv => Rows::Csv(Box::new(CsvReader::new(file, schema)?)),
        })
    }

    fn by_content(mut stream: impl Read + Send + 'static, schema: &'static Schema) -> Result<Rows, Fault> {
        let mut start = Vec::new();
        stream.by_ref().take(NPY_MAGIC.len() as u64).read_to_end(&mut start)?;
        let is_ply = matches!(start[..], [b'p', b'l', b'y', b'\n' | b'\r', ..]);
        let (is_array, whole) = (start == NPY_MAGIC, Cursor::new(start).chain(stream));
        Ok(match is_array {
            true => Rows::Npy(NpyRows::new(NpyFile::of_stream(whole)?, schema)?),
            false if is_ply => Rows::Ply(Box::new(PlyRows::new(whole, schema)?)),
            false => Rows::Csv(Box::new(CsvReader::new(whole, schema)?)),
        })
    }
}
