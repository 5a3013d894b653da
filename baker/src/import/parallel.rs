//! Parallel work whose error does not depend on timing.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;

use super::fault::Result;

/// Maps items of very uneven cost. It returns the failure of the earliest item, and starts no later item once
/// one has failed.
pub fn in_parallel<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> Result<U> + Sync) -> Result<Vec<U>> {
    let earliest_failure = AtomicUsize::new(usize::MAX);
    let attempt = |(index, item)| {
        let result = (index < earliest_failure.load(Relaxed)).then(|| work(item))?;
        Some(result.inspect_err(|_| _ = earliest_failure.fetch_min(index, Relaxed)))
    };
    let results: Vec<_> = items.par_iter().with_max_len(1).enumerate().map(attempt).collect();
    results.into_iter().flatten().collect()
}
