//! Numbers as any locale writes them.

use crate::cli::tables::error::Fault;

const MINUS_SIGNS: [char; 2] = ['\u{2212}', '\u{2013}'];
/// Between thousands, whatever the decimal mark. A plain space is not one, as it may part two values.
const GROUP_MARKS: [char; 5] = ['\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

/// What a number shows of its table's decimal mark.
#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Unknown,
    Point,
    Comma,
    /// As in `1,234`, which may be over a thousand.
    PerhapsComma,
}

/// Reads one table's numbers, which must agree on their decimal mark.
#[derive(Default)]
pub struct Numbers {
    has_point: bool,
    has_comma: bool,
    /// The refusal of the first number like `1,234`. Another may yet show that it was read rightly.
    doubt: Option<Fault>,
}

impl Numbers {
    pub fn read(&mut self, cell: &[u8], column: &'static str, line: u64) -> Result<f64, Fault> {
        let text = || String::from_utf8_lossy(cell).into_owned();
        let (value, mark) = match str::from_utf8(cell).ok().and_then(parse) {
            Some(parsed) => parsed,
            None if cell.is_empty() => return Err(Fault::EmptyCell(column).on_line(line)),
            None => return Err(Fault::NotANumber { column, text: text() }.on_line(line)),
        };
        self.has_point |= mark == Mark::Point;
        self.has_comma |= mark == Mark::Comma;
        if mark == Mark::PerhapsComma && self.doubt.is_none() {
            self.doubt = Some(Fault::Comma { column, text: text() }.on_line(line));
        }
        match (self.has_point, self.has_comma) {
            (true, true) => Err(Fault::TwoMarks { column, text: text() }.on_line(line)),
            (true, false) => self.finish().map(|()| value),
            (false, _) => Ok(value),
        }
    }

    /// For when no more can be learnt of the decimal mark.
    pub fn finish(&mut self) -> Result<(), Fault> {
        self.doubt.take_if(|_| !self.has_comma).map_or(Ok(()), Err)
    }
}

pub fn is_numeric(cell: &str) -> bool {
    parse(cell).is_some()
}

fn parse(cell: &str) -> Option<(f64, Mark)> {
    let mark = |text: &str| if text.bytes().any(|byte| byte == b'.') { Mark::Point } else { Mark::Unknown };
    let plain = |text: &str| Some((text.parse().ok()?, mark(text)));
    plain(cell).or_else(|| {
        let ascii = |character| if MINUS_SIGNS.contains(&character) { '-' } else { narrow(character) };
        let text: String = cell.trim().chars().map(ascii).collect();
        plain(&text).or_else(|| match (with_marks(&text, ',', '.'), with_marks(&text, '.', ',')) {
            (Some(value), Some(other)) => {
                Some((value, if value == other { Mark::Unknown } else { Mark::PerhapsComma }))
            }
            (Some(value), None) => Some((value, Mark::Comma)),
            (None, other) => Some((other?, Mark::Point)),
        })
    })
}

fn with_marks(text: &str, decimal: char, thousands: char) -> Option<f64> {
    let (whole, fraction) = text.split_once(decimal).unwrap_or((text, "0"));
    let is_mark = |character| character == thousands || GROUP_MARKS.contains(&character);
    if let Some((first, others)) = whole.trim_start_matches(['-', '+']).split_once(is_mark) {
        let leads = (1..=3).contains(&first.len()) && !first.starts_with('0');
        (leads && others.split(is_mark).all(|group| group.len() == 3)).then_some(())?;
    }
    let is_digit = |character: char| character.is_ascii_digit();
    (whole.ends_with(is_digit) && fraction.starts_with(is_digit)).then_some(())?;
    (whole.replace(is_mark, "") + "." + fraction).parse().ok()
}

/// East Asian keyboards type ASCII's characters in a wide form.
pub fn narrow(character: char) -> char {
    match character {
        '！'..='～' => char::from((u32::from(character) - u32::from('！')) as u8 + b'!'),
        _ => character,
    }
}
