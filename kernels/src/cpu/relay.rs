//! Unrelated rays that take their steps in turn.
//!
//! A lone walk spends most of its time on mispredicted branches, and waiting for the record that it has just chosen. Here
//! all rays that are at a node visit it, then all that are at a pair, and so on. So no branch depends on a box test, steps
//! overlap, and each record is loaded a round ahead.

use raykiln_cache_format::parts::tree::{LEAF, Node};

use super::box_test::BoxHits;
use super::bunch::{self, LEAST_BUNCH};
use super::collectors::Collector;
use super::eight::each;
use super::inlining::{inlined, with_features};
use super::placed::PlacedGas;
use super::probe::{Instructions, Probe};
use super::scene::Scene;
use super::trail::{Bearing, END, Trail};
use super::walk::{Walk, near_sides};
use crate::{Detail, Ray};

/// A bit for each runner.
type Runners = u32;
const RUNNERS: usize = Runners::BITS as usize;

/// A ray in the tree that it is in.
#[derive(Clone, Copy)]
struct Course<'a, P> {
    probe: P,
    reach: [f32; 2],
    bearing: Bearing,
    nodes: &'a [Node],
    /// Only to prefetch from: where the leaves begin, and their size.
    leaves: (*const u8, usize),
}

impl<'a, P: Probe> Course<'a, P> {
    #[inline(always)]
    fn new<Leaf>(probe: P, range: [f32; 2], nodes: &'a [Node], leaves: &[Leaf]) -> Self {
        let leaves = (leaves.as_ptr().cast(), size_of::<Leaf>());
        Course { probe, reach: probe.reach(range), bearing: Bearing::of(probe.octant()), nodes, leaves }
    }
}

#[derive(Clone)]
struct Runner<'a, P, C> {
    course: Course<'a, P>,
    /// What it visits next.
    link: u32,
    hits: BoxHits,
    trail: Trail,
    /// The one that it is in, if any.
    gas: PlacedGas<'a>,
    /// Its way through the IAS meanwhile, and where the trail of that ends.
    in_scene: Course<'a, P>,
    floor: usize,
    ray: Ray,
    detail: Detail,
    tmax: f32,
    collector: C,
    index: usize,
}

/// What the runners visit next.
#[derive(Clone, Copy, Default)]
struct Round {
    all: Runners,
    /// With the ends.
    leaves: Runners,
    ends: Runners,
}

impl Round {
    #[inline(always)]
    fn add(&mut self, lane: usize, link: u32) {
        self.leaves |= (link >> 31) << lane;
        self.ends |= Runners::from(link == END) << lane;
    }
}

/// Traces valid rays, each with its index, and calls `finish` for each, in any order. The scene has a
/// placement.
#[inline(always)]
pub fn run<C: Collector + Clone, I: Instructions>(
    (scene, instructions): (&Scene, I),
    collector: &C,
    mut rays: &[(usize, (Ray, Detail))],
    mut finish: impl FnMut(usize, (&Ray, &Detail), &mut C),
) {
    let has_ias = scene.bvh.placements.len() > 1;
    let mut runners: Box<[_; RUNNERS]> = vec![Runner::idle(scene, collector.clone(), instructions); RUNNERS]
        .try_into()
        .ok()
        .expect("it is as long");
    let (mut round, mut in_gas, mut idle) = (Round::default(), 0, Runners::MAX);
    loop {
        for lane in each(idle) {
            let Some(&(index, (ray, detail))) = rays.split_off_first() else { break };
            runners[lane].start(scene, index, (ray, detail), instructions);
            round.all |= 1 << lane;
            round.add(lane, runners[lane].link);
        }
        let Round { all, leaves, ends } = round;
        if all == 0 {
            return;
        }
        let (pairs, placements) = (leaves & !ends & in_gas, leaves & !ends & !in_gas);
        idle = ends & if has_ias { !in_gas } else { Runners::MAX };
        round = Round { all: all & !idle, ..Round::default() };

        for lane in each(pairs) {
            let Runner { gas, link, .. } = &runners[lane];
            gas.prefetch_corners((link & !LEAF) as usize, instructions);
        }
        for lane in each(all & !leaves & in_gas) {
            runners[lane].test_boxes(false);
        }
        for lane in each(all & !leaves & !in_gas) {
            runners[lane].test_boxes(true);
        }
        let mut bunches = 0;
        for lane in each(all & !leaves) {
            let runner = &mut runners[lane];
            if runner.has_bunch() && in_gas >> lane & 1 != 0 {
                runner.prefetch_bunch(scene, instructions);
                bunches |= 1 << lane;
                continue;
            }
            runner.push_children(scene, instructions);
        }
        for lane in each(bunches) {
            runners[lane].visit_bunch(scene, instructions);
        }
        let near = each(pairs).fold(
            0,
            inlined!(|near: Runners, lane: usize| near | Runners::from(runners[lane].is_near_pair()) << lane),
        );
        // A hit's tag leads to its opacity.
        for lane in each(if scene.sieve.is_some() { near } else { 0 }) {
            runners[lane].prefetch_tags(scene, runners[lane].link & !LEAF, instructions);
        }
        for lane in each(near) {
            runners[lane].visit_pair(scene, instructions);
        }
        for lane in each(ends & !idle) {
            runners[lane].leave();
        }
        for lane in each(round.all & !placements) {
            round.add(lane, runners[lane].advance(instructions));
        }
        for lane in each(placements) {
            round.add(lane, runners[lane].enter(scene, instructions));
        }
        in_gas = in_gas & !ends | placements;
        for lane in each(idle) {
            let Runner { index, ray, detail, collector, .. } = &mut runners[lane];
            finish(*index, (ray, detail), collector);
        }
    }
}

impl<'a, P: Probe, C: Collector> Runner<'a, P, C> {
    #[inline(always)]
    fn idle(scene: &Scene<'a>, collector: C, instructions: impl Instructions<Probe = P>) -> Self {
        let (bvh, ray) = (&scene.bvh, Ray::new([0.0; 3], [1.0; 3]));
        let course =
            Course::new(instructions.probe(ray.origin, ray.direction), [0.0; 2], bvh.ias, bvh.placements);
        Runner {
            course,
            link: END,
            hits: BoxHits { slots: 0, entries: [0.0; 8] },
            trail: Trail::EMPTY,
            gas: PlacedGas::new(bvh, None, 0).expect("no sieve skips it"),
            in_scene: course,
            floor: 0,
            ray,
            detail: Detail::NONE,
            tmax: 0.0,
            collector,
            index: 0,
        }
    }

    #[inline(always)]
    fn start(
        &mut self,
        scene: &Scene<'a>,
        index: usize,
        (ray, detail): (Ray, Detail),
        instructions: impl Instructions<Probe = P>,
    ) {
        let bvh = &scene.bvh;
        (self.index, self.ray, self.detail, self.tmax) = (index, ray, detail, ray.tmax);
        self.collector.clear();
        self.trail.height = 0;
        self.trail.push(END);
        // With one placement, the IAS could tell nothing that the GAS's root does not.
        self.link = LEAF;
        if bvh.placements.len() > 1 {
            let probe = instructions.probe(ray.origin, ray.direction);
            self.in_scene = Course::new(probe, [ray.tmin, ray.tmax], bvh.ias, bvh.placements);
            (self.course, self.link) = (self.in_scene, 0);
        }
    }

    /// Takes what it visits next, and starts loading that.
    #[inline(always)]
    fn advance(&mut self, instructions: impl Instructions) -> u32 {
        (self.link, _) = self.trail.pop();
        let (Course { nodes, leaves: (leaves, leaf_size), .. }, index) =
            (&self.course, (self.link & !LEAF) as usize);
        let record = std::hint::select_unpredictable(
            self.link & LEAF == 0,
            nodes.as_ptr().wrapping_add(index).cast(),
            leaves.wrapping_add(index * leaf_size),
        );
        instructions.prefetch(record);
        instructions.prefetch(record.wrapping_add(64));
        self.link
    }

    #[inline(always)]
    fn test_boxes(&mut self, is_ias: bool) {
        let Course { probe, reach, nodes, .. } = &self.course;
        self.hits = probe.boxes_hit(&nodes[self.link as usize], *reach, is_ias);
    }

    #[inline(always)]
    fn node(&self) -> &'a Node {
        &self.course.nodes[self.link as usize]
    }

    #[inline(always)]
    fn push_children(&mut self, scene: &Scene, instructions: impl Instructions) {
        self.trail.push_children((self.node(), self.link), self.hits, self.course.bearing, instructions);
        if self.trail.is_full() {
            self.finish_alone(scene, instructions);
        }
    }

    #[inline(always)]
    fn has_bunch(&self) -> bool {
        (self.hits.slots & self.node().leaf_mask).count_ones() >= LEAST_BUNCH
    }

    /// Starts loading the node's pairs, and the tags that settle ties among them.
    #[inline(always)]
    fn prefetch_bunch(&self, scene: &Scene, instructions: impl Instructions) {
        for leaf in [0, 4, 7].map(|lane| self.node().first_leaf + lane) {
            instructions.prefetch(self.gas.pairs.as_ptr().wrapping_add(leaf as usize));
            self.prefetch_tags(scene, leaf, instructions);
        }
    }

    #[inline(always)]
    fn prefetch_tags(&self, scene: &Scene, leaf: u32, instructions: impl Instructions) {
        let pair = self.gas.placement.first_pair as usize + leaf as usize;
        instructions.prefetch(scene.bvh.tags.as_ptr().wrapping_add(pair));
    }

    #[inline(always)]
    fn visit_bunch(&mut self, scene: &Scene, instructions: impl Instructions<Probe = P>) {
        let (node, slots) = (self.node(), self.hits.slots);
        self.step(
            scene,
            inlined!(|walk: &mut Walk<C>, gas: &PlacedGas, probe: &P| {
                bunch::test(walk, (gas, probe), (node, slots & node.leaf_mask), instructions);
            }),
        );
        if slots & node.inner_mask != 0 && !self.collector.is_satisfied() {
            self.hits.slots &= node.inner_mask;
            self.push_children(scene, instructions);
        }
    }

    #[inline(always)]
    fn is_near_pair(&self) -> bool {
        let pair = self.gas.pair((self.link & !LEAF) as usize);
        near_sides::<C>(&self.course.probe.project(pair.corners), &pair) != 0
    }

    #[inline(always)]
    fn visit_pair(&mut self, scene: &Scene, instructions: impl Instructions) {
        let pair = self.gas.pair((self.link & !LEAF) as usize);
        self.step(
            scene,
            inlined!(|walk: &mut Walk<C>, _: &PlacedGas, probe: &P| walk.test_pair(
                &pair,
                probe,
                instructions
            )),
        );
    }

    /// Takes a step that may find hits.
    #[inline(always)]
    fn step(&mut self, scene: &Scene, step: impl Fn(&mut Walk<C>, &PlacedGas, &P)) {
        let mut walk = Walk::resumed(scene, (&self.ray, &self.detail), &mut self.collector, self.tmax);
        step(&mut walk, &self.gas, &self.course.probe);
        let range @ [_, tmax] = walk.range();
        if walk.is_satisfied() {
            self.stop();
        } else if tmax < self.tmax {
            (self.tmax, self.course.reach) = (tmax, self.course.probe.reach(range));
            self.trail.shorten(self.floor, self.course.reach[1]);
        }
    }

    /// Gives what it visits first there.
    #[inline(always)]
    fn enter(&mut self, scene: &Scene<'a>, instructions: impl Instructions<Probe = P>) -> u32 {
        let gas = PlacedGas::new(&scene.bvh, scene.sieve, (self.link & !LEAF) as usize);
        (self.floor, self.link) = (self.trail.height, END);
        let Some(gas) = gas else { return END };
        let probe = gas.probe(&self.ray, &self.detail, instructions);
        if probe.moves() {
            self.course = Course::new(probe, [self.ray.tmin, self.tmax], scene.bvh.nodes, gas.pairs);
            (self.link, self.gas) = (gas.placement.root, gas);
            self.trail.push(END);
            instructions.prefetch(self.course.nodes.as_ptr().wrapping_add(self.link as usize));
        }
        self.link
    }

    #[inline(always)]
    fn leave(&mut self) {
        let reach = self.in_scene.probe.reach([self.ray.tmin, self.tmax]);
        if C::IS_ORDERED && reach[1] < self.in_scene.reach[1] {
            self.in_scene.reach = reach;
            self.trail.shorten(0, reach[1]);
        }
        self.course = self.in_scene;
    }

    /// Leaves nothing but the ends of both trees.
    #[inline(always)]
    fn stop(&mut self) {
        self.trail.height = 1;
        self.trail.push(END);
    }

    #[cold]
    fn finish_alone(&mut self, scene: &Scene, instructions: impl Instructions) {
        with_features!(
            instructions,
            Walk::new(scene, &self.ray, &self.detail, &mut self.collector).run(instructions)
        );
        self.stop();
    }
}
