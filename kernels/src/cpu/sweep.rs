//! Rays that need all of their hits, taken through the tree level by level.
//!
//! No hit shortens such a ray, so the order of its visits is free. Those of several rays wait in one queue: the next
//! does not depend on the last, no branch picks it, and its records are loaded well ahead.

use raykiln_cache_format::parts::tree::{LEAF, Node, WIDTH};

use super::collectors::Collector;
use super::placed::PlacedGas;
use super::probe::{Instructions, Probe};
use super::scene::Scene;
use super::walk::Walk;

/// How many visits ahead a record is loaded.
const AHEAD: usize = 8;

/// The places of a byte's set bits, and then zeros.
static SET_BITS: [[u32; WIDTH]; 256] = {
    let (mut table, mut next) = ([[0; WIDTH]; 256], 0);
    while next < 256 * WIDTH {
        let (byte, bit) = (next / WIDTH, next % WIDTH);
        if byte >> bit & 1 != 0 {
            table[byte][(byte & ((1 << bit) - 1)).count_ones() as usize] = bit as u32;
        }
        next += 1;
    }
    table
};

/// Nodes or leaves, each with the probe that is to visit it.
#[derive(Default)]
struct Visits {
    probes: Vec<u32>,
    indices: Vec<u32>,
    /// What lies beyond is room.
    count: usize,
}

impl Visits {
    /// Adds those from `first` on that have a bit in `ranks`. It writes eight, which takes no branch.
    #[inline(always)]
    fn add(&mut self, probe: usize, first: u32, ranks: u8) {
        let place = self.count..self.count + WIDTH;
        if self.probes.len() < place.end {
            self.grow();
        }
        self.probes[place.clone()].fill(probe as u32);
        self.indices[place].copy_from_slice(&SET_BITS[usize::from(ranks)].map(|rank| first + rank));
        self.count += ranks.count_ones() as usize;
    }

    #[cold]
    fn grow(&mut self) {
        [&mut self.probes, &mut self.indices]
            .into_iter()
            .for_each(|room| room.resize(2 * self.count + 8 * WIDTH, 0));
    }

    #[inline(always)]
    fn get(&self, place: usize) -> Option<(usize, usize)> {
        (place < self.count).then(|| (self.probes[place] as usize, self.indices[place] as usize))
    }

    #[inline(always)]
    fn iter(&self) -> impl Iterator<Item = (usize, usize)> {
        self.probes
            .iter()
            .zip(&self.indices[..self.count])
            .map(|(&probe, &index)| (probe as usize, index as usize))
    }
}

/// Some rays in one level of the BVH.
struct Level<P, Owner> {
    /// Each with its reach.
    probes: Vec<(P, [f32; 2])>,
    owners: Vec<Owner>,
    nodes: Visits,
    leaves: Visits,
}

impl<P: Probe, Owner> Level<P, Owner> {
    fn new() -> Self {
        Level { probes: Vec::new(), owners: Vec::new(), nodes: Visits::default(), leaves: Visits::default() }
    }

    #[inline(always)]
    fn clear(&mut self) {
        self.probes.clear();
        self.owners.clear();
        (self.nodes.count, self.leaves.count) = (0, 0);
    }

    #[inline(always)]
    fn enter(&mut self, probe: P, range: [f32; 2], root: u32, owner: Owner) {
        let visits = if root & LEAF == 0 { &mut self.nodes } else { &mut self.leaves };
        visits.add(self.probes.len(), root & !LEAF, probe.moves().into());
        self.probes.push((probe, probe.reach(range)));
        self.owners.push(owner);
    }

    /// Finds every leaf that each probe may meet.
    #[inline(always)]
    fn descend(&mut self, nodes: &[Node], is_ias: bool, instructions: impl Instructions) {
        let mut place = 0;
        while let Some((own, index)) = self.nodes.get(place) {
            // Past the end there is some other node, which does no harm.
            let ahead = self.nodes.indices.get(place + AHEAD).copied().unwrap_or(0);
            let record = nodes.as_ptr().wrapping_add(ahead as usize).cast::<u8>();
            instructions.prefetch(record);
            instructions.prefetch(record.wrapping_add(64));

            let (node, (probe, reach)) = (&nodes[index], &self.probes[own]);
            let slots = probe.boxes_hit(node, *reach, is_ias).slots;
            self.nodes.add(own, index as u32 + node.child_offset, instructions.ranks(slots, node.inner_mask));
            self.leaves.add(own, node.first_leaf, instructions.ranks(slots, node.leaf_mask));
            place += 1;
        }
    }
}

/// Room for sweeps, which each uses again.
pub struct Sweep<'a, P> {
    /// Their owners are rays.
    placements: Level<P, usize>,
    pairs: Level<P, (usize, PlacedGas<'a>)>,
}

impl<'a, P: Probe> Sweep<'a, P> {
    pub fn new() -> Self {
        Sweep { placements: Level::new(), pairs: Level::new() }
    }

    /// Gives each walk's collector all of its hits.
    #[inline(always)]
    pub fn run(
        &mut self,
        scene: &Scene<'a>,
        walks: &mut [Walk<impl Collector>],
        instructions: impl Instructions<Probe = P>,
    ) {
        let (bvh, Sweep { placements, pairs }) = (&scene.bvh, self);
        placements.clear();
        for (lane, walk) in walks.iter().enumerate().filter(|(_, walk)| walk.ray.is_valid()) {
            if bvh.placements.len() == 1 {
                // The IAS could tell nothing that the GAS's root does not.
                placements.leaves.add(placements.owners.len(), 0, 1);
                placements.owners.push(lane);
            } else if !bvh.placements.is_empty() {
                placements.enter(
                    instructions.probe(walk.ray.origin, walk.ray.direction),
                    walk.range(),
                    0,
                    lane,
                );
            }
        }
        placements.descend(bvh.ias, true, instructions);

        pairs.clear();
        for (own, index) in placements.leaves.iter() {
            let (lane, Some(gas)) = (placements.owners[own], PlacedGas::new(bvh, scene.sieve, index)) else {
                continue;
            };
            let walk = &walks[lane];
            pairs.enter(
                gas.probe(walk.ray, walk.detail, instructions),
                walk.range(),
                gas.placement.root,
                (lane, gas),
            );
        }
        pairs.descend(bvh.nodes, false, instructions);

        let gas_at = |place| pairs.leaves.get(place).map(|(own, leaf)| (&pairs.owners[own].1, leaf));
        for (place, (own, leaf)) in pairs.leaves.iter().enumerate() {
            gas_at(place + 2 * AHEAD)
                .inspect(|(gas, leaf)| instructions.prefetch(gas.pairs.as_ptr().wrapping_add(*leaf)));
            gas_at(place + AHEAD).inspect(|(gas, leaf)| gas.prefetch_corners(*leaf, instructions));
            let (lane, gas) = &pairs.owners[own];
            walks[*lane].test_pair(&gas.pair(leaf), &pairs.probes[own].0, instructions);
        }
    }
}
