//! One ray's way through both levels of the BVH, nearest child first.

use raykiln_cache_format::parts::tree::{Bvh, TriangleTag};

use super::exact_test::{exact_crossing, is_clear_of, sharpened};
use super::leaves::Leaves;
use super::placed::{PlacedGas, PlacedPair, PlacedTriangle};
use super::probe::{Instructions, Probe};
use super::stack::Stack;
use super::triangle_test::{Crossing, Verdict};
use crate::{Detail, Grade, Hit, Kind, Ray};

/// What one ray found.
pub struct Walk<'a> {
    bvh: &'a Bvh<'a>,
    ray: &'a Ray,
    detail: &'a Detail,
    /// Until there is a hit, its `t` is the ray's `tmax`.
    best: Crossing,
    instance: u32,
    placement: usize,
    pair: usize,
    side: usize,
    steps: u32,
}

impl<'a> Walk<'a> {
    /// One that has found nothing yet.
    #[inline(always)]
    pub(super) fn new(bvh: &'a Bvh<'a>, ray: &'a Ray, detail: &'a Detail) -> Walk<'a> {
        let best = Crossing { t: ray.tmax, second_weight: 0.0, third_weight: 0.0 };
        let instance = Hit::MISS.instance;
        Walk { bvh, ray, detail, best, instance, placement: 0, pair: 0, side: 0, steps: 0 }
    }

    #[inline(always)]
    pub(super) fn run(
        bvh: &'a Bvh<'a>,
        (ray, detail): (&'a Ray, &'a Detail),
        kind: Kind,
        instructions: impl Instructions,
    ) -> Walk<'a> {
        let mut walk = Walk::new(bvh, ray, detail);
        if !ray.is_valid() || bvh.placements.is_empty() {
            return walk;
        }
        if bvh.placements.len() == 1 {
            // The IAS could tell nothing that the GAS's root does not.
            walk.visit_placement(0, kind, instructions);
            return walk;
        }
        let (mut stack, probe) = (Stack::new(), instructions.probe(ray.origin, ray.direction));
        let mut placements = Leaves::new(instructions, probe, (bvh.ias, 0), bvh.placements, &mut stack);
        while !walk.is_satisfied(kind)
            && let Some(index) = placements.next(walk.range(), kind == Kind::Closest)
        {
            walk.visit_placement(index, kind, instructions);
        }
        walk.steps += placements.steps;
        walk
    }

    /// The part of the ray that is still of interest.
    #[inline(always)]
    pub(super) fn range(&self) -> [f32; 2] {
        [self.ray.tmin, self.best.t]
    }

    #[inline(always)]
    pub(super) fn is_satisfied(&self, kind: Kind) -> bool {
        kind == Kind::Any && self.has_hit()
    }

    #[inline(always)]
    fn visit_placement(&mut self, index: usize, kind: Kind, instructions: impl Instructions) {
        let (gas, mut stack) = (PlacedGas::new(self.bvh, index), Stack::new());
        let (probe, root) =
            (gas.probe(self.ray, self.detail, instructions), (self.bvh.nodes, gas.placement.root));
        let mut pairs = Leaves::new(instructions, probe, root, gas.pairs, &mut stack);
        while !self.is_satisfied(kind)
            && let Some(leaf) = pairs.next(self.range(), kind == Kind::Closest)
        {
            self.steps += 1;
            self.test_pair(&gas.pair(leaf), &pairs.ray, instructions);
        }
        self.steps += 1 + pairs.steps;
    }

    #[inline(always)]
    pub(super) fn test_pair(&mut self, pair: &PlacedPair, ray: &impl Probe, instructions: impl Instructions) {
        let &PlacedPair { corners, has_second, instance, placement, index: pair } = pair;
        let projected = ray.project(corners);
        // Bit `side` is set where the ray is near that triangle.
        let mut sides = u8::from(projected.is_near[0]) | u8::from(projected.is_near[1] & has_second) << 1;
        while sides != 0 {
            let side = usize::from(sides == 2);
            sides &= sides - 1;
            let triangle = || PlacedTriangle::new(self.bvh, placement, pair, side);
            let (is_observer, tmin) = (self.detail.grade == Grade::F32Observer, self.ray.tmin);
            let may_be_underfoot = |t| is_observer && t >= tmin && !is_clear_of(self.ray.origin, &triangle());
            let crossing = match projected.judge(
                side,
                ray.speed(),
                tmin,
                self.detail.grade == Grade::F32 || is_observer,
            ) {
                Verdict::Crosses(crossing) if !may_be_underfoot(crossing.t) => crossing,
                Verdict::Behind => continue,
                verdict => {
                    std::hint::cold_path();
                    let found = match verdict {
                        Verdict::Blurred(rough, leeway) if self.detail.grade == Grade::F32 => {
                            sharpened(self.ray, ray.speed(), &triangle(), rough, leeway)
                        }
                        _ => None,
                    };
                    let exactly = || {
                        exact_crossing(self.ray, self.detail, &triangle(), !matches!(verdict, Verdict::Doubt))
                    };
                    let Some(crossing) = found.or_else(exactly) else { continue };
                    crossing
                }
            };
            if self.is_better(crossing.t, instance, pair, side) {
                instructions.prefetch(self.bvh.tags.as_ptr().wrapping_add(pair));
                *self = Walk { best: crossing, instance, placement, pair, side, ..*self };
            }
        }
    }

    #[inline(always)]
    fn is_better(&self, t: f32, instance: u32, pair: usize, side: usize) -> bool {
        let has_lower_ids = || (instance, self.bvh.tags[pair][side]) < (self.instance, self.tag());
        t >= self.ray.tmin && t.is_finite() && (t < self.best.t || (t == self.best.t && has_lower_ids()))
    }

    fn tag(&self) -> TriangleTag {
        self.bvh.tags[self.pair][self.side]
    }

    /// Whether the ray hit anything.
    #[inline]
    pub fn has_hit(&self) -> bool {
        self.instance != Hit::MISS.instance
    }

    /// The hit that it found, or a miss.
    #[inline]
    pub fn hit(&self) -> Hit {
        if !self.has_hit() {
            return Hit::MISS;
        }
        let Crossing { t, second_weight, third_weight } = self.best;
        let first_weight = (1.0 - second_weight - third_weight).max(0.0);
        let [_, u, v] = self.tag().in_source_order([first_weight, second_weight, third_weight]);
        Hit { t, u: u + 0.0, v: v + 0.0, instance: self.instance, triangle: self.tag().triangle() }
    }

    /// The unit normal of the front of the triangle that was hit, or zero.
    pub fn normal(&self) -> [f32; 3] {
        if !self.has_hit() {
            return [0.0; 3];
        }
        PlacedTriangle::new(self.bvh, self.placement, self.pair, self.side).scene_normal()
    }

    /// Nodes visited, placements entered and pairs tested.
    pub fn steps(&self) -> u32 {
        self.steps
    }
}
