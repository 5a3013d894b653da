//! The units that a table gives its columns. None is converted, so they must all be the same.

use super::number::narrow;
use crate::cli::tables::error::Fault;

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
    [name, remark].map(|text| {
        let words = text.split(|c: char| !c.is_alphanumeric());
        words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
    })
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

/// Fails on the first of some headings, each with its column and line, whose unit differs from an earlier one's.
pub fn check<'a>(headings: impl Iterator<Item = (&'static str, &'a str, u64)>) -> Result<(), Fault> {
    let mut units = headings.filter_map(|(column, cell, line)| Some(((column, of(cell)?), line)));
    let Some((first, _)) = units.next() else { return Ok(()) };
    let differing = units.find(|((_, unit), _)| *unit != first.1);
    differing.map_or(Ok(()), |(other, line)| Err(Fault::MixedUnits { first, other }.on_line(line)))
}
