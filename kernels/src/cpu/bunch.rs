//! One ray against all the pairs of a node at once, for where it meets the boxes of most: among long, thin or coincident
//! triangles.

use std::ops::Range;

use raykiln_cache_format::parts::tree::{Node, Pair};

use super::broadside::LocalRays;
use super::collectors::{Collector, Found};
use super::eight::{Eight, each};
use super::inlining::{four, inlined, three, with_features};
use super::placed::{PlacedGas, PlacedPair};
use super::probe::{Instructions, Probe};
use super::walk::Walk;
use crate::Grade;

/// Fewer pairs than this are sooner tested one by one.
pub const LEAST_BUNCH: u32 = 4;

/// Tests the leaves in these slots.
#[inline(never)]
pub fn test<I: Instructions, C: Collector>(
    walk: &mut Walk<C>,
    (gas, probe): (&PlacedGas, &I::Probe),
    (node, slots): (&Node, u8),
    instructions: I,
) {
    with_features!(instructions, {
        let (first, active) = (node.first_leaf as usize, instructions.ranks(slots, node.leaf_mask));
        let pairs = &gas.pairs[first..first + node.leaf_mask.count_ones() as usize];
        if !C::COUNTS_ONCE && gas.sieve.is_none() && are_copies(pairs) {
            return test_copies(walk, (gas, probe), first..first + pairs.len(), instructions);
        }
        // Spare lanes repeat the last pair.
        let pair = inlined!(|lane: usize| pairs[lane.min(pairs.len() - 1)]);
        let pairs = [pair(0), pair(1), pair(2), pair(3), pair(4), pair(5), pair(6), pair(7)];
        // One check of the greatest index spares one for each corner.
        let greatest = pairs.iter().fold([0; 4], |all, pair| four(|corner| pair[corner].max(all[corner])));
        assert!(greatest.iter().all(|&index| (index as usize) < gas.vertices.len()));
        // SAFETY: as has just been checked.
        let vertex = inlined!(|lane: usize, corner: usize| unsafe {
            gas.vertices.get_unchecked(pairs[lane][corner] as usize)
        });
        let have_second =
            (0..8).fold(0, |all, lane| all | u8::from(pairs[lane][2] != pairs[lane][3]) << lane);
        let ray = probe.local();
        let (local, [x, y, z]) = (LocalRays::copies(&ray, instructions), ray.axes);
        let corner = inlined!(|corner: usize| {
            let positions = instructions.positions(inlined!(|lane| vertex(lane, corner)));
            [positions[x % 3], positions[y % 3], positions[z % 3]]
        });
        let [a, b, c] = three(corner);
        let projected = local.project(&[a, b, c, if have_second == 0 { c } else { corner(3) }]);

        let is_plain = gas.sieve.is_none_or(|sieve| !sieve.skips_faces)
            && matches!(walk.detail.grade, Grade::F32 | Grade::MOVED);
        let mut doubts = 0;
        for (side, [inside, near]) in projected.nearness::<C>(instructions).into_iter().enumerate() {
            let near = near & active & [u8::MAX, have_second][side];
            if near == 0 || !is_plain {
                doubts |= near;
                continue;
            }
            let (tmin, tmax) = (instructions.splat(walk.ray.tmin), instructions.splat(walk.range()[1]));
            let verdicts = projected.judge(
                side,
                (local.speed, instructions.splat(C::behind(walk.ray.tmin))),
                instructions,
            );
            let (crossing, ts) = (near & inside & verdicts.crosses, instructions.eight(verdicts.ts));
            doubts |= near & !(crossing | verdicts.is_behind);
            let mut within = crossing & tmin.le(ts) & ts.le(tmax);
            // Coincident triangles tie, which is sooner settled here than hit by hit.
            if C::KEEPS_ONE
                && gas.sieve.is_none()
                && within.count_ones() > 1
                && within & tmax.le(ts) == within
            {
                let tags = &walk.scene.bvh.tags[gas.placement.first_pair as usize + first..];
                let ids = inlined!(|&lane: &usize| (vertex(lane % 8, 0).member, tags[lane][side]));
                within = 1 << each(within.into()).min_by_key(ids).unwrap_or(0);
            }
            for lane in each(within.into()).map(|lane| lane % 8) {
                walk.offer(Found::at_corner(
                    (&walk.scene.bvh, gas, vertex(lane, 0)),
                    first + lane,
                    side,
                    verdicts.crossing(lane),
                ));
            }
        }
        // A hit that is offered again changes nothing.
        for lane in each(doubts.into()) {
            walk.test_pair(&gas.pair(first + lane), probe, instructions);
        }
    });
}

/// Whether all are one triangle, as a face that was doubled again and again leaves them.
#[inline(always)]
fn are_copies(pairs: &[Pair]) -> bool {
    pairs[0][2] == pairs[0][3] && pairs[1..].iter().all(|pair| *pair == pairs[0])
}

/// Only the one that wins their tie can be the hit.
#[inline(always)]
fn test_copies<I: Instructions, C: Collector>(
    walk: &mut Walk<C>,
    (gas, probe): (&PlacedGas, &I::Probe),
    leaves: Range<usize>,
    instructions: I,
) {
    let any = gas.pair(leaves.start);
    let (projected, tags) = (probe.project(any.corners), &walk.scene.bvh.tags[any.index..][..leaves.len()]);
    if projected.is_near[0] {
        let lowest = (0..tags.len()).min_by_key(|&lane| tags[lane][0]).unwrap_or(0);
        walk.test_projected(
            &PlacedPair { index: any.index + lowest, ..any },
            (&projected, probe),
            instructions,
        );
    }
}
