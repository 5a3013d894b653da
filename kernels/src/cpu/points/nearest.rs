//! The search of one body for its nearest point. It finds the same bits as `cuda/points/nearest.cuh`.

use raykiln_cache_format::parts::tree::pair_triangle;

use super::closest::Closest;
use super::local::Local;
use super::nearby::Nearby;
use crate::cpu::collectors::Found;
use crate::cpu::placed::PlacedGas;
use crate::cpu::probe::Instructions;
use crate::cpu::scene::Scene;
use crate::cpu::stack::Stack;
use crate::dvec3::wide;
use crate::sieve::{SKIP_BACK, SKIP_FRONT};

#[inline(always)]
pub fn search(
    instructions: impl Instructions,
    (scene, body, seat): (&Scene, u32, u32),
    outer: &Local,
    closest: &mut Closest,
) {
    let (bvh, mut outer_stack, mut stack) = (&scene.bvh, Stack::new(), Stack::new());
    if bvh.ias.is_empty() {
        return;
    }
    let mut placements = Nearby::new(instructions, (bvh.ias, 0), outer, &mut outer_stack);
    while let Some(index) = placements.next(closest.bound()) {
        let Some(gas) = PlacedGas::new(bvh, scene.sieve, index) else { continue };
        let local = outer.placed(gas.placement, gas.remainder);
        let mut leaves = Nearby::new(instructions, (bvh.nodes, gas.placement.root), &local, &mut stack);
        while let Some(leaf) = leaves.next(closest.bound()) {
            let pair = gas.pair(leaf);
            let [a, b, c, d] = pair.corners.map(|corner| corner.position);
            let ways = [local.way_to(a), local.way_to(b), local.way_to(c), local.way_to(d)];
            for side in 0..1 + usize::from(pair.has_second) {
                let [first, second, third] = pair_triangle([a, b, c, d], side);
                let normal = (wide(second) - wide(first)).cross(wide(third) - wide(first));
                let found = Found::on(bvh, &pair, side, Found::NONE.crossing);
                let skipped = pair
                    .sieve
                    .map_or(0, |sieve| sieve.skipped_faces(found.instance, found.hit(bvh).triangle));
                let seen = if normal.dot(local.point - wide(first)) < 0.0 { SKIP_BACK } else { SKIP_FRONT };
                if normal.dot(normal) > 0.0 && skipped & seen == 0 {
                    closest.offer((bvh, body, seat), found, pair_triangle(ways, side));
                }
            }
        }
    }
}
