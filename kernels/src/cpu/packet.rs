//! Neighbouring rays that take their way through the BVH together.
//!
//! Each ray keeps its own arithmetic, and so its results. What they share is the stack and the choice of a child, whose
//! branches cost a lone ray more than its box tests do.

use std::ops::Range;

use raykiln_cache_format::parts::tree::Bvh;

use super::descent::{Descent, EVERY_RAY, PACKET_RAYS, each};
use super::placed::PlacedGas;
use super::probe::Instructions;
use super::walk::Walk;
use crate::vec3::{dot, sub};
use crate::{Detail, Kind, Ray};

/// The least squared cosine between the directions of a packet's rays.
const LEAST_ALIGNMENT: f32 = 0.999;
/// The squared lengths of directions that can be compared without overflow.
const COMPARABLE: Range<f32> = 1e-18..1e18;
/// How far apart its origins may be, in steps of the grid around the scene.
const MAX_SPREAD: f32 = 2.0;

/// With fewer rays than this at the mean node, a packet is slower than lone rays.
const LEAST_COMPANY: u32 = 3;

/// What a packet's rays found.
pub struct Packet<'a> {
    /// For each ray. Their steps are not counted.
    pub walks: [Walk<'a>; PACKET_RAYS],
    /// Whether they took such different ways that they would have been faster alone.
    pub has_scattered: bool,
}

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

/// `None` where the rays are better traced one by one.
#[inline(always)]
pub fn run<'a>(
    bvh: &'a Bvh<'a>,
    (rays, details): (&'a [Ray; PACKET_RAYS], &'a [Detail; PACKET_RAYS]),
    kind: Kind,
    instructions: impl Instructions,
) -> Option<Packet<'a>> {
    if !are_coherent(bvh, rays) {
        return None;
    }
    let mut walks = std::array::from_fn(|lane| Walk::new(bvh, &rays[lane], &details[lane]));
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
    while let Some((placement, lanes)) = placements.next(&walks, kind) {
        let gas = PlacedGas::new(bvh, placement);
        pairs.start(
            gas.placement.root,
            lanes,
            #[inline(always)]
            |lane| gas.probe(&rays[lane], &details[lane], instructions),
        );
        while let Some((leaf, lanes)) = pairs.next(&walks, kind) {
            let pair = gas.pair(leaf);
            for lane in each(lanes) {
                walks[lane].test_pair(&pair, &pairs.probes[lane], instructions);
            }
        }
    }
    let [nodes, company] = [0, 1].map(|which| placements.visits[which] + pairs.visits[which]);
    Some(Packet { walks, has_scattered: company < LEAST_COMPANY * nodes })
}
