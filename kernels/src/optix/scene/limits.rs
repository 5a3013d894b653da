//! Scenes that OptiX cannot trace, or not well.

use glam::DVec3;
use raykiln_cache_format::parts::tree::{Node, WIDTH, rank};
use rayon::prelude::*;

use crate::optix::Error;

/// OptiX gives a level of its tree to each scale at which things nest around a point. With 23 of them, its traversal
/// in software has been seen to fault, and with more to hang. Our count may be one off.
const MAX_OCTAVES: u32 = 21;

/// It finds no triangles beyond this size, or below its inverse.
const MAX_SIZE: f64 = (1u64 << 40) as f64;

/// Fails where OptiX could hang on what a sound tree holds, or lose its triangles.
pub fn check_tree(nodes: &[Node]) -> Result<(), Error> {
    let Some(root) = nodes.first() else { return Ok(()) };
    let (_, focus) = deepest_nest(nodes, 0, Octaves::default());
    let leaves = nodes.iter().flat_map(|node| children(node, node.leaf_mask));
    let octaves =
        leaves.map(|(_, bounds)| reach(focus, bounds)).fold(Octaves::default(), Octaves::with).count();
    let size = children(root, root.inner_mask | root.leaf_mask)
        .map(|(_, bounds)| reach(DVec3::ZERO, bounds))
        .fold(0.0, f64::max);
    match () {
        _ if octaves > MAX_OCTAVES => Err(Error::TooDeep(octaves as usize)),
        _ if !(1.0 / MAX_SIZE..=MAX_SIZE).contains(&size) => Err(Error::OutOfRange(format!("{size:.1e}"))),
        _ => Ok(()),
    }
}

/// A set of the exponents of `f32`.
#[derive(Clone, Copy, Default)]
struct Octaves([u64; 4]);

impl Octaves {
    fn with(mut self, length: f64) -> Octaves {
        let exponent = (length as f32).to_bits() >> 23 & 0xff;
        self.0[exponent as usize / 64] |= 1 << (exponent % 64);
        self
    }

    fn count(self) -> u32 {
        self.0.into_iter().map(u64::count_ones).sum()
    }
}

/// Each slot of `mask`, with its box.
fn children(node: &Node, mask: u8) -> impl Iterator<Item = (usize, [DVec3; 2])> {
    (0..WIDTH)
        .filter(move |slot| mask >> slot & 1 != 0)
        .map(|slot| (slot, node.child_bounds(slot).map(DVec3::from)))
}

/// From a point to the furthest face of a box.
fn reach(point: DVec3, [low, high]: [DVec3; 2]) -> f64 {
    (high - point).max(point - low).max_element()
}

/// The leaf below a node that has other branches at the most powers of two, counting those `outside` the node: how
/// many, and its centre.
fn deepest_nest(nodes: &[Node], index: usize, outside: Octaves) -> (u32, DVec3) {
    let node = &nodes[index];
    let boxes = Vec::from_iter(children(node, node.inner_mask | node.leaf_mask));
    let nest_of = |&(slot, [low, high]): &(usize, [DVec3; 2])| {
        let centre = low.midpoint(high);
        let around = boxes.iter().map(|&(_, bounds)| reach(centre, bounds)).fold(outside, Octaves::with);
        match node.inner_mask >> slot & 1 {
            0 => (around.count(), centre),
            _ => deepest_nest(
                nodes,
                index + (node.child_offset + rank(node.inner_mask, slot)) as usize,
                around,
            ),
        }
    };
    let nests: Vec<_> = if node.depth < 2 {
        boxes.par_iter().map(nest_of).collect()
    } else {
        boxes.iter().map(nest_of).collect()
    };
    nests.into_iter().max_by_key(|&(octaves, _)| octaves).unwrap_or_default()
}
