//! The children that a lone walk has yet to visit.

use arrayvec::ArrayVec;
use raykiln_cache_format::parts::tree::{MAX_DEPTH, WIDTH};

/// A child whose box is met by a ray.
#[derive(Clone, Copy)]
pub struct Child {
    /// The index of a node, or with `LEAF` of a leaf.
    pub link: u32,
    /// The reach at which the ray enters the box.
    pub entry: f32,
}

/// A walk leaves all but one child of a node for later, at each depth.
pub const MOST_PENDING: usize = (WIDTH - 1) * MAX_DEPTH + 1;

/// The nearest is last.
pub type Stack = ArrayVec<Child, MOST_PENDING>;

/// Keeps the stack sorted above `floor`.
#[inline(always)]
pub fn push_in_order(stack: &mut Stack, child: Child, floor: usize) {
    let mut place = stack.len();
    stack.push(child);
    while place > floor && stack[place - 1].entry < child.entry {
        stack[place] = stack[place - 1];
        place -= 1;
    }
    stack[place] = child;
}
