//! Builds the tree over one environment's bodies. The twin of `cuda/world/tree.cuh`.
//!
//! They are sorted along a Morton curve. Then each climbs from its leaf, joining the neighbour whose key is nearer to its
//! own, until it comes first to a fork (Apetrei 2014). That gives the forks and their boxes in one pass, in any order.
//!
//! The curve's grid is scaled by a typical distance between bodies, and repeats for ever. One that spanned them all would
//! have the rest in a single cell once one body is parked far away.

use glam::Vec3;

use super::records::{Branch, Fork, LEAF, OWN_TIER, Posed};

const CELL_BITS: u32 = 21;
/// A typical distance is about 2 to the power of this many cells.
const TYPICAL_BITS: i32 = 11;
/// The most pairs of bodies that are measured.
const MOST_PAIRS: u32 = 4096;

fn centre(leaf: &Branch) -> Vec3 {
    leaf.low * 0.5 + leaf.high * 0.5
}

/// Another slot, which has nothing to do with this one.
fn partner(slot: u32, count: u32) -> u32 {
    ((u64::from((slot + 1).wrapping_mul(0x9e37_79b9)) * u64::from(count)) >> 32) as u32
}

/// The mean of the biased exponents of some distances between the bodies.
fn typical_exponent(leaves: &[Branch]) -> i32 {
    let (count, mut sum, mut pairs) = (leaves.len() as u32, 0, 0);
    for slot in (0..count).step_by(count.div_ceil(MOST_PAIRS) as usize) {
        let [own, other] = [slot, partner(slot, count)].map(|slot| &leaves[slot as usize]);
        let distance = (centre(own) - centre(other)).abs().max_element();
        if !own.is_empty() && !other.is_empty() && distance > 0.0 {
            (sum, pairs) = (sum + (distance.to_bits() >> 23), pairs + 1);
        }
    }
    sum.checked_div(pairs).unwrap_or(127) as i32
}

/// Puts two zeros before each bit.
fn spread(bits: u64) -> u64 {
    let steps = [
        (32, 0x001f_0000_0000_ffff),
        (16, 0x001f_0000_ff00_00ff),
        (8, 0x100f_00f0_0f00_f00f),
        (4, 0x10c3_0c30_c30c_30c3),
        (2, 0x1249_2492_4924_9249),
    ];
    steps.into_iter().fold(bits, |bits, (shift, mask)| (bits | bits << shift) & mask)
}

/// Builds the trees of a [`Tier`](super::Tier), which has as many `forks` as `posed`.
pub fn plant(tier: usize, environments: usize, posed: &[Posed], forks: &mut [Fork]) {
    let (count, tier_bit) = (posed.len() / environments, tier as u32 * OWN_TIER);
    let (mut leaves, mut keyed, mut meetings) = (Vec::new(), Vec::new(), Vec::new());
    for (environment, forks) in forks.chunks_mut(count.max(1)).enumerate() {
        leaves.clear();
        leaves.extend((0..).zip(posed[environment..].iter().step_by(environments)).map(|(slot, posed)| {
            let own = Branch { low: posed.low, high: posed.high, ..Branch::EMPTY };
            Branch { link: LEAF | tier_bit | slot, ..if posed.is_hidden == 0 { own } else { Branch::EMPTY } }
        }));
        sort(&leaves, &mut keyed);
        meetings.clear();
        meetings.resize(count, None);
        for (place, &(_, slot)) in keyed.iter().enumerate() {
            climb((place, leaves[slot as usize]), &keyed, (forks, tier_bit), &mut meetings);
        }
    }
}

/// Each leaf's key and slot, in their order. Empty ones come last.
fn sort(leaves: &[Branch], keyed: &mut Vec<(u64, u32)>) {
    let cells = 2f64.powi(TYPICAL_BITS + 127 - typical_exponent(leaves));
    let key = |leaf: &Branch| {
        let cell = (centre(leaf).as_dvec3() * cells).floor().to_array();
        let [x, y, z] = cell.map(|it| spread(it as i64 as u64 % (1 << CELL_BITS)));
        if leaf.is_empty() { u64::MAX } else { x << 2 | y << 1 | z }
    };
    keyed.clear();
    keyed.extend(leaves.iter().map(key).zip(0..));
    keyed.sort_unstable();
}

/// Fork `i` parts the leaves `i` and `i + 1`. `meetings` has the far end of the first of its sides to be finished.
fn climb(
    (place, mut branch): (usize, Branch),
    keyed: &[(u64, u32)],
    (forks, tier_bit): (&mut [Fork], u32),
    meetings: &mut [Option<u32>],
) {
    let gap_after = |i: usize| (keyed[i].0 ^ keyed[i + 1].0, i ^ (i + 1));
    let (root, mut ends) = (keyed.len() - 1, [place; 2]);
    while ends != [0, root] {
        let [first, last] = ends;
        let is_left = first == 0 || (last < root && gap_after(last) < gap_after(first - 1));
        let (fork, side) = if is_left { (last, 0) } else { (first - 1, 1) };
        forks[fork].0[side] = branch;
        let Some(far_end) = meetings[fork].replace(ends[side] as u32) else { return };
        ends[1 - side] = far_end as usize;
        let Fork([left, right]) = forks[fork];
        branch = Branch {
            low: left.low.min(right.low),
            link: tier_bit | fork as u32,
            high: left.high.max(right.high),
            unused: 0,
        };
    }
    forks[root] = Fork([branch, Branch::EMPTY]);
}

#[cfg(test)]
mod tests {
    use bytemuck::Zeroable;

    use super::*;

    /// The lengths of the boxes of a tree over a lattice in no order, but for those around the parked bodies.
    fn total_length(parked: &[f32]) -> f32 {
        let lattice =
            (0..4096).map(|n| n * 1021 % 4096).map(|n| Vec3::new((n % 64) as f32, 0.0, (n / 64) as f32));
        let places = lattice.chain(parked.iter().map(|&height| Vec3::Y * height));
        let posed = Vec::from_iter(places.map(|low| Posed { low, high: low + 0.5, ..Posed::zeroed() }));
        let mut forks = vec![Fork::zeroed(); posed.len()];
        plant(0, 1, &posed, &mut forks);
        let lengths = forks.iter().flat_map(|fork| fork.0).map(|side| (side.high - side.low).max_element());
        lengths.filter(|length| (0.0..100.0).contains(length)).sum()
    }

    #[test]
    fn bodies_that_are_parked_far_away_do_not_spoil_the_tree() {
        let alone = total_length(&[]);
        assert!((8_000.0..20_000.0).contains(&alone), "{alone}");
        for parked in [vec![-1e12], vec![3e38, -3e38], vec![1e9; 400]] {
            assert!(total_length(&parked) < 1.2 * alone, "{parked:?}");
        }
    }
}
