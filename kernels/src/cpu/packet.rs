//! Eight rays from about one place, in any directions, that share a walk for as long as two of them want to (Benthin, Wald,
//! Woop, Ernst and Mark 2012). They are tested side by side against one box after another.

use arrayvec::ArrayVec;
use raykiln_cache_format::parts::tree::{LEAF, Node, WIDTH};

use super::beam::grown_planes;
use super::box_test::{DISTANCE_SLACK, SIDE_SLACK};
use super::broadside::LocalRays;
use super::collectors::Collector;
use super::eight::{Eight, each};
use super::inlining::{four, inlined, three};
use super::local_ray::MAX_SLOPE;
use super::placed::PlacedGas;
use super::probe::Instructions;
use super::squad::{Lines, Squad};
use super::stack::MOST_PENDING;
use super::walk::Walk;
use crate::vec3::{max_magnitude, two_to};

/// Beyond this, the reach to a plane could overflow.
const RANGE: f32 = two_to(38);

/// A child, and the reach at which each ray enters it. That is a NaN for one that does not.
#[derive(Clone, Copy)]
struct Child<E> {
    entries: E,
    link: u32,
    nearest: f32,
}

/// A packet's way through one tree.
struct Course<'a, E, const IS_IAS: bool> {
    nodes: &'a [Node],
    origins: [E; 3],
    slopes: [E; 3],
    /// The reach for a unit of `t`.
    paces: E,
    starts: E,
    /// Where they are not, the rays go alone from the root.
    is_in_range: bool,
    stack: ArrayVec<Child<E>, MOST_PENDING>,
}

/// Finds the squad's hits. The scene has a placement.
#[inline(always)]
pub fn run<I: Instructions, C: Collector>(mut squad: Squad<I, C>) {
    let (bvh, instructions) = (&squad.scene.bvh, squad.instructions);
    let (mut in_scene, mut in_gas) =
        (Course::<_, true>::new(bvh.ias, instructions), Course::<_, false>::new(bvh.nodes, instructions));
    let everyone = instructions.splat(0.0);
    // With one placement, the IAS could tell nothing that the GAS's root does not.
    in_scene.start(if bvh.placements.len() == 1 { LEAF } else { 0 }, (squad.lines, everyone), &squad);
    while let Some((link, active, entries)) = in_scene.next(&squad) {
        if link & LEAF == 0 || active.count_ones() == 1 {
            for lane in each(active.into()) {
                squad.alone(lane, inlined!(|walk: &mut Walk<C>| walk.visit_ias(link, instructions)));
            }
            continue;
        }
        let Some(gas) = PlacedGas::new(bvh, squad.scene.sieve, (link & !LEAF) as usize) else { continue };
        let lines = squad.lines_in(&gas);
        let (local, mut probes) = (LocalRays::new(lines, instructions), [None; 8]);
        in_gas.start(gas.placement.root, (lines, entries), &squad);
        while let Some((link, active, _)) = in_gas.next(&squad) {
            if link & LEAF != 0 {
                let pair = gas.pair((link & !LEAF) as usize);
                let corners = four(inlined!(
                    |corner: usize| local.turned(&pair.corners[corner].position, instructions)
                ));
                squad.visit_pair((&gas, &pair), (&local, active), &corners);
                continue;
            }
            for lane in each(active.into()) {
                squad.alone(
                    lane,
                    inlined!(|walk: &mut Walk<C>| {
                        let probe = match &mut probes[lane % 8] {
                            Some(probe) => probe,
                            unmade => unmade.insert(gas.probe(walk.ray, walk.detail, instructions)),
                        };
                        walk.visit_gas(&gas, (*probe, link), instructions);
                    }),
                );
            }
        }
    }
}

impl<'a, E: Eight, const IS_IAS: bool> Course<'a, E, IS_IAS> {
    #[inline(always)]
    fn new(nodes: &'a [Node], instructions: impl Instructions<Eight = E>) -> Self {
        let zero = instructions.splat(0.0);
        Course {
            nodes,
            origins: [zero; 3],
            slopes: [zero; 3],
            paces: zero,
            starts: zero,
            is_in_range: false,
            stack: ArrayVec::new(),
        }
    }

    /// `entries` are zero for the rays that take part.
    #[inline(always)]
    fn start<I: Instructions<Eight = E>>(
        &mut self,
        root: u32,
        ((origins, directions), entries): (Lines<E>, E),
        squad: &Squad<I, impl Collector>,
    ) {
        let splat = inlined!(|value| squad.instructions.splat(value));
        let [x, y, z] = three(inlined!(|axis: usize| directions[axis].abs()));
        let paces = x.max(y).max(z);
        self.slopes = three(inlined!(|axis: usize| (paces / directions[axis])
            .min(splat(MAX_SLOPE))
            .max(splat(-MAX_SLOPE))));
        // A sum keeps NaNs.
        let sizes = (origins[0].abs() + origins[1].abs()) + (origins[2].abs() + (x + y + z));
        let grid = self.nodes.get(root as usize).map_or(0.0, |root| {
            max_magnitude(root.origin) + 256.0 * max_magnitude(three(|axis| root.step(axis)))
        });
        self.is_in_range = (sizes + splat(grid)).lt(splat(RANGE)) & splat(1.0 / RANGE).lt(paces) == u8::MAX;
        self.paces = if self.is_in_range { paces } else { splat(1.0) };
        (self.origins, self.starts) = (origins, squad.tmins.abs() * paces);
        self.stack.push(Child { entries, link: root, nearest: 0.0 });
    }

    /// Descends to the next leaf, or to a node that is for its rays to visit alone. Gives it with those, and with their entries.
    #[inline(always)]
    fn next<I: Instructions<Eight = E>, C: Collector>(
        &mut self,
        squad: &Squad<I, C>,
    ) -> Option<(u32, u8, E)> {
        let (instructions, none) = (squad.instructions, squad.instructions.splat(f32::NAN));
        let ends = squad.tmaxs() * self.paces * instructions.splat(1.0 + DISTANCE_SLACK);
        loop {
            let Child { entries, link, .. } = self.stack.pop()?;
            let active = entries.le(ends);
            if active == 0 {
                continue;
            }
            let is_active = ends.at_least(entries);
            if link & LEAF != 0 || active.count_ones() == 1 || !self.is_in_range {
                return Some((link, active, is_active.select(instructions.splat(0.0), none)));
            }
            self.push_children::<C>(link, is_active.select(ends, instructions.splat(-1.0)), instructions);
        }
    }

    #[inline(always)]
    fn push_children<C: Collector>(
        &mut self,
        index: u32,
        ends: E,
        instructions: impl Instructions<Eight = E>,
    ) {
        let (node, floor, splat) =
            (&self.nodes[index as usize], self.stack.len(), inlined!(|value| instructions.splat(value)));
        let per_step = three(inlined!(|axis: usize| splat(node.step(axis)) * self.slopes[axis]));
        let way @ [x, y, z] = three(inlined!(|axis: usize| splat(node.origin[axis]) - self.origins[axis]));
        let aside = x.abs().max(y.abs()).max(z.abs()) * splat(SIDE_SLACK);
        // For the low planes, and for the high ones.
        let to_grid = three(inlined!(|axis: usize| {
            let [low, high] = if IS_IAS { [way[axis] - aside, way[axis] + aside] } else { [way[axis]; 2] };
            [low * self.slopes[axis], high * self.slopes[axis]]
        }));
        let planes = three(inlined!(|axis: usize| {
            let [lows, highs] = grown_planes(node, axis, instructions);
            [lows.to_array(), highs.to_array()]
        }));
        // All are tested before any is pushed, so that no branch comes between the tests.
        let (mut entries, mut slots) = ([ends; WIDTH], 0);
        for slot in each((node.inner_mask | node.leaf_mask).into()).map(|slot| slot % WIDTH) {
            let (mut entry, mut exit) = (self.starts, ends);
            for axis in 0..3 {
                let crossing = inlined!(|side: usize| splat(planes[axis][side][slot])
                    .mul_add(per_step[axis], to_grid[axis][side]));
                let (low, high) = (crossing(0), crossing(1));
                // No ray starts before zero, so it does not matter which of two negative reaches is taken.
                (entry, exit) = (low.rough_min(high).rough_max(entry), low.rough_max(high).rough_min(exit));
            }
            let exit = exit * splat(1.0 + DISTANCE_SLACK);
            entries[slot] = exit.at_least(entry).select(entry, splat(f32::NAN));
            slots |= u32::from(entry.le(exit) != 0) << slot;
        }
        for slot in each(slots).map(|slot| slot % WIDTH) {
            let nearest = if C::IS_ORDERED { entries[slot].min(splat(f32::INFINITY)).least() } else { 0.0 };
            let (child, mut place) =
                (Child { entries: entries[slot], link: node.link(index, slot), nearest }, self.stack.len());
            self.stack.push(child);
            while C::IS_ORDERED && place > floor && self.stack[place - 1].nearest < nearest {
                self.stack.swap(place, place - 1);
                place -= 1;
            }
        }
    }
}
