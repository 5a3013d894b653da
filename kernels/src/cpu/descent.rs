//! The leaves of one tree that a packet's rays may hit, nearest first.

use raykiln_cache_format::parts::tree::{Node, WIDTH};

use super::box_test::with_slack;
use super::collectors::Collector;
use super::probe::Probe;
use super::stack::{Child, LEAF, Stack, push_in_order, take_slot};
use super::walk::Walk;

/// How many rays make a packet.
pub const PACKET_RAYS: usize = size_of::<Lanes>();

/// A byte for each ray. In a set of rays it is 0 or 1.
pub type Lanes = u64;
pub const EVERY_RAY: Lanes = Lanes::MAX / 255;

#[inline(always)]
pub fn each(mut lanes: Lanes) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (lanes != 0).then_some(lanes.trailing_zeros() as usize / 8 % PACKET_RAYS)?;
        lanes &= lanes - 1;
        Some(lane)
    })
}

pub struct Descent<'a, P> {
    nodes: &'a [Node],
    /// Only those that the last start made are of any meaning.
    pub probes: [P; PACKET_RAYS],
    stack: Stack<Lanes>,
    /// How many nodes it has visited, and the sum of the rays that were with it at each.
    pub visits: [u32; 2],
}

impl<'a, P: Probe> Descent<'a, P> {
    #[inline(always)]
    pub fn new(nodes: &'a [Node], any_probe: P) -> Self {
        Descent { nodes, probes: [any_probe; PACKET_RAYS], stack: Stack::new(), visits: [0; 2] }
    }

    #[inline(always)]
    pub fn start(&mut self, root: u32, lanes: Lanes, probe: impl Fn(usize) -> P) {
        let mut moving = 0;
        for lane in each(lanes) {
            self.probes[lane] = probe(lane);
            moving |= Lanes::from(self.probes[lane].moves()) << (8 * lane);
        }
        self.stack.push(Child { index: root, rays: moving, entry: f32::NEG_INFINITY });
    }

    /// Starts with every ray at a leaf, untested.
    #[inline(always)]
    pub fn skip_to_leaf(&mut self, index: u32) {
        self.stack.push(Child { index: LEAF | index, rays: EVERY_RAY, entry: f32::NEG_INFINITY });
    }

    /// Descends to the next leaf, and gives it with the rays that may meet it.
    #[inline(always)]
    pub fn next<C: Collector>(&mut self, walks: &[Walk<C>; PACKET_RAYS]) -> Option<(usize, Lanes)> {
        let (mut reaches, mut ends) = ([[0.0; 2]; PACKET_RAYS], [0.0; PACKET_RAYS]);
        for lane in 0..PACKET_RAYS {
            reaches[lane] = self.probes[lane].reach(walks[lane].range());
            ends[lane] = with_slack(reaches[lane][1]);
        }
        loop {
            let child = self.stack.pop()?;
            let is_over = |lane: usize| (child.entry > ends[lane]) | walks[lane].is_satisfied();
            let over = || Lanes::from_le_bytes(std::array::from_fn(|lane| is_over(lane).into()));
            let lanes = if C::TAKES_ALL { child.rays } else { child.rays & !over() };
            if lanes != 0 && child.index & LEAF != 0 {
                return Some(((child.index & !LEAF) as usize, lanes));
            } else if lanes != 0 {
                self.push_children::<C>(child.index, lanes, &reaches);
            }
        }
    }

    #[inline(always)]
    fn push_children<C: Collector>(&mut self, index: u32, lanes: Lanes, reaches: &[[f32; 2]; PACKET_RAYS]) {
        let node = &self.nodes[index as usize];
        self.visits = [self.visits[0] + 1, self.visits[1] + lanes.count_ones()];
        let (mut slots_by_ray, mut slots, mut entries) = (0, 0, [f32::INFINITY; WIDTH]);
        for lane in each(lanes) {
            let hits = self.probes[lane].boxes_hit(node, reaches[lane]);
            slots_by_ray |= Lanes::from(hits.slots) << (8 * lane);
            slots |= hits.slots;
            for (least, entry) in entries.iter_mut().zip(hits.entries) {
                *least = if entry < *least { entry } else { *least };
            }
        }
        slots &= node.inner_mask | node.leaf_mask;
        let floor = self.stack.len();
        while slots != 0 {
            let (slot, index) = take_slot(node, index, &mut slots);
            let rays = slots_by_ray >> slot & EVERY_RAY;
            match C::TAKES_ALL {
                true => self.stack.push(Child { index, entry: 0.0, rays }),
                false => push_in_order(&mut self.stack, Child { index, entry: entries[slot], rays }, floor),
            }
        }
    }
}
