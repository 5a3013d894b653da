//! How one node's references are divided between its two children.

use glam::Vec3A;
use raykiln_cache_format::parts::tree::MAX_DEPTH;

use super::bins::{Candidate, Grid};
use super::bounds::Bounds;
use super::forest::Tree;
use super::reference::{Reference, clip};

/// A spatial split is sought only where the children's overlap is this much of their common box,
const LEAST_OVERLAP: f32 = 0.25;
/// and costs as much as this many duplicates.
const LEAST_DUPLICATES: f32 = 64.0;

/// Up to this many references huddle, if their box has at most this many times the mean area for each.
const MOST_HUDDLED: u32 = 6;
const HUDDLE_AREA: f32 = 2.0;

/// Whether a few references lie so close that they will share a wide node however they are divided.
pub fn are_huddled(tree: &Tree, count: u32, bounds: impl FnOnce() -> Bounds) -> bool {
    count <= MOST_HUDDLED && bounds().area(tree.unit) <= HUDDLE_AREA * count as f32 * tree.node_price
}

/// How many go left where they are halved. A power of two fills the wide nodes below.
pub fn left_half(count: u32) -> u32 {
    count.next_power_of_two() / 2
}

#[derive(Clone, Copy)]
pub enum Split {
    /// By position in the list: quick, always possible, and it bounds the depth.
    Halves,
    /// By each reference's centre.
    Object(Grid, Candidate),
    /// By a plane, which may cut references in two.
    Spatial(Grid, Candidate),
}

/// Whether only halving from here on keeps every leaf within [`MAX_DEPTH`].
pub fn must_halve(count: u32, depth: u32) -> bool {
    depth + count.next_power_of_two().ilog2() >= MAX_DEPTH as u32
}

/// Whether the children of the best object split overlap enough to look for a spatial one.
pub fn is_worth_cutting(object: &Candidate, tree: &Tree, count: u32) -> bool {
    let [left, right] = object.bounds;
    let overlap = Bounds { low: left.low.max(right.low), high: left.high.min(right.high) };
    let area = overlap.area(tree.unit);
    overlap.low.cmple(overlap.high).all()
        && area >= LEAST_OVERLAP * left.union(right).area(tree.unit)
        && area * count as f32 > LEAST_DUPLICATES * tree.duplicate_price
}

impl Split {
    /// How many leaves the left child may have, of the node's `capacity`.
    pub fn left_capacity(&self, tree: &Tree, count: u32, capacity: u32) -> u32 {
        let (counts, weights) = match self {
            Split::Halves => ([left_half(count), count - left_half(count)], [1.0; 2]),
            // Splits pay most where the boxes are large.
            Split::Object(_, sides) | Split::Spatial(_, sides) => {
                let weight =
                    |side: usize| (sides.bounds[side].area(tree.unit) * sides.counts[side] as f32).sqrt();
                (sides.counts, [weight(0), weight(1)])
            }
        };
        let spare = capacity - counts[0] - counts[1];
        counts[0] + spare.min((spare as f32 * (weights[0] / (weights[0] + weights[1]))) as u32)
    }

    /// Whether the left and the right child get any of the reference at `index` of `count`.
    #[inline]
    pub fn place(&self, tree: &Tree, bounds: Bounds, (index, count): (u32, u32)) -> [bool; 2] {
        let goes_left = match self {
            Split::Halves => index < left_half(count),
            Split::Object(grid, sides) => grid.is_below(bounds.centre_doubled(), sides),
            Split::Spatial(grid, sides) => {
                let (first, last) = grid.span(bounds);
                if (last[sides.axis] < sides.bin) | (first[sides.axis] >= sides.bin) {
                    last[sides.axis] < sides.bin
                } else if let Some(side) = side_for_whole(sides, tree, bounds, count) {
                    side == 0
                } else {
                    return [true; 2];
                }
            }
        };
        [goes_left, !goes_left]
    }

    /// The pieces of a reference that both children get.
    pub fn cut(&self, reference: &Reference, corners: &[Vec3A; 4]) -> [Reference; 2] {
        let Split::Spatial(grid, sides) = self else { return [*reference; 2] };
        let pieces = clip(corners, reference.bounds(), sides.axis, grid.plane(sides.axis, sides.bin));
        pieces.map(|piece| reference.piece(piece))
    }
}

/// The side that should take all of a reference which straddles the plane, if that is cheaper than cutting it
/// ("unsplitting" in Stich, Friedrich and Dietrich 2009).
fn side_for_whole(sides: &Candidate, tree: &Tree, bounds: Bounds, count: u32) -> Option<usize> {
    let loss_from_whole = |side: usize| {
        // The other child must keep a reference of its own.
        if sides.counts[side] == count {
            return f32::INFINITY;
        }
        let growth = sides.bounds[side].union(bounds).area(tree.unit) - sides.bounds[side].area(tree.unit);
        growth * sides.counts[side] as f32 - sides.bounds[1 - side].area(tree.unit)
    };
    let (left, right) = (loss_from_whole(0), loss_from_whole(1));
    (left.min(right) < tree.duplicate_price).then_some(usize::from(right < left))
}
