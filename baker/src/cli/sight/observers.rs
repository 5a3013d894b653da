//! Writes where observers are.

use std::io::{self, Write};

use raykiln_cache_format::PendingFile;

use crate::destinations::Table;
use crate::tables::{CsvWriter, Format, write_array_header};

pub fn write(Table { mut file, format }: Table, points: &[[f64; 3]]) -> io::Result<PendingFile> {
    match format {
        Format::Csv => {
            let mut csv = CsvWriter::new(file, ["x", "y", "z"])?;
            for point in points {
                point.iter().fold(&mut csv, |csv, x| csv.plain(&x.to_string())).end_row()?;
            }
            csv.finish()
        }
        Format::Npy => {
            write_array_header(&mut file, "<f8", &[points.len() as u64, 3])?;
            file.write_all(bytemuck::cast_slice(points)).map(|()| file)
        }
    }
}
