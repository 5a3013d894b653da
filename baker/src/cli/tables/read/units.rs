//! The units that a table gives its columns. None is converted, so they must all be the same.

use super::number::narrow;
use crate::tables::error::Fault;

/// The spellings of each, less a plural's `s`. Other words in brackets, such as `(east)`, are remarks.
const UNITS: &[&[&str]] = &[
    &["nm", "nanometre", "nanometer"],
    &["µm", "μm", "um", "micron", "micrometre", "micrometer", "мкм"],
    &["mm", "millimetre", "millimeter", "millimètre", "мм", "毫米"],
    &["cm", "centimetre", "centimeter", "centimètre", "zentimeter", "см", "厘米"],
    &["dm", "decimetre", "decimeter"],
    &["m", "metre", "meter", "mètre", "metro", "м", "米"],
    &["km", "kilometre", "kilometer", "kilomètre", "км", "千米", "公里"],
    &["mil", "thou"],
    &["in", "inch", "inches"],
    &["ft", "foot", "feet", "ftus", "usft"],
    &["yd", "yard"],
    &["mi", "mile"],
    &["nmi"],
    &["au"],
    &["px", "pixel"],
    &["deg", "degree"],
    &["rad", "radian"],
];

fn spelled(word: &str) -> Option<&'static str> {
    // `ms` and `ns` are no plurals.
    let singular = word.strip_suffix('s').filter(|singular| singular.len() > 2).unwrap_or(word);
    UNITS.iter().find(|names| names.contains(&word) || names.contains(&singular)).map(|names| names[0])
}

/// A heading's words in lower case: those before any bracket, and the rest.
pub fn words(heading: &str) -> [Vec<String>; 2] {
    let text = String::from_iter(heading.chars().map(narrow)).to_lowercase().replace('°', " deg ");
    let (name, remark) = text.split_once(['(', '[']).unwrap_or((&text, ""));
    let words = |text: &str| {
        text.split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .map(str::to_owned)
            .collect()
    };
    [words(name), words(remark)]
}

/// The unit of `mm`, `ox (mm)`, `ox_mm` or `z [m above the sea]`.
pub fn of(heading: &str) -> Option<&'static str> {
    let [name, remark] = words(heading);
    let mut in_brackets =
        remark.iter().rev().enumerate().filter(|&(from_end, word)| from_end == 0 || word != "in");
    in_brackets.find_map(|(_, word)| spelled(word)).or_else(|| spelled(name.last()?))
}

/// `tmax_km` and `tmax in km` without their unit.
pub fn without_suffix(words: &[String]) -> &[String] {
    match words {
        [name @ .., word, unit] if word == "in" && spelled(unit).is_some() => name,
        [name @ .., unit] if spelled(unit).is_some() => name,
        _ => words,
    }
}

/// The first unit that a table gave, with its column.
#[derive(Default)]
pub struct Units(Option<(&'static str, &'static str)>);

impl Units {
    /// Takes in a row's cells, each with its column's name.
    pub fn check<'a>(&mut self, cells: impl Iterator<Item = (&'static str, &'a str)>) -> Result<(), Fault> {
        for (column, unit) in cells.filter_map(|(column, cell)| Some((column, of(cell)?))) {
            let first = *self.0.get_or_insert((column, unit));
            if first.1 != unit {
                return Err(Fault::MixedUnits { first, other: (column, unit) });
            }
        }
        Ok(())
    }
}
