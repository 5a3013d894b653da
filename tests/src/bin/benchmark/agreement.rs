//! Checks that a peer finds what we find, before either is timed.

use anyhow::ensure;
use raykiln_baker::bench::Workload;
use raykiln_loader::Bundle;

/// Two distances agree within this part of the scene's diagonal.
const TOLERANCE: f64 = 1e-4;
/// The share of rays that may differ: those that graze an outline, or start within rounding of a surface.
const MAX_DIFFERING: f64 = 2e-3;

/// Takes each ray's `t`, which is infinite for a miss.
pub fn check(
    what: &str,
    bundle: &Bundle,
    workload: &Workload,
    ours: impl IntoIterator<Item = f32>,
    theirs: impl IntoIterator<Item = f32>,
) -> anyhow::Result<()> {
    let [low, high] = bundle.bounds().unwrap_or_default().map(glam::DVec3::from);
    let slack = (low.distance(high) * TOLERANCE) as f32;
    let agreeing = ours.into_iter().zip(theirs).filter(|&(a, b)| a == b || (a - b).abs() <= slack).count();
    check_share(what, workload, agreeing)
}

/// Takes how many hits each ray has.
pub fn check_counts(what: &str, workload: &Workload, ours: &[u32], theirs: &[u64]) -> anyhow::Result<()> {
    check_share(what, workload, ours.iter().zip(theirs).filter(|&(&a, &b)| u64::from(a) == b).count())
}

fn check_share(what: &str, workload: &Workload, agreeing: usize) -> anyhow::Result<()> {
    let (kind, count) = (workload.kind, workload.rays.len());
    ensure!(
        (count - agreeing) as f64 <= MAX_DIFFERING * count as f64,
        "{what} differs on {} of {count} {kind} rays",
        count - agreeing
    );
    Ok(())
}

/// A stand-in for `t`, where only hit or miss is known.
pub fn distance(is_occluded: bool) -> f32 {
    if is_occluded { 0.0 } else { f32::INFINITY }
}
