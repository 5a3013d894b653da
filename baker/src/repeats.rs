//! Lists in which order matters, and repeats do not.

use std::collections::HashSet;
use std::hash::Hash;

/// Keeps the first of each.
pub fn without_repeats<T: Clone + Eq + Hash>(all: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = HashSet::new();
    all.into_iter().filter(|one| seen.insert(one.clone())).collect()
}
