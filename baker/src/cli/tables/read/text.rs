//! Splits text into rows of cells, and knows which line each came from. It never goes back, so a pipe will do.

use std::io::{BufRead, BufReader, Read};

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::number::is_numeric;
use crate::cli::tables::error::Fault;

/// A quote that is left open would otherwise take in all of the file.
const MAX_ROW_BYTES: usize = 4 << 20;

pub struct TextRows {
    input: BufReader<Box<dyn Read + Send>>,
    follows_return: bool,
    /// Whole lines that have been read, each ending in `\n`. The current row is `start..end`.
    text: Vec<u8>,
    start: usize,
    end: usize,
    /// The current row's first line, as an editor counts it, and how many it has.
    pub line: u64,
    row_lines: u64,
    /// A row of data has at least so many.
    row_numbers: usize,
    separator: u8,
    splitter: Reader,
    /// The cells of the last split, one after another, and where the first `cell_count` end.
    content: Vec<u8>,
    cell_ends: Vec<usize>,
    cell_count: usize,
}

impl TextRows {
    /// Starts before the first row.
    pub fn new(bytes: impl Read + Send + 'static, row_numbers: usize) -> Self {
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        Self {
            input: BufReader::with_capacity(1 << 16, Box::new(text)),
            follows_return: false,
            text: Vec::new(),
            start: 0,
            end: 0,
            line: 1,
            row_lines: 0,
            row_numbers,
            separator: b',',
            splitter: Reader::new(),
            content: Vec::new(),
            cell_ends: Vec::new(),
            cell_count: 0,
        }
    }

    /// Moves to the next line that is not empty. False at the end.
    pub fn advance(&mut self) -> Result<bool, Fault> {
        loop {
            (self.line, self.start) = (self.line + self.row_lines, self.end);
            if let Some(length) = self.text[self.start..].iter().position(|&byte| byte == b'\n') {
                self.end += length + 1;
            } else {
                self.text.clear();
                self.read_line()?;
                (self.start, self.end) = (0, self.text.len());
            }
            self.row_lines = 1;
            if self.row() != b"\n" {
                return Ok(!self.row().is_empty());
            }
        }
    }

    /// Adds a line to `text`, however it ends. False if there is none.
    fn read_line(&mut self) -> Result<bool, Fault> {
        let start = self.text.len();
        loop {
            let bytes = self.input.fill_buf()?;
            if std::mem::take(&mut self.follows_return) && bytes.starts_with(b"\n") {
                self.input.consume(1);
                continue;
            }
            if bytes.is_empty() && self.text.len() == start {
                return Ok(false);
            }
            let line_end = bytes.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
            self.text.extend_from_slice(&bytes[..line_end.unwrap_or(bytes.len())]);
            self.follows_return = line_end.is_some_and(|end| bytes[end] == b'\r');
            let (used, is_whole) = line_end.map_or((bytes.len(), bytes.is_empty()), |end| (end + 1, true));
            self.input.consume(used);
            if self.text.len() - start > MAX_ROW_BYTES {
                return Err(Fault::LongLine(MAX_ROW_BYTES).on_line(self.line));
            }
            if is_whole {
                self.text.push(b'\n');
                return Ok(true);
            }
        }
    }

    /// The current line or, once it is split, all the lines of its row.
    pub fn row(&self) -> &[u8] {
        &self.text[self.start..self.end]
    }

    /// Finds the cells of the row that starts on the current line. It may be split again, by another separator.
    pub fn split(&mut self, separator: u8) -> Result<(), Fault> {
        if std::mem::replace(&mut self.separator, separator) != separator {
            self.splitter = ReaderBuilder::new().delimiter(separator).build();
        }
        self.splitter.reset();
        self.cell_count = 0;
        let (mut end, mut written) = (self.start, 0);
        loop {
            let room = self.content.len().max(self.text.len() - self.start + 1);
            self.content.resize(room, 0);
            self.cell_ends.resize(room, 0);
            let (content, cell_ends) = (&mut self.content[written..], &mut self.cell_ends[self.cell_count..]);
            let (result, read, wrote, cells) =
                self.splitter.read_record(&self.text[end..], content, cell_ends);
            (end, written, self.cell_count) = (end + read, written + wrote, self.cell_count + cells);
            if result == ReadRecordResult::Record {
                break;
            }
            if end - self.start > MAX_ROW_BYTES || !self.read_line()? {
                return Err(Fault::OpenQuote.on_line(self.line));
            }
        }
        (self.end, self.row_lines) = (end, self.splitter.line() - 1);
        match self.row_lines > 1 && self.untrimmed_cells().any(|cell| self.holds_a_row(cell)) {
            true => Err(Fault::OpenQuote.on_line(self.line)),
            false => Ok(()),
        }
    }

    /// Two stray quotes make one cell of all the rows between them.
    fn holds_a_row(&self, cell: &[u8]) -> bool {
        let pieces = cell.split(|&byte| byte == self.separator || byte == b'\n');
        let numbers = pieces.filter(|piece| is_numeric(&String::from_utf8_lossy(piece)));
        cell.contains(&b'\n') && numbers.count() >= self.row_numbers
    }

    fn untrimmed_cells(&self) -> impl Iterator<Item = &[u8]> {
        let (mut start, ends) = (0, &self.cell_ends[..self.cell_count]);
        ends.iter().map(move |&end| &self.content[std::mem::replace(&mut start, end)..end])
    }

    /// The cells of the last split, trimmed. A run of spaces is one separator.
    pub fn cells(&self) -> impl Iterator<Item = &[u8]> {
        self.untrimmed_cells()
            .map(<[u8]>::trim_ascii)
            .filter(|cell| self.separator != b' ' || !cell.is_empty())
    }

    pub fn texts(&self) -> Vec<String> {
        self.cells().map(|cell| String::from_utf8_lossy(cell).into_owned()).collect()
    }
}

/// A comment has a space after its `#`, unlike a spreadsheet's `#N/A`, which must not pass unnoticed.
pub fn is_comment(text: &[u8]) -> bool {
    matches!(text.trim_ascii(), [b'#'] | [b'#', b' ' | b'\t', ..])
}
