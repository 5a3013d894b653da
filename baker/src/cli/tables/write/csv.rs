//! Writes rows as CSV, a cell at a time.

use std::io::{self, BufWriter, IntoInnerError, Write};

pub struct CsvWriter<W: Write> {
    file: BufWriter<W>,
    /// With a comma after each cell.
    row: String,
}

impl<W: Write> CsvWriter<W> {
    pub fn new<'a>(file: W, names: impl IntoIterator<Item = &'a str>) -> io::Result<Self> {
        let mut csv = Self { file: BufWriter::with_capacity(1 << 18, file), row: String::new() };
        names.into_iter().fold(&mut csv, Self::plain).end_row()?;
        Ok(csv)
    }

    /// A cell that needs no quotes.
    pub fn plain(&mut self, cell: &str) -> &mut Self {
        self.row.extend([cell, ","]);
        self
    }

    /// With the fewest digits that read back as the same number of its type.
    pub fn float(&mut self, value: impl ryu::Float) -> &mut Self {
        self.plain(ryu::Buffer::new().format(value))
    }

    pub fn integer(&mut self, value: impl itoa::Integer) -> &mut Self {
        self.plain(itoa::Buffer::new().format(value))
    }

    /// Text from a scene.
    pub fn name(&mut self, name: &str) -> &mut Self {
        if name.is_empty() {
            return self.plain("");
        }
        self.row.push('"');
        // An apostrophe keeps a spreadsheet from finding a formula. One that splits rows elsewhere does not see the quotes.
        for cell in name.split_inclusive([';', '\t', '\n', '\r']) {
            let start =
                cell.trim_start_matches(|character: char| character.is_whitespace() || character == '"');
            self.row.extend(start.starts_with(['=', '+', '-', '@']).then_some('\''));
            self.row += &cell.replace('"', "\"\"");
        }
        self.row.push('"');
        self.plain("")
    }

    pub fn end_row(&mut self) -> io::Result<()> {
        self.row.pop();
        self.row.push('\n');
        self.file.write_all(self.row.as_bytes()).map(|()| self.row.clear())
    }

    pub fn finish(self) -> io::Result<W> {
        self.file.into_inner().map_err(IntoInnerError::into_error)
    }
}

#[test]
fn no_piece_of_a_name_is_a_formula() {
    let mut csv = CsvWriter::new(Vec::new(), []).unwrap();
    csv.name("a;=1+1").name("=b\t \"@c;d").end_row().unwrap();
    assert_eq!(csv.finish().unwrap(), b"\n\"a;'=1+1\",\"'=b\t' \"\"@c;d\"\n");
}
