//! The leaves of a tree that may lie within some distance of a point, roughly nearest first.

use glam::DVec3;
use raykiln_cache_format::parts::tree::{LEAF, Node};

use super::local::Local;
use crate::cpu::eight::{Eight, each};
use crate::cpu::probe::Instructions;
use crate::cpu::stack::{Child, Stack, push_in_order};
use crate::vec3::{Vec3, two_to};

/// A box is widened by this part of its size and of the coordinates.
const SLACK: f32 = two_to(-19);

pub struct Nearby<'a, I> {
    instructions: I,
    nodes: &'a [Node],
    point: Vec3,
    /// A way is no shorter in the world than its parts times these.
    weights: Vec3,
    /// Each with the square of its distance.
    stack: &'a mut Stack,
}

impl<'a, I: Instructions> Nearby<'a, I> {
    #[inline(always)]
    pub fn new(
        instructions: I,
        (nodes, root): (&'a [Node], u32),
        local: &Local,
        stack: &'a mut Stack,
    ) -> Self {
        stack.clear();
        stack.push(Child { link: root, entry: 0.0 });
        Nearby {
            instructions,
            nodes,
            point: local.point.as_vec3().into(),
            weights: weights(local.to_world),
            stack,
        }
    }

    /// The next within the square root of `bound`.
    #[inline(always)]
    pub fn next(&mut self, bound: f32) -> Option<usize> {
        let instructions = self.instructions;
        while let Some(Child { link, entry }) = self.stack.pop() {
            if entry > bound {
                continue;
            } else if link & LEAF != 0 {
                return Some((link ^ LEAF) as usize);
            }
            let (node, zero) = (&self.nodes[link as usize], instructions.splat(0.0));
            let mut squares = zero;
            for axis in 0..3 {
                let (start, step) = (node.origin[axis] - self.point[axis], node.step(axis));
                let slack = SLACK * (start.abs() + self.point[axis].abs() + 256.0 * step);
                let [low, high] = instructions.planes(&node.planes[axis]);
                let before = low.mul_add(instructions.splat(step), instructions.splat(start - slack));
                let after = high.mul_add(instructions.splat(-step), instructions.splat(-start - slack));
                let gap = before.max(after).max(zero) * instructions.splat(self.weights[axis]);
                squares = gap.mul_add(gap, squares);
            }
            let near = !instructions.splat(bound).lt(squares) & (node.inner_mask | node.leaf_mask);
            let (floor, squares) = (self.stack.len(), squares.to_array());
            for slot in each(near.into()) {
                push_in_order(self.stack, Child { link: node.link(link, slot), entry: squares[slot] }, floor);
            }
        }
        None
    }
}

/// The columns' lengths, less what their slant may take away. That is bounded by Gershgorin's theorem, and by the volume between them.
#[inline(always)]
fn weights(columns: [DVec3; 3]) -> Vec3 {
    let lengths = DVec3::from(columns.map(DVec3::length));
    let [x, y, z] = [0, 1, 2].map(|axis| columns[axis] * (1.0 / lengths[axis]));
    let slants = DVec3::new(x.dot(y), y.dot(z), z.dot(x)).abs();
    let by_slants = (1.0 - slants.element_sum() + slants.min_element()).max(0.0).sqrt();
    (lengths * by_slants.max(x.dot(y.cross(z)).abs() / 1.5) * f64::from(1.0 - SLACK)).as_vec3().into()
}
