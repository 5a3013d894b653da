//! What the two builders take and give: many trees at once.

use bytemuck::{Pod, Zeroable};
use glam::Vec3A;
use raykiln_cache_format::parts::tree::{Node, Pair, Vertex};

/// One tree to build.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Tree {
    /// Where the vertices that its primitives index begin.
    pub first_vertex: u32,
    /// Where its primitives begin.
    pub first_primitive: u32,
    /// At least one.
    pub count: u32,
    /// The most leaves that it may have. What exceeds `count` is the budget for spatial splits.
    pub capacity: u32,
    /// Scales the size of a typical primitive to one.
    pub unit: f32,
    /// The SAH cost that a spatial split must save for each primitive that it duplicates.
    pub duplicate_price: f32,
    /// What each wide node adds to the SAH cost for the memory that it takes.
    pub node_price: f32,
}

/// The input of a builder. A box is given as a pair whose corners are its low and high point.
#[derive(Clone, Copy)]
pub struct Forest<'a> {
    /// What to build.
    pub trees: &'a [Tree],
    /// Those of every tree.
    pub primitives: &'a [Pair],
    /// Likewise.
    pub vertices: &'a [Vertex],
}

impl Forest<'_> {
    #[inline]
    pub(super) fn corners(&self, tree: &Tree, primitive: u32) -> [Vec3A; 4] {
        let [a, b, c, d] = self.primitives[(tree.first_primitive + primitive) as usize];
        let corner = |index: u32| self.vertices[(tree.first_vertex + index) as usize].position.into();
        // `map` would not be inlined.
        [corner(a), corner(b), corner(c), corner(d)]
    }
}

/// The length of one built tree.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct TreeSize {
    /// How many wide nodes it has.
    pub nodes: u32,
    /// And how many leaves.
    pub leaves: u32,
}

/// The output of a builder: one tree after another, with no gaps.
#[derive(Default)]
pub struct BuiltForest {
    /// One for each tree.
    pub sizes: Vec<TreeSize>,
    /// Each tree's root comes first.
    pub nodes: Vec<Node>,
    /// For each leaf, its primitive's number within the tree.
    pub leaves: Vec<u32>,
}
