//! The lines and numbers of a PLY file, from memory or from a stream.

use std::io::BufRead;

use crate::import::fault::{Fault, Result, refuse};
use crate::import::files::unreadable;
use crate::import::text::{self, Words, is_space};

/// A row is a line, and all of a mesh's strips may be one row.
const MAX_LINE_BYTES: usize = 1 << 28;

#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    Text,
    LittleEndian,
    BigEndian,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scalar {
    Signed(u8),
    Unsigned(u8),
    Float(u8),
}

impl Scalar {
    pub fn bytes(self) -> usize {
        let (Scalar::Signed(bytes) | Scalar::Unsigned(bytes) | Scalar::Float(bytes)) = self;
        bytes.into()
    }

    /// Of a word whose highest bytes it is.
    #[inline(always)]
    fn value(self, word: u64) -> f64 {
        let rest = 64 - 8 * self.bytes() as u32;
        match self {
            Scalar::Signed(_) => (word.cast_signed() >> rest) as f64,
            Scalar::Unsigned(8) => word as f64,
            Scalar::Unsigned(_) => (word >> rest).cast_signed() as f64,
            Scalar::Float(4) => f32::from_bits((word >> 32) as u32).into(),
            Scalar::Float(_) => f64::from_bits(word),
        }
    }
}

pub struct Source<R> {
    input: R,
    pub encoding: Encoding,
    /// How much has been read.
    pub offset: u64,
    line: Vec<u8>,
    line_number: u64,
    /// How much of the line has been used.
    used: usize,
    /// Whether a CR ends a line by itself, as the first tells.
    has_lone_returns: bool,
}

impl<R: BufRead> Source<R> {
    pub fn new(input: R) -> Source<R> {
        Source {
            input,
            encoding: Encoding::Text,
            offset: 0,
            line: Vec::new(),
            line_number: 0,
            used: 0,
            has_lone_returns: false,
        }
    }

    /// Says where the reading has come to.
    pub fn locate(&self, fault: Fault) -> Fault {
        match self.encoding {
            Encoding::Text => fault.at(format_args!("line {}", self.line_number)),
            _ => fault.at(format_args!("offset {}", self.offset)),
        }
    }

    fn consume(&mut self, bytes: usize) {
        self.input.consume(bytes);
        self.offset += bytes as u64;
    }

    /// The next, or `None` at the end.
    pub fn line(&mut self) -> Result<Option<Words<'_>>> {
        let found = self.next_line()?;
        self.used = self.line.len();
        Ok(found.then_some(Words(&self.line)))
    }

    fn next_line(&mut self) -> Result<bool> {
        self.line.clear();
        self.used = 0;
        while let ready @ [_, ..] = self.input.fill_buf().map_err(unreadable)? {
            let end = memchr::memchr2(b'\n', b'\r', ready).map(|end| (end, ready[end]));
            let length = end.map_or(ready.len(), |(end, _)| end);
            if self.line.len() + length > MAX_LINE_BYTES {
                refuse!(TooLarge, "the next line is over the limit of {MAX_LINE_BYTES} bytes");
            }
            self.line.extend_from_slice(&ready[..length]);
            self.consume(length + usize::from(end.is_some()));
            let Some((_, end)) = end else { continue };
            if end == b'\r' && !self.has_lone_returns {
                let has_feed = self.input.fill_buf().map_err(unreadable)?.starts_with(b"\n");
                self.has_lone_returns = !has_feed && self.line_number == 0;
                self.consume(has_feed.into());
            }
            self.line_number += 1;
            return Ok(true);
        }
        self.line_number += u64::from(!self.line.is_empty());
        Ok(!self.line.is_empty())
    }

    #[inline(always)]
    pub fn number(&mut self, scalar: Scalar) -> Result<f64> {
        if self.encoding == Encoding::Text {
            return self.number_in_text();
        }
        let bytes = match self.input.fill_buf().map_err(unreadable)?.first_chunk() {
            Some(&bytes) => {
                self.consume(scalar.bytes());
                bytes
            }
            None => self.last_bytes(scalar.bytes())?,
        };
        Ok(scalar.value(match self.encoding {
            Encoding::BigEndian => u64::from_be_bytes(bytes),
            _ => u64::from_le_bytes(bytes) << (64 - 8 * scalar.bytes()),
        }))
    }

    /// Those of the buffer, or of the file.
    #[cold]
    fn last_bytes(&mut self, count: usize) -> Result<[u8; 8]> {
        let mut bytes = [0; 8];
        for byte in &mut bytes[..count] {
            *byte = self.input.fill_buf().map_err(unreadable)?.first().copied().map_or_else(cut_short, Ok)?;
            self.consume(1);
        }
        Ok(bytes)
    }

    fn number_in_text(&mut self) -> Result<f64> {
        loop {
            let mut words = Words(&self.line[self.used..]);
            if let Some(word) = words.next() {
                self.used = self.line.len() - words.0.len();
                return text::number(word);
            } else if !self.next_line()? {
                return cut_short();
            }
        }
    }

    /// In text, a row may go on over several lines, but ends with one.
    #[inline]
    pub fn end_row(&mut self) -> Result<()> {
        if !self.line[self.used..].iter().all(is_space) {
            refuse!(
                Invalid,
                "this row has more values than the header gives it, or the one before has fewer"
            );
        }
        Ok(())
    }

    /// Fails unless what is left is padding.
    pub fn end(&mut self) -> Result<()> {
        while self.next_line()? {
            if !self.line.iter().all(|&byte| byte <= b' ') {
                refuse!(Invalid, "the PLY file goes on after all the rows that its header counts");
            }
        }
        Ok(())
    }
}

fn cut_short<T>() -> Result<T> {
    refuse!(Invalid, "the PLY file is cut short")
}
