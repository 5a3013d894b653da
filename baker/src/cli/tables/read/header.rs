//! Tells what a row at the top of a CSV file is, and which column is which.

use super::number::is_numeric;
use super::units;
use crate::cli::tables::error::Fault;
use crate::cli::tables::schema::Schema;

/// In order of preference.
pub const SEPARATORS: [char; 4] = [',', ';', '\t', ' '];

/// What stands for a value that is missing, and so is no heading.
const MISSING: [&str; 6] = ["na", "nat", "none", "null", "nil", "missing"];

/// The separator of a line such as `sep=;`, which Excel obeys.
pub fn stated_separator(line: &str) -> Option<u8> {
    let (word, rest) = line.trim_start_matches('"').split_once('=')?;
    let (&separator, rest) = rest.as_bytes().split_first()?;
    let is_usable = matches!(separator, b',' | b';' | b'\t' | b' ' | b'|' | b':');
    (word.eq_ignore_ascii_case("sep") && is_usable && !rest.iter().any(u8::is_ascii_alphanumeric))
        .then_some(separator)
}

/// How many cells are numbers or column names. The right separator gives the most.
pub fn sense(cells: &[String], schema: &Schema) -> usize {
    cells.iter().filter(|cell| is_numeric(cell)).count() + column_count(cells, schema)
}

pub fn column_count(cells: &[String], schema: &Schema) -> usize {
    cells.iter().filter(|cell| is_column(cell, schema)).count()
}

/// A comment may list the columns, as `numpy.savetxt` writes its header.
pub fn words_in_comment(comment: &str) -> Vec<String> {
    let list = comment.rsplit(['#', ':']).next().unwrap_or(comment);
    let words = list.trim().split(SEPARATORS).filter(|word| !word.is_empty());
    with_units_joined(&Vec::from_iter(words.map(str::to_owned)))
}

/// Prose may mention a column or two.
pub fn is_list_of_columns(words: &[String], schema: &Schema) -> bool {
    column_count(words, schema) >= schema.required.len().div_ceil(2).max(2)
}

/// Where spaces separate, `ox (m)` has come apart.
pub fn with_units_joined(words: &[String]) -> Vec<String> {
    let belong_together =
        |name: &String, next: &String| !name.starts_with(['(', '[']) && next.starts_with(['(', '[']);
    words.chunk_by(belong_together).map(|parts| parts.join(" ")).collect()
}

/// Whether a row is data rather than a header or a title.
pub fn is_data(cells: &[String], schema: &Schema) -> bool {
    let numbers = cells.iter().filter(|cell| is_numeric(cell)).count();
    let starts_like_number = |cell: &String| cell.starts_with(|c: char| c.is_ascii_digit() || c == '-');
    column_count(cells, schema) == 0
        && (2 * numbers > filled_len(cells) || cells.iter().all(starts_like_number))
}

/// Whether a row has a cell for each required column.
pub fn is_wide(cells: &[String], schema: &Schema) -> bool {
    filled_len(cells) >= schema.required.len()
}

pub fn is_title(cells: &[String], schema: &Schema) -> bool {
    !is_wide(cells, schema) && !is_data(cells, schema) && column_count(cells, schema) == 0
}

/// Whether a row has units, and nothing else but the marks of having none.
pub fn is_units(cells: &[String]) -> bool {
    let is_unit = |cell: &String| units::words(cell).concat().len() == 1 && units::of(cell).is_some();
    let is_no_unit = |cell: &String| matches!(&*units::words(cell).concat().concat(), "" | "1");
    cells.iter().any(is_unit) && cells.iter().all(|cell| is_unit(cell) || is_no_unit(cell))
}

/// Where the schema's columns are in a file's rows.
#[derive(Default)]
pub struct Layout {
    /// For each of the file's columns, its index and name in the schema, or `None` to ignore it.
    pub columns: Vec<Option<(usize, &'static str)>>,
    /// The columns, counting empty ones at the end.
    pub padded_len: usize,
}

impl Layout {
    pub fn named(header: &[String], schema: &'static Schema) -> Result<Self, Fault> {
        // A column `z_m` is some other one, where there is a `z`.
        let names = Vec::from_iter(header.iter().map(|cell| plain_names(cell)));
        let is_taken = |name: &str| names.iter().any(|[whole, _]| whole == name);
        let find = |[whole, stem]: &[String; 2]| {
            schema.names().enumerate().find(|&(_, name)| name == whole || name == stem && !is_taken(name))
        };
        let columns: Vec<_> = names[..filled_len(header)].iter().map(find).collect();
        if columns.iter().all(Option::is_none) {
            return Err(Fault::unknown_header(header, schema));
        }
        for (index, name) in schema.names().enumerate() {
            match columns.iter().filter(|&&column| column == Some((index, name))).count() {
                0 if index < schema.required.len() => return Err(Fault::MissingColumn { name, schema }),
                0 | 1 => {}
                _ => return Err(Fault::RepeatedColumn(name)),
            }
        }
        Ok(Self { columns, padded_len: header.len() })
    }

    /// A comment may go on after the names, as in `x y z in metres`.
    pub fn commented(names: &[String], first_row: &[String], schema: &'static Schema) -> Result<Self, Fault> {
        let names = Vec::from_iter(names.iter().filter(|name| !plain_name(name).is_empty()).cloned());
        let (listed, rest) = names.split_at(filled_len(first_row).min(names.len()));
        let is_prose = column_count(listed, schema) == listed.len() && column_count(rest, schema) == 0;
        Layout::named(if is_prose { listed } else { &names }, schema)
    }

    /// The cells of the columns that are read, each with its column's name.
    pub fn read_cells<'a>(&self, cells: &'a [String]) -> impl Iterator<Item = (&'static str, &'a str)> {
        self.columns.iter().zip(cells).filter_map(|(column, cell)| Some((column.as_ref()?.1, cell.as_str())))
    }

    /// Whether a row below the header gives units or descriptions. Faulty or missing data must not pass for that.
    pub fn is_labels(&self, cells: &[String]) -> bool {
        let cells = Vec::from_iter(self.read_cells(cells).map(|(_, cell)| cell.to_owned()));
        let is_label = |cell: &String| {
            !cell.contains(|c: char| c.is_numeric() || "#?".contains(c))
                && !is_numeric(cell)
                && !MISSING.contains(&&*units::words(cell).concat().concat())
        };
        is_units(&cells) || filled_len(&cells) > 0 && cells.iter().all(is_label)
    }

    /// The `header`'s ignored names, if they could be meant for a column that it lacks. An index has none.
    pub fn possible_misspellings(&self, header: &[String], schema: &Schema) -> Vec<String> {
        let lacks_a_column = self.columns.iter().flatten().count() < schema.names().count();
        let is_name = |cell: &&String| !matches!(&*plain_name(cell), "" | "unnamed0");
        let ignored = header.iter().filter(|cell| lacks_a_column && !is_column(cell, schema));
        ignored.filter(is_name).cloned().collect()
    }

    pub fn unnamed(first_row: &[String], schema: &'static Schema) -> Result<Self, Fault> {
        let found = filled_len(first_row);
        let filled = first_row.iter().filter(|cell| !cell.is_empty());
        if found > 1 && filled.enumerate().all(|(index, cell)| *cell == index.to_string()) {
            return Err(Fault::NumberedColumns(schema));
        }
        if !schema.fits_unnamed(found) {
            return Err(Fault::UnnamedColumns { found, schema });
        }
        let columns = schema.names().enumerate().take(found).map(Some).collect();
        Ok(Self { columns, padded_len: first_row.len() })
    }
}

/// `T_max (m)` is `tmax`. Were it taken for some other column, its values would be dropped without a word.
fn plain_name(cell: &str) -> String {
    units::words(cell)[0].concat()
}

/// That, and the same without a unit at its end.
fn plain_names(cell: &str) -> [String; 2] {
    [plain_name(cell), units::without_suffix(&units::words(cell)[0]).concat()]
}

fn is_column(cell: &str, schema: &Schema) -> bool {
    plain_names(cell).iter().any(|plain| schema.names().any(|name| name == plain))
}

/// The number of cells, less the empty ones at the end.
pub fn filled_len(cells: &[String]) -> usize {
    cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
}
