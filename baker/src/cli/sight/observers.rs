//! Writes where observers are.

use std::io::{self, Write};

use raykiln_cache_format::PendingFile;
use raykiln_loader::Bundle;

use crate::cli::destinations::Table;
use crate::cli::tables::{CloudWriter, CsvWriter, Format, is_far, write_array_header};

pub fn write(
    Table { mut file, format }: Table,
    points: &[[f64; 3]],
    bundle: &Bundle,
) -> io::Result<PendingFile> {
    match format {
        Format::Csv => {
            let mut csv = CsvWriter::new(file, ["x", "y", "z"])?;
            for point in points {
                point.iter().fold(&mut csv, |csv, x| csv.plain(&x.to_string())).end_row()?;
            }
            csv.finish()
        }
        Format::Ply => {
            let mut cloud = CloudWriter::new(file.file().try_clone()?, is_far(bundle), &[])?;
            points.iter().try_for_each(|&point| cloud.push(point.into(), &[]))?;
            cloud.finish().map(|()| file)
        }
        Format::Npy => {
            write_array_header(&mut file, "<f8", &[points.len() as u64, 3])?;
            file.write_all(bytemuck::cast_slice(points)).map(|()| file)
        }
    }
}
