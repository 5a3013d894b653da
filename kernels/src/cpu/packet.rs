//! Neighbouring rays that take their way through the BVH together.
//!
//! Each ray keeps its own arithmetic, and so its results. What they share is the stack and the choice of a child, whose
//! branches cost a lone ray more than its box tests do.

use std::ops::Range;

use raykiln_cache_format::parts::tree::Bvh;

use super::collectors::Collector;
use super::descent::{Descent, EVERY_RAY, PACKET_RAYS, each};
use super::placed::PlacedGas;
use super::probe::Instructions;
use super::walk::{Scene, Walk};
use crate::vec3::{dot, sub};
use crate::{Detail, Ray};

/// The least squared cosine between the directions of a packet's rays.
const LEAST_ALIGNMENT: f32 = 0.999;
/// The squared lengths of directions that can be compared without overflow.
const COMPARABLE: Range<f32> = 1e-18..1e18;
/// How far apart its origins may be, in steps of the grid around the scene.
const MAX_SPREAD: f32 = 2.0;

/// With fewer rays than this at the mean node, a packet is slower than lone rays.
const LEAST_COMPANY: u32 = 3;

/// Whether the rays are valid, and likely to meet the same nodes.
#[inline(always)]
fn are_coherent(bvh: &Bvh, rays: &[Ray; PACKET_RAYS]) -> bool {
    let ([first, ..], Some(root)) = (rays, bvh.ias.first()) else { return false };
    let spread = MAX_SPREAD * root.step(0).max(root.step(1)).max(root.step(2));
    let least = LEAST_ALIGNMENT * dot(first.direction, first.direction);
    for ray in rays.iter().rev() {
        let (along, offset) = (dot(ray.direction, first.direction), sub(ray.origin, first.origin));
        let size = dot(ray.direction, ray.direction);
        let is_aligned = COMPARABLE.contains(&size) && along * along.abs() >= least * size;
        if !(is_aligned && dot(offset, offset) <= spread * spread && ray.is_valid()) {
            return false;
        }
    }
    true
}

/// Returns whether the rays took such different ways that they would have been faster alone. `None` where they are
/// better traced one by one, and have not been traced.
#[inline(always)]
pub fn run(
    scene: &Scene,
    (rays, details): (&[Ray; PACKET_RAYS], &[Detail; PACKET_RAYS]),
    collectors: &mut [impl Collector; PACKET_RAYS],
    instructions: impl Instructions,
) -> Option<bool> {
    let (bvh, mut lanes) = (&scene.bvh, 0..);
    if !are_coherent(bvh, rays) {
        return None;
    }
    let mut walks = collectors.each_mut().map(|collector| {
        let lane = lanes.next().unwrap_or_default();
        Walk::new(scene, &rays[lane], &details[lane], collector)
    });
    let any_probe = instructions.probe(rays[0].origin, rays[0].direction);
    let (mut placements, mut pairs) = (Descent::new(bvh.ias, any_probe), Descent::new(bvh.nodes, any_probe));
    if bvh.placements.len() == 1 {
        placements.skip_to_leaf(0);
    } else {
        placements.start(
            0,
            EVERY_RAY,
            #[inline(always)]
            |lane| instructions.probe(rays[lane].origin, rays[lane].direction),
        );
    }
    while let Some((placement, lanes)) = placements.next(&walks) {
        let Some(gas) = PlacedGas::new(bvh, scene.sieve, placement) else { continue };
        pairs.start(
            gas.placement.root,
            lanes,
            #[inline(always)]
            |lane| gas.probe(&rays[lane], &details[lane], instructions),
        );
        while let Some((leaf, lanes)) = pairs.next(&walks) {
            let pair = gas.pair(leaf);
            for lane in each(lanes) {
                walks[lane].test_pair(&pair, &pairs.probes[lane], instructions);
            }
        }
    }
    let [nodes, company] = [0, 1].map(|which| placements.visits[which] + pairs.visits[which]);
    Some(company < LEAST_COMPANY * nodes)
}
