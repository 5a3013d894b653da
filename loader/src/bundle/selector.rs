//! How a user names nodes and materials.

use std::convert::Infallible;
use std::str::FromStr;

use super::globs::matching;
use crate::Error;
use crate::near_names::{near_names, quoted};

/// Some nodes or some materials, as [`Catalog`](crate::Catalog) lists them.
///
/// `From` makes a pattern of any string. [`FromStr`] reads the command's spelling, in which `#3` is an index; clap
/// prefers `From` unless it is given `value_parser = Selector::from_str`.
#[derive(Clone, Debug, PartialEq)]
pub enum Selector {
    /// The one with this index in the source.
    Index(u32),
    /// Those whose whole name matches a glob of `*`, `?` and `[a-z]`, in any case. Brackets stand for themselves
    /// where some name has them so.
    Pattern(String),
}

impl From<u32> for Selector {
    fn from(index: u32) -> Selector {
        Selector::Index(index)
    }
}

impl From<&str> for Selector {
    fn from(pattern: &str) -> Selector {
        Selector::Pattern(pattern.to_owned())
    }
}

impl From<String> for Selector {
    fn from(pattern: String) -> Selector {
        Selector::Pattern(pattern)
    }
}

impl FromStr for Selector {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Selector, Infallible> {
        let index = text.strip_prefix('#').and_then(|digits| digits.parse().ok());
        Ok(index.map_or_else(|| text.into(), Selector::Index))
    }
}

impl Selector {
    /// The indices that the selectors pick, sorted and each once, where `all` has the index and the name of each `noun`. It is
    /// an error if one picks none.
    pub fn select<'a>(
        selectors: &[Selector],
        noun: &'a str,
        all: impl Iterator<Item = (u32, &'a str)>,
    ) -> Result<Vec<u32>, Error> {
        Choices::new(noun, all).select(selectors)
    }
}

/// What selectors choose from.
pub(super) struct Choices<'a> {
    noun: &'a str,
    /// Sorted.
    indices: Vec<u32>,
    names: Vec<&'a str>,
}

impl<'a> Choices<'a> {
    /// `all` has the index and the name of each `noun`.
    pub fn new(noun: &'a str, all: impl Iterator<Item = (u32, &'a str)>) -> Self {
        let mut all = Vec::from_iter(all);
        all.sort_unstable_by_key(|&(index, _)| index);
        let (indices, names) = all.into_iter().unzip();
        Choices { noun, indices, names }
    }

    fn positions(&self, selector: &Selector) -> Vec<usize> {
        match selector {
            Selector::Index(index) => Vec::from_iter(self.indices.binary_search(index)),
            Selector::Pattern(pattern) => matching(pattern, &self.names),
        }
    }

    /// Whether each selector picks any.
    pub fn matches(&self, selectors: &[Selector]) -> Vec<bool> {
        selectors.iter().map(|selector| !self.positions(selector).is_empty()).collect()
    }

    /// The indices that the selectors pick, sorted and each once.
    pub fn select(&self, selectors: &[Selector]) -> Result<Vec<u32>, Error> {
        let mut picked = Vec::new();
        for selector in selectors {
            let positions = self.positions(selector);
            if positions.is_empty() {
                return Err(Error::BadFilter(why_nothing(selector, self.noun, &self.indices, &self.names)));
            }
            picked.extend(positions.into_iter().map(|position| self.indices[position]));
        }
        picked.sort_unstable();
        picked.dedup();
        Ok(picked)
    }
}

fn why_nothing(selector: &Selector, noun: &str, indices: &[u32], names: &[&str]) -> String {
    let fault = match selector {
        Selector::Index(index) => format!("there is no {noun} #{index}"),
        Selector::Pattern(pattern) => format!("no {noun} matches {}", quoted(pattern)),
    };
    let (Some(first), Some(last)) = (indices.first(), indices.last()) else {
        return format!("{fault}: the scene has no {noun}s");
    };
    let choices = match selector {
        Selector::Index(_) => format!("the scene has {}, from #{first} to #{last}", indices.len()),
        Selector::Pattern(pattern) => near_names(pattern, names.iter().copied()),
    };
    format!("{fault}: {choices}; `raykiln inspect --{noun}s` lists them, with their indices")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_commands_spelling_has_indices() {
        let parsed = ["#3", "3", "#", "#a", "#-1"].map(|text| text.parse::<Selector>().unwrap());
        assert_eq!(parsed, [3.into(), "3".into(), "#".into(), "#a".into(), "#-1".into()]);
        assert_eq!(Selector::from("#3"), Selector::Pattern("#3".into()));
    }
}
