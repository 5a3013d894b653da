//! Reads the rows of a CSV file, as numpy, pandas, spreadsheets and people write it.

use std::io::Read;
use std::mem;

use super::doubts::Doubts;
use super::header::Layout;
use super::number::Numbers;
use super::preamble::Preamble;
use super::text::{TextRows, is_comment};
use crate::cli::tables::error::Fault;
use crate::cli::tables::schema::Schema;

pub struct CsvReader {
    rows: TextRows,
    schema: &'static Schema,
    separator: u8,
    pub layout: Layout,
    numbers: Numbers,
    /// The preamble ended on a row of data, which has not been visited yet.
    first_row_waits: bool,
    /// Of the first column that is read, so far.
    sum: f64,
    pub doubts: Doubts,
}

impl CsvReader {
    pub fn new(text: impl Read + Send + 'static, schema: &'static Schema) -> Result<Self, Fault> {
        let mut rows = TextRows::new(text, schema.required.len());
        let Preamble { separator, layout, has_rows, doubts } = Preamble::read(&mut rows, schema)?;
        let numbers = Numbers::default();
        Ok(Self { rows, schema, separator, layout, numbers, first_row_waits: has_rows, sum: 0.0, doubts })
    }

    pub fn read(&mut self, at_most: usize, mut visit: impl FnMut(&[f64])) -> Result<(), Fault> {
        let mut row = self.schema.default_row();
        for _ in 0..at_most {
            if !self.advance()? {
                return self.numbers.finish();
            }
            self.parse(&mut row)?;
            self.doubts.see_row(row[0]);
            visit(&row);
        }
        Ok(())
    }

    /// Moves to the next row of data, and splits it. False at the end.
    fn advance(&mut self) -> Result<bool, Fault> {
        let mut hollow_rows = 0;
        while mem::take(&mut self.first_row_waits) || self.rows.advance()? {
            if is_comment(self.rows.row()) {
                continue;
            }
            self.rows.split(self.separator)?;
            if self.rows.cells().all(<[u8]>::is_empty) {
                hollow_rows += u64::from(self.rows.cells().count() > 1);
            } else if !self.rows.cells().next().is_some_and(is_comment) {
                self.doubts.hollow_rows += hollow_rows;
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn parse(&mut self, row: &mut [f64]) -> Result<(), Fault> {
        let line = self.rows.line;
        self.check_width().map_err(|fault| fault.on_line(line))?;
        for (cell, column) in self.rows.cells().zip(&self.layout.columns) {
            if let Some((index, name)) = *column {
                row[index] = self.numbers.read(cell, name, line)?;
            }
        }
        if self.is_totals(row[0]) {
            return Err(Fault::Totals.on_line(line));
        }
        self.sum += row[0];
        Ok(())
    }

    /// A spreadsheet's totals pass for data where their label is in a column that is ignored.
    fn is_totals(&self, first_value: f64) -> bool {
        let is_label = |cell: &[u8]| {
            ["total", "totals", "sum"].iter().any(|it| cell.eq_ignore_ascii_case(it.as_bytes()))
        };
        self.rows.cells().next().is_some_and(is_label) && first_value as f32 == self.sum as f32
    }

    /// A cell too many or too few, as from a decimal comma, would shift values into the wrong columns.
    fn check_width(&self) -> Result<(), Fault> {
        let Layout { columns, padded_len } = &self.layout;
        let (found, expected) = (self.rows.cells().count(), columns.len());
        let surplus_is_empty = || self.rows.cells().skip(expected).all(<[u8]>::is_empty);
        // After a column that is ignored, an empty cell may be that column's own, pushed along.
        let may_pad = found == *padded_len || columns.last().is_some_and(Option::is_some);
        let fits = found == expected || (found > expected && surplus_is_empty() && may_pad);
        if fits { Ok(()) } else { Err(Fault::Ragged { found, expected }) }
    }
}
