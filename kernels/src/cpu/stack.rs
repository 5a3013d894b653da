//! The children that a walk has yet to visit.

use arrayvec::ArrayVec;
use raykiln_cache_format::parts::tree::{MAX_DEPTH, Node, WIDTH, rank};

/// A child whose box is met by a ray, or by those `Rays` of a packet.
#[derive(Clone, Copy)]
pub struct Child<Rays = ()> {
    /// Of a node, or with [`LEAF`] of a leaf.
    pub index: u32,
    /// The least reach at which they enter the box.
    pub entry: f32,
    pub rays: Rays,
}

pub const LEAF: u32 = 1 << 31;

/// The nearest is last.
pub type Stack<Rays = ()> = ArrayVec<Child<Rays>, { (WIDTH - 1) * MAX_DEPTH + 1 }>;

/// Removes the lowest of `slots` of the node at `index`, and gives it with the [index](Child::index) of its child.
#[inline(always)]
pub fn take_slot(node: &Node, index: u32, slots: &mut u8) -> (usize, u32) {
    let slot = slots.trailing_zeros() as usize % WIDTH;
    *slots &= *slots - 1;
    let inner = index + node.child_offset + rank(node.inner_mask, slot);
    let leaf = LEAF | (node.first_leaf + rank(node.leaf_mask, slot));
    (slot, std::hint::select_unpredictable(node.inner_mask >> slot & 1 != 0, inner, leaf))
}

/// Keeps the stack sorted above `floor`.
#[inline(always)]
pub fn push_in_order<Rays: Copy>(stack: &mut Stack<Rays>, child: Child<Rays>, floor: usize) {
    let mut place = stack.len();
    stack.push(child);
    while place > floor && stack[place - 1].entry < child.entry {
        stack[place] = stack[place - 1];
        place -= 1;
    }
    stack[place] = child;
}
