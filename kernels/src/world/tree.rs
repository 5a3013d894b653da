//! Builds the tree over one environment's bodies. The twin of `cuda/world/tree.cuh`.
//!
//! They are sorted along a Morton curve. Then each climbs from its leaf, joining the neighbour whose key is nearer to its
//! own, until it comes first to a fork (Apetrei 2014). That gives the forks and their boxes in one pass, in any order.

use glam::Vec3;

use super::records::{Branch, Fork, LEAF, OWN_TIER, Posed};

const CELL_BITS: u32 = 21;

/// Halved once more, so that no difference of two overflows.
fn half_centre(leaf: &Branch) -> Vec3 {
    leaf.low * 0.25 + leaf.high * 0.25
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
    let centres = leaves.iter().filter(|leaf| !leaf.is_empty()).map(half_centre);
    let (low, high) =
        centres.fold((Vec3::INFINITY, Vec3::NEG_INFINITY), |(low, high), it| (low.min(it), high.max(it)));
    let cells = (1 << CELL_BITS) as f32 / (high - low).max_element();
    let key = |leaf: &Branch| {
        let cell = ((half_centre(leaf) - low) * cells).to_array();
        let [x, y, z] = cell.map(|it| spread((it as u32).min((1 << CELL_BITS) - 1).into()));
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
