//! The rows of a numpy array, in either memory order.

use npyz::TypeChar;

use super::npy::NpyFile;
use crate::cli::tables::error::Fault;
use crate::cli::tables::schema::Schema;

/// Rows decoded at a time: few enough to stay in the processor's cache.
const BLOCK_ROWS: u64 = 4096;

pub struct NpyRows {
    pub rows: u64,
    pub is_f32: bool,
    file: NpyFile,
    schema: &'static Schema,
    columns: usize,
    next_row: u64,
}

impl NpyRows {
    pub fn new(mut file: NpyFile, schema: &'static Schema) -> Result<Self, Fault> {
        let is_f32 = match file.number() {
            // numpy picks integers for rays typed without a decimal point.
            Some((sort @ (TypeChar::Float | TypeChar::Int), size @ (4 | 8))) if size == file.size => {
                (sort, size) == (TypeChar::Float, 4)
            }
            _ => return Err(Fault::ElementType(file.dtype.descr())),
        };
        let fits = |columns: u64| usize::try_from(columns).is_ok_and(|columns| schema.fits_unnamed(columns));
        let (rows, columns) = match file.shape[..] {
            // What numpy makes of an empty list, and of one row on its own.
            [0] => (0, schema.required.len()),
            [columns] if fits(columns) => (1, columns as usize),
            [rows, columns] if fits(columns) => (rows, columns as usize),
            _ => return Err(Fault::Shape { shape: file.shape, schema }),
        };
        file.check_length(false)?;
        Ok(Self { rows, is_f32, file, schema, columns, next_row: 0 })
    }

    pub fn read(&mut self, at_most: usize, mut visit: impl FnMut(&[f64])) -> Result<(), Fault> {
        let end = self.rows.min(self.next_row.saturating_add(at_most as u64));
        let (mut row, mut block, columns) = (self.schema.default_row(), Vec::new(), self.columns);
        while self.next_row < end {
            let count = BLOCK_ROWS.min(end - self.next_row) as usize;
            block.clear();
            let (row_stride, column_stride) = if self.file.is_fortran {
                for column in 0..columns as u64 {
                    self.append(column * self.rows + self.next_row, count, &mut block)?;
                }
                (1, count)
            } else {
                self.append(self.next_row * columns as u64, count * columns, &mut block)?;
                (columns, 1)
            };
            for index in 0..count {
                for (column, value) in row[..columns].iter_mut().enumerate() {
                    *value = block[index * row_stride + column * column_stride];
                }
                visit(&row);
            }
            self.next_row += count as u64;
        }
        self.file.check_length(end == self.rows)
    }

    fn append(&mut self, first: u64, count: usize, values: &mut Vec<f64>) -> Result<(), Fault> {
        let bytes = self.file.read(first, count as u64)?;
        self.file.decode(&bytes, |number| {
            values.push(number.real());
            Some(())
        });
        Ok(())
    }
}
