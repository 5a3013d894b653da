//! The BVH as it lies in a bundle and on a GPU. The twin of the kernels' `cuda/layout.cuh`.
//!
//! It has two levels of the same [`Node`]. The leaves of the IAS are [`Placement`]s of a GAS, and the leaves of
//! a GAS are [`Pair`]s of triangles. Every index in a GAS counts from that GAS's own start, so it can be moved.

use std::mem::offset_of;

use bytemuck::{Pod, Zeroable, cast_slice};

/// How many children a node can have.
pub const WIDTH: usize = 8;

/// No node lies this far below its root. Traversal stacks are sized for it.
pub const MAX_DEPTH: usize = 48;

/// Tells the index of a leaf from that of a node.
pub const LEAF: u32 = 1 << 31;

/// Tells a place among a BVH's [`members`](Bvh::members) from an instance.
pub const LISTED: u32 = 1 << 31;

/// Eight child boxes on a grid of 256 steps (Ylitie, Karras and Laine 2017).
///
/// Unlike in the paper, a leaf is always one record, so two masks replace the per-child bytes; and the grid's
/// step need not be a power of two, which makes the boxes tighter.
///
/// Bit `k` of a slot's number is set where its child lies towards the high end of axis `k`, so a ray meets the
/// children roughly in the order of `slot ^ octant`.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Node {
    /// The low corner of the grid.
    pub origin: [f32; 3],
    /// How many nodes after this one its inner children begin. They follow each other in slot order.
    pub child_offset: u32,
    /// Where its leaves begin among the tree's. They follow each other in slot order.
    pub first_leaf: u32,
    /// The grid's step along each axis: the upper half of an `f32`.
    pub step: [u16; 3],
    /// Bit `slot` is set where that child is a node.
    pub inner_mask: u8,
    /// Bit `slot` is set where that child is a leaf.
    pub leaf_mask: u8,
    /// How far it lies below the root. With this, nodes can be validated one at a time.
    pub depth: u8,
    /// Zero.
    pub reserved: [u8; 3],
    /// The children's faces in grid steps, as `planes[axis][slot][low or high]`.
    pub planes: [[[u8; 2]; WIDTH]; 3],
}

impl Node {
    /// The grid's step along `axis`.
    #[inline(always)]
    pub fn step(&self, axis: usize) -> f32 {
        f32::from_bits(u32::from(self.step[axis]) << 16)
    }

    /// The length of 2^16 steps.
    #[inline(always)]
    pub fn span(&self, axis: usize) -> f32 {
        f32::from_bits((u32::from(self.step[axis]) << 16).wrapping_add(16 << 23))
    }

    /// The slots that have a child.
    pub fn slots(&self) -> impl Iterator<Item = usize> + Clone + use<> {
        let used = self.inner_mask | self.leaf_mask;
        (0..WIDTH).filter(move |slot| used >> slot & 1 != 0)
    }

    /// The index of the child in `slot`, with [`LEAF`] for a leaf, where this node's is `index`.
    #[inline(always)]
    pub fn link(&self, index: u32, slot: usize) -> u32 {
        let inner = index + self.child_offset + rank(self.inner_mask, slot);
        let leaf = LEAF | (self.first_leaf + rank(self.leaf_mask, slot));
        std::hint::select_unpredictable(self.inner_mask >> slot & 1 != 0, inner, leaf)
    }

    /// The low and high corner of the child in `slot`.
    pub fn child_bounds(&self, slot: usize) -> [[f64; 3]; 2] {
        let face = |axis: usize, side: usize| {
            f64::from(self.origin[axis])
                + f64::from(self.step(axis)) * f64::from(self.planes[axis][slot][side])
        };
        [0, 1].map(|side| [0, 1, 2].map(|axis| face(axis, side)))
    }
}

/// How many of the children in `mask` come before `slot`.
#[inline(always)]
pub fn rank(mask: u8, slot: usize) -> u32 {
    (u32::from(mask) & ((1 << slot) - 1)).count_ones()
}

/// Two triangles that share an edge, as indices `[a, b, c, d]` of vertices: `(a, b, c)` and `(d, c, b)`.
///
/// A lone triangle has `d == c`, which leaves the second with no area.
pub type Pair = [u32; 4];

/// The corners of one of a pair's triangles.
#[inline(always)]
pub fn pair_triangle<T: Copy>([a, b, c, d]: [T; 4], side: usize) -> [T; 3] {
    if side == 0 { [a, b, c] } else { [d, c, b] }
}

/// What the source calls one triangle of a [`Pair`]: its number in the upper 30 bits, and in the lower two,
/// which of its corners the pair lists first.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
pub struct TriangleTag(u32);

impl TriangleTag {
    /// The second triangle of a pair that has only one.
    pub const NONE: TriangleTag = TriangleTag(u32::MAX);
    /// A mesh has fewer triangles than this.
    pub const LIMIT: usize = (1 << 30) - 1;

    /// Tags `triangle`, listed from its corner `first_corner` on.
    pub const fn new(triangle: u32, first_corner: usize) -> Self {
        Self(triangle << 2 | first_corner as u32)
    }

    /// The triangle's number in its mesh.
    pub const fn triangle(self) -> u32 {
        self.0 >> 2
    }

    /// Puts three values, one for each corner as the pair lists them, into the source's order.
    #[inline(always)]
    pub fn in_source_order<T: Copy>(self, [a, b, c]: [T; 3]) -> [T; 3] {
        match self.0 & 3 {
            0 => [a, b, c],
            1 => [c, a, b],
            _ => [b, c, a],
        }
    }
}

/// A position, exactly as the source has it, less its GAS's pivot.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Vertex {
    /// The position.
    pub position: [f32; 3],
    /// Added to [`Placement::instance`]. It tells meshes apart that share a GAS, and is otherwise zero.
    pub member: u32,
}

/// A GAS in the scene: a leaf of the IAS.
///
/// A point `p` of the scene is `to_object * (p - translation)` in the GAS. Subtracting first keeps what
/// precision a far-away point has.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Placement {
    /// The rows of the inverse of the instance's linear part.
    pub to_object: [[f32; 3]; 3],
    /// Where the GAS's zero lies in the scene.
    pub translation: [f32; 3],
    /// The node to start at, among all GAS nodes; or with [`LEAF`], the only pair, among its GAS's. An instance that has been
    /// *opened* has several placements, which begin below the root of its GAS.
    pub root: u32,
    /// Where the GAS's pairs begin among all.
    pub first_pair: u32,
    /// Where the GAS's vertices begin among all.
    pub first_vertex: u32,
    /// With [`Vertex::member`] added, it [stands for](Bvh::instance) the instance that hits report.
    pub instance: u32,
}

/// What rounding took from a [`Placement`]'s translation.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Remainder {
    /// To be added to that.
    pub translation: [f32; 3],
    /// Zero.
    pub reserved: u32,
}

/// A whole scene's BVH.
#[derive(Clone, Copy, Default)]
pub struct Bvh<'a> {
    /// The IAS, root first. Empty where nothing can be hit.
    pub ias: &'a [Node],
    /// The leaves of the IAS.
    pub placements: &'a [Placement],
    /// The nodes of one GAS after another.
    pub nodes: &'a [Node],
    /// The leaves of one GAS after another.
    pub pairs: &'a [Pair],
    /// Two for each pair. They lie apart, as traversal seldom needs them.
    pub tags: &'a [[TriangleTag; 2]],
    /// The vertices of one GAS after another.
    pub vertices: &'a [Vertex],
    /// One for each placement, or none where none matters.
    pub remainders: &'a [Remainder],
    /// The instances of the meshes that share a GAS, where they do not follow each other. So no GAS depends on their numbers.
    pub members: &'a [u32],
}

impl<'a> Bvh<'a> {
    /// The instance that the sum of a [`Placement::instance`] and a [`Vertex::member`] stands for.
    #[inline(always)]
    pub fn instance(&self, sum: u32) -> u32 {
        self.members.get((sum ^ LISTED) as usize).copied().unwrap_or(sum)
    }

    /// The bytes of each array, in the order above.
    pub fn arrays(&self) -> [&'a [u8]; 8] {
        let Bvh { ias, placements, nodes, pairs, tags, vertices, remainders, members } = *self;
        [
            cast_slice(ias),
            cast_slice(placements),
            cast_slice(nodes),
            cast_slice(pairs),
            cast_slice(tags),
            cast_slice(vertices),
            cast_slice(remainders),
            cast_slice(members),
        ]
    }
}

// `cuda/layout.cuh` asserts the same sizes, and reads these records in 16-byte words.
const _: () = {
    assert!(size_of::<Node>() == 80 && offset_of!(Node, first_leaf) == 16 && offset_of!(Node, planes) == 32);
    assert!(size_of::<Placement>() == 64 && offset_of!(Placement, root) == 48);
    assert!(size_of::<Vertex>() == 16);
};
