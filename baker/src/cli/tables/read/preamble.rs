//! Reads what lies above a CSV file's data: comments, a `sep=` line, titles, the header and rows of units.

use std::collections::BTreeMap;

use super::doubts::Doubts;
use super::header::{self, Layout, SEPARATORS};
use super::text::{TextRows, is_comment};
use super::units;
use crate::cli::tables::error::Fault;
use crate::cli::tables::schema::Schema;

/// Past so many, the rows are no title but a table that is not understood.
const MAX_TITLE_ROWS: usize = 100;
/// Below the header: descriptions, types and units.
const MAX_LABEL_ROWS: usize = 3;

/// What the top of a file says about its rows.
pub struct Preamble {
    pub separator: u8,
    pub layout: Layout,
    /// Whether the reader is left on a row of data.
    pub has_rows: bool,
    pub doubts: Doubts,
}

impl Preamble {
    pub fn read(rows: &mut TextRows, schema: &'static Schema) -> Result<Self, Fault> {
        let mut top = Top {
            schema,
            stated: None,
            titles: Vec::new(),
            commented_names: None,
            commented_units: None,
            header: None,
            hollow_rows: 0,
        };
        while rows.advance()? {
            if let Some(row) = top.next_row(rows)?
                && let Some(first_data) = top.take_in(row)?
            {
                return top.conclude(Some(first_data));
            }
        }
        top.conclude(None)
    }
}

/// A row whose separator is still in doubt.
struct Row {
    line: u64,
    /// By each separator under which its quotes close.
    splits: BTreeMap<u8, Vec<String>>,
    /// The one that makes the most sense of it.
    separator: u8,
}

impl Row {
    fn cells(&self) -> &[String] {
        &self.splits[&self.separator]
    }

    fn split_by(&self, separator: u8) -> Result<&[String], Fault> {
        self.splits.get(&separator).map(Vec::as_slice).ok_or_else(|| Fault::OpenQuote.on_line(self.line))
    }
}

#[derive(Default)]
struct Header {
    line: u64,
    separator: u8,
    /// Empty where the file names no columns.
    names: Vec<String>,
    layout: Layout,
    labels: Vec<Row>,
}

/// The rows so far.
struct Top {
    schema: &'static Schema,
    /// By a `sep=` line.
    stated: Option<u8>,
    titles: Vec<Row>,
    /// The last comments that list the columns and their units, each with its line.
    commented_names: Option<(Vec<String>, u64)>,
    commented_units: Option<(Vec<String>, u64)>,
    header: Option<Header>,
    /// Since the header.
    hollow_rows: u64,
}

impl Top {
    /// `None` for a line that has no cells.
    fn next_row(&mut self, rows: &mut TextRows) -> Result<Option<Row>, Fault> {
        let (text, line) = (String::from_utf8_lossy(rows.row()), rows.line);
        if self.header.is_none() && text.contains('\0') {
            return Err(Fault::NotText.on_line(line));
        }
        if let Some(separator) = header::stated_separator(&text) {
            self.stated = Some(separator);
            return Ok(None);
        }
        if is_comment(text.as_bytes()) {
            let words = header::words_in_comment(&text);
            if header::is_list_of_columns(&words, self.schema) {
                self.commented_names = Some((words, line));
            } else if words.iter().filter(|word| units::of(word).is_some()).count() > 1 {
                self.commented_units = Some((words, line));
            }
            return Ok(None);
        }

        let separators = self.stated.map_or(SEPARATORS.map(|it| it as u8).to_vec(), |stated| vec![stated]);
        let mut splits = BTreeMap::new();
        for &separator in &separators {
            match rows.split(separator) {
                Ok(()) => drop(splits.insert(separator, rows.texts())),
                Err(Fault::Line(_, fault)) if matches!(*fault, Fault::OpenQuote) => {}
                Err(fault) => return Err(fault),
            }
        }
        let is_hollow = |cells: &Vec<String>| cells.iter().all(String::is_empty);
        let sense = |separator: &u8| {
            (splits.get(separator)).map(|it| (header::sense(it, self.schema), is_hollow(it)))
        };
        // Of equal scores, `max_by_key` takes the last.
        let separator = separators.into_iter().rev().max_by_key(sense).unwrap_or(b',');
        // The row ends where this separator has it end.
        rows.split(separator)?;
        let cells = &splits[&separator];
        self.hollow_rows += u64::from(self.header.is_some() && cells.len() > 1 && is_hollow(cells));
        Ok((!is_hollow(cells)).then_some(Row { line, splits, separator }))
    }

    /// Gives the row back if it is the first of the data.
    fn take_in(&mut self, row: Row) -> Result<Option<Row>, Fault> {
        let Row { line, separator, .. } = row;
        let names =
            if separator == b' ' { header::with_units_joined(row.cells()) } else { row.cells().to_vec() };
        if let Ok(layout) = Layout::named(&names, self.schema) {
            // A title may mention all the columns, so the last header counts.
            self.header = Some(Header { line, separator, names, layout, labels: Vec::new() });
        } else if let Some(header) = &mut self.header {
            if header.labels.len() == MAX_LABEL_ROWS
                || !header.layout.is_labels(row.split_by(header.separator)?)
            {
                return Ok(Some(row));
            }
            header.labels.push(row);
        } else if self.titles.len() == MAX_TITLE_ROWS {
            return Err(self.refusal(&self.titles, separator));
        } else if header::is_data(row.cells(), self.schema) && header::is_wide(row.cells(), self.schema) {
            return Ok(Some(row));
        } else {
            self.titles.push(row);
        }
        Ok(None)
    }

    fn conclude(mut self, first_data: Option<Row>) -> Result<Preamble, Fault> {
        let has_rows = first_data.is_some();
        let Header { line, separator, names, layout, labels } = match (self.header.take(), first_data) {
            (Some(header), _) => header,
            (None, Some(row)) => self.implied_header(&row)?,
            (None, None) => match self.titles.last() {
                Some(last) => return Err(self.refusal(&self.titles, last.separator)),
                None => Header { separator: b',', ..Header::default() },
            },
        };

        // The row just above may head groups of columns, with a unit for each.
        let groups = self.titles.last().and_then(|row| Some((row.split_by(separator).ok()?, row.line)));
        let groups = groups.filter(|(cells, _)| header::filled_len(cells) > 1);
        let commented =
            self.commented_units.as_ref().filter(|(words, _)| words.len() == layout.columns.len());
        let labels = labels.iter().map(|row| (&row.splits[&separator][..], row.line));
        let headings = groups.into_iter().chain([(&names[..], line)]).chain(labels);
        let rows = headings.chain(commented.map(|(words, line)| (&words[..], *line)));
        let cells = |(row, line)| layout.read_cells(row).map(move |(column, cell)| (column, cell, line));
        units::check(rows.flat_map(cells))?;
        let doubts = Doubts {
            hollow_rows: if has_rows { self.hollow_rows } else { 0 },
            ignored_columns: layout.possible_misspellings(&names, self.schema),
            counted_rows: names.is_empty().then_some(0),
        };
        Ok(Preamble { separator, layout, has_rows, doubts })
    }

    /// For data that no row names the columns of.
    fn implied_header(&mut self, first_data: &Row) -> Result<Header, Fault> {
        let (schema, separator, cells) = (self.schema, first_data.separator, first_data.cells());
        let is_units = |row: &Row| row.split_by(separator).is_ok_and(header::is_units);
        let (labels, mut others): (_, Vec<_>) = self.titles.drain(..).partition(is_units);
        // One that may be a header with other names, or faulty data, is not passed over.
        others.retain(|row| {
            header::is_list_of_columns(row.cells(), schema)
                || !row.split_by(separator).is_ok_and(|cells| header::is_title(cells, schema))
        });
        if !others.is_empty() {
            return Err(self.refusal(&others, separator));
        }
        let (layout, (names, line)) = match self.commented_names.take() {
            Some((names, line)) => (Layout::commented(&names, cells, schema), (names, line)),
            None => (Layout::unnamed(cells, schema), (Vec::new(), first_data.line)),
        };
        Ok(Header { line, separator, names, layout: layout.map_err(|fault| fault.on_line(line))?, labels })
    }

    /// Blames the likeliest of some `rows` that gave no header.
    fn refusal(&self, rows: &[Row], separator: u8) -> Fault {
        let schema = self.schema;
        let likeness =
            |row: &&Row| (header::column_count(row.cells(), schema), header::is_wide(row.cells(), schema));
        let row = rows.iter().rev().max_by_key(likeness).expect("there is a row to blame");
        let cells = match row.split_by(separator) {
            Ok(cells) if header::column_count(row.cells(), schema) == 0 => cells,
            Ok(_) => row.cells(),
            Err(open_quote) => return open_quote,
        };
        let fault = match header::is_data(cells, schema) {
            true if header::is_wide(cells, schema) => None,
            true => Some(Fault::UnnamedColumns { found: header::filled_len(cells), schema }),
            false => Layout::named(cells, schema).err(),
        };
        fault.unwrap_or_else(|| Fault::unknown_header(cells, schema)).on_line(row.line)
    }
}
