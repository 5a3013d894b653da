//! Picks indices in proportion to their weights.

use std::ops::Range;

/// The sum of the weights before each index, and of all. They are added in order, so they round alike everywhere.
pub struct RunningTotals(Vec<f64>);

impl FromIterator<f64> for RunningTotals {
    fn from_iter<I: IntoIterator<Item = f64>>(weights: I) -> RunningTotals {
        let mut total = 0.0;
        let add = |weight: f64| {
            total += if weight.is_finite() { weight } else { 0.0 };
            total
        };
        RunningTotals([0.0].into_iter().chain(weights).map(add).collect())
    }
}

impl RunningTotals {
    pub fn total(&self) -> f64 {
        self.total_of(self.all())
    }

    pub fn total_of(&self, range: Range<usize>) -> f64 {
        self.0[range.end] - self.0[range.start]
    }

    /// The index at a `fraction`, from 0 to 1, of the whole weight. `None` where that is rounded past the last.
    pub fn pick(&self, fraction: f64) -> Option<usize> {
        self.pick_in(self.all(), fraction)
    }

    /// The same among some of the indices.
    pub fn pick_in(&self, range: Range<usize>, fraction: f64) -> Option<usize> {
        let ticket = self.0[range.start] + fraction * self.total_of(range.clone());
        let passed = self.0[range.start + 1..range.end + 1].partition_point(|&total| total <= ticket);
        Some(range.start + passed).filter(|index| range.contains(index))
    }

    fn all(&self) -> Range<usize> {
        0..self.0.len() - 1
    }
}
