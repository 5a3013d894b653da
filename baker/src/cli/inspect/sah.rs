//! The SAH cost of a built BVH: how many nodes and leaves a random ray through its box meets, were nothing to
//! stop it.

use glam::DVec3;
use raykiln_cache_format::parts::scene::Gas;
use raykiln_cache_format::parts::tree::{Bvh, Node, WIDTH, rank};
use raykiln_kernels::build::Bounds;

pub struct Costs {
    pub gases: Vec<f64>,
    /// Of both levels together.
    pub scene: f64,
}

/// `bvh` must be sound.
pub fn costs(bvh: &Bvh, gases: &[Gas]) -> Costs {
    let of_gases: Vec<f64> =
        gases.iter().map(|gas| tree_cost(&bvh.nodes[gas.nodes.range()], |_| 1.0)).collect();
    let of_placement = |leaf: u32| {
        let root = bvh.placements[leaf as usize].root as usize;
        of_gases[gases.partition_point(|gas| gas.nodes.range().end <= root)]
    };
    Costs { scene: tree_cost(bvh.ias, of_placement), gases: of_gases }
}

fn tree_cost(nodes: &[Node], leaf_cost: impl Fn(u32) -> f64) -> f64 {
    let Some(root) = nodes.first() else { return 0.0 };
    let slots = |node: &Node| {
        let used = node.inner_mask | node.leaf_mask;
        (0..WIDTH).filter(move |slot| used >> slot & 1 != 0)
    };
    let child_cost = |node: &Node, slot: usize| {
        let is_leaf = node.leaf_mask >> slot & 1 != 0;
        let cost = if is_leaf { leaf_cost(node.first_leaf + rank(node.leaf_mask, slot)) } else { 1.0 };
        area(node.child_bounds(slot).into()) * cost
    };
    let below: f64 =
        nodes.iter().map(|node| slots(node).map(|slot| child_cost(node, slot)).sum::<f64>()).sum();
    1.0 + below
        / slots(root).map(|slot| root.child_bounds(slot).into()).reduce(Bounds::union).map_or(1.0, area)
}

fn area(bounds: Bounds<DVec3>) -> f64 {
    let DVec3 { x, y, z } = bounds.extent();
    x * y + y * z + z * x
}
