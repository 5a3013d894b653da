//! Lines, words and numbers. They stay bytes, since these formats have no encoding and only their names need one.

use std::borrow::Cow;

use encoding_rs::Encoding;

use super::fault::{Fault, Result, quoted, refuse};

/// How much text a thread takes at a time.
const CHUNK_BYTES: usize = 1 << 20;

/// What follows a byte-order mark, as UTF-8. With none, the bytes are as they were.
pub fn unmarked(bytes: &[u8]) -> Cow<'_, [u8]> {
    match Encoding::for_bom(bytes) {
        Some((encoding, _)) => encoding.decode(bytes).0.into_owned().into_bytes().into(),
        None => bytes.into(),
    }
}

/// Each with no line end. A CR and an LF have an empty one between them.
pub fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    let ends = memchr::memchr2_iter(b'\n', b'\r', text).chain([text.len()]);
    ends.map(move |end| &text[std::mem::replace(&mut start, end + 1)..end])
}

/// Where a piece of a text begins.
pub fn offset(text: &[u8], piece: &[u8]) -> usize {
    piece.as_ptr().addr() - text.as_ptr().addr()
}

/// Says on which line of `text` a fault is. Lines are counted only then.
pub fn on_line(text: &[u8], piece: &[u8]) -> impl Fn(Fault) -> Fault {
    move |fault| {
        let count = |end| memchr::memchr_iter(end, &text[..offset(text, piece)]).count();
        fault.at(format_args!("line {}", 1 + count(b'\n').max(count(b'\r'))))
    }
}

/// Pieces to read side by side. Each but the last ends with a line that `may_end`.
pub fn chunks(mut text: &[u8], may_end: impl Fn(&[u8]) -> bool) -> Vec<&[u8]> {
    let mut chunks = Vec::new();
    while !text.is_empty() {
        let mut whole_lines = lines(&text[CHUNK_BYTES.min(text.len())..]).skip(1);
        let last = whole_lines.find(|line| !line.is_empty() && may_end(line));
        let end = last.map_or(text.len(), |line| offset(text, line) + line.len());
        chunks.extend(text.split_off(..end));
    }
    chunks
}

pub fn name(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// For a message.
pub fn shown(bytes: &[u8]) -> String {
    quoted(&name(&bytes[..bytes.len().min(60)]))
}

/// Controls count too, such as the one that DOS ended a file with.
pub fn is_space(byte: &u8) -> bool {
    (1..=b' ').contains(byte)
}

/// What is left of a line.
#[derive(Clone, Copy)]
pub struct Words<'a>(pub &'a [u8]);

impl<'a> Words<'a> {
    /// With no spaces around it.
    pub fn rest(self) -> &'a [u8] {
        let start = self.0.iter().position(|byte| !is_space(byte)).unwrap_or(self.0.len());
        &self.0[start..self.0.iter().rposition(|byte| !is_space(byte)).map_or(start, |last| last + 1)]
    }

    /// The next word in lower case. Where it is too long for a keyword, its start.
    pub fn keyword<'k>(&mut self, room: &'k mut [u8; 16]) -> &'k [u8] {
        let word = self.next().unwrap_or_default();
        room.iter_mut().zip(word).for_each(|(place, letter)| *place = letter.to_ascii_lowercase());
        &room[..word.len().min(16)]
    }
}

impl<'a> Iterator for Words<'a> {
    type Item = &'a [u8];

    #[inline]
    fn next(&mut self) -> Option<&'a [u8]> {
        self.0 = &self.0[self.0.iter().position(|byte| !is_space(byte))?..];
        self.0.split_off(..self.0.iter().position(is_space).unwrap_or(self.0.len()))
    }
}

#[inline]
pub fn number(word: &[u8]) -> Result<f64> {
    fast_float2::parse(word).or_else(|_| odd_number(word))
}

#[cold]
fn odd_number(word: &[u8]) -> Result<f64> {
    // As Microsoft's C writes those that are not finite: 1.#INF, -1.#IND and -nan(ind).
    if [&b"1.#"[..], b"nan("].iter().any(|start| word.strip_prefix(b"-").unwrap_or(word).starts_with(start)) {
        return Ok(f64::NAN);
    }
    let advice =
        if word.contains(&b',') { "; export the file with decimal points, and no commas" } else { "" };
    refuse!(Invalid, "{} is not a number{advice}", shown(word))
}

/// The three coordinates of a vertex.
#[inline]
pub fn point<'a>(words: &mut impl Iterator<Item = &'a [u8]>) -> Result<[f64; 3]> {
    let mut next = || match words.next() {
        Some(word) => number(word),
        None => refuse!(Invalid, "this needs three numbers; the line or the file is cut short"),
    };
    Ok([next()?, next()?, next()?])
}
