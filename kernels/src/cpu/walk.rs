//! One ray's way through both levels of the BVH.

use super::collectors::{Collector, Found};
use super::exact_test::{exact_crossing, is_clear_of, pierced_crossing, sharpened};
use super::leaves::Leaves;
use super::piercing::pierced_face;
use super::placed::{PlacedGas, PlacedPair, PlacedTriangle};
use super::probe::{Instructions, Probe};
use super::scene::Scene;
use super::stack::Stack;
use super::triangle_test::{Crossing, ProjectedPair, Verdict};
use crate::sieve::{BY_POINT, Face};
use crate::{Detail, Grade, Ray};

/// Bit `side` is set where the ray is near enough to that triangle to be tested.
#[inline(always)]
pub fn near_sides<C: Collector>(projected: &ProjectedPair, pair: &PlacedPair) -> u8 {
    let is_near = if C::COUNTS_ONCE {
        projected.is_surely_outside.map(|is_outside| !is_outside)
    } else {
        projected.is_near
    };
    u8::from(is_near[0]) | u8::from(is_near[1] & pair.has_second) << 1
}

/// A ray, and what it has found.
pub struct Walk<'a, C> {
    pub scene: &'a Scene<'a>,
    pub ray: &'a Ray,
    pub detail: &'a Detail,
    /// The collector may lower it.
    tmax: f32,
    collector: &'a mut C,
    /// Nodes visited, placements entered and pairs tested.
    steps: u32,
}

impl<'a, C: Collector> Walk<'a, C> {
    /// One that has found nothing yet.
    #[inline(always)]
    pub fn new(scene: &'a Scene<'a>, ray: &'a Ray, detail: &'a Detail, collector: &'a mut C) -> Self {
        collector.clear();
        Walk::resumed(scene, (ray, detail), collector, ray.tmax)
    }

    /// One that has come this far.
    #[inline(always)]
    pub fn resumed(
        scene: &'a Scene<'a>,
        (ray, detail): (&'a Ray, &'a Detail),
        collector: &'a mut C,
        tmax: f32,
    ) -> Self {
        Walk { scene, ray, detail, tmax, collector, steps: 0 }
    }

    /// Walks alone, and returns its steps.
    #[inline(always)]
    pub fn run(mut self, instructions: impl Instructions) -> u32 {
        match self.scene.bvh.placements.len() {
            0 => {}
            _ if !self.ray.is_valid() => {}
            // The IAS could tell nothing that the GAS's root does not.
            1 => self.visit_placement(0, instructions),
            _ => self.visit_ias(0, instructions),
        }
        self.steps
    }

    /// From a node or a leaf on.
    #[inline(always)]
    pub fn visit_ias(&mut self, link: u32, instructions: impl Instructions) {
        let (bvh, ray) = (&self.scene.bvh, self.ray);
        let (mut stack, probe) = (Stack::new(), instructions.probe(ray.origin, ray.direction));
        let mut placements =
            Leaves::new(instructions, probe, (bvh.ias, link), bvh.placements, &mut stack).of_ias();
        while !self.is_satisfied()
            && let Some(index) = placements.next(self.range(), C::IS_ORDERED)
        {
            self.visit_placement(index, instructions);
        }
        self.steps += placements.steps;
    }

    /// The part of the ray that is still of interest.
    #[inline(always)]
    pub fn range(&self) -> [f32; 2] {
        [self.ray.tmin, self.tmax]
    }

    #[inline(always)]
    pub fn is_satisfied(&self) -> bool {
        self.collector.is_satisfied()
    }

    #[inline(always)]
    fn visit_placement(&mut self, index: usize, instructions: impl Instructions) {
        let Scene { bvh, sieve, .. } = self.scene;
        self.steps += 1;
        let Some(gas) = PlacedGas::new(bvh, *sieve, index) else { return };
        self.visit_gas(
            &gas,
            (gas.probe(self.ray, self.detail, instructions), gas.placement.root),
            instructions,
        );
    }

    /// From a node on, with the ray's probe in that GAS.
    #[inline(always)]
    pub fn visit_gas<I: Instructions>(
        &mut self,
        gas: &PlacedGas,
        (probe, link): (I::Probe, u32),
        instructions: I,
    ) {
        let mut stack = Stack::new();
        let mut pairs = Leaves::new(instructions, probe, (self.scene.bvh.nodes, link), gas.pairs, &mut stack);
        while !self.is_satisfied()
            && let Some(leaf) = pairs.next(self.range(), C::IS_ORDERED)
        {
            self.steps += 1;
            self.test_pair(&gas.pair(leaf), &pairs.ray, instructions);
        }
        self.steps += pairs.steps;
    }

    #[inline(always)]
    pub fn test_pair(&mut self, pair: &PlacedPair, ray: &impl Probe, instructions: impl Instructions) {
        self.test_projected(pair, (&ray.project(pair.corners), ray), instructions);
    }

    #[inline(always)]
    pub fn test_projected(
        &mut self,
        pair: &PlacedPair,
        (projected, ray): (&ProjectedPair, &impl Probe),
        instructions: impl Instructions,
    ) {
        let mut sides = near_sides::<C>(projected, pair);
        while sides != 0 {
            let side = usize::from(sides == 2);
            sides &= sides - 1;
            if C::COUNTS_ONCE && !self.is_pierced(pair, projected, ray, side) {
                continue;
            }
            let Some(crossing) = self.cross(pair, projected, ray, side) else { continue };
            instructions.prefetch(self.scene.bvh.tags.as_ptr().wrapping_add(pair.index));
            self.offer(Found::on(&self.scene.bvh, pair, side, crossing));
        }
    }

    /// Gives the collector a hit, if that is within range.
    #[inline(always)]
    pub fn offer(&mut self, found: Found) {
        let t = found.crossing.t;
        if !(t >= self.ray.tmin && t <= self.tmax && t.is_finite()) {
            return;
        }
        let is_kept = match self.scene.sieve {
            Some(sieve) if sieve.rule_of(found.instance) & BY_POINT != 0 => {
                sieve.is_solid(&found.hit(&self.scene.bvh))
            }
            _ => true,
        };
        if is_kept {
            self.collector.offer(self.scene, found, &mut self.tmax);
        }
    }

    #[inline(always)]
    fn triangle(&self, pair: &PlacedPair, side: usize) -> PlacedTriangle<'a> {
        PlacedTriangle::new(&self.scene.bvh, pair.placement, pair.index, side)
    }

    #[inline(always)]
    fn is_kept(&self, pair: &PlacedPair, side: usize, face: impl FnOnce() -> Face) -> bool {
        let triangle = || self.scene.bvh.tags[pair.index][side].triangle();
        pair.sieve.is_none_or(|sieve| {
            !sieve.skips_faces || sieve.keeps(self.scene.bvh.instance(pair.member), triangle, face())
        })
    }

    /// Whether the ray passes through the triangle, by a face that is kept.
    #[inline(always)]
    fn is_pierced(
        &self,
        pair: &PlacedPair,
        projected: &ProjectedPair,
        ray: &impl Probe,
        side: usize,
    ) -> bool {
        if projected.is_surely_inside[side] {
            return self.is_kept(pair, side, || ray.face(projected.areas[side][0]));
        }
        std::hint::cold_path();
        let face = pierced_face(self.ray, self.detail, &self.triangle(pair, side));
        face.is_some_and(|face| self.is_kept(pair, side, || face))
    }

    /// Where the ray crosses a triangle that it is near, by the quickest test that can tell.
    #[inline(always)]
    fn cross(
        &self,
        pair: &PlacedPair,
        projected: &ProjectedPair,
        probe: &impl Probe,
        side: usize,
    ) -> Option<Crossing> {
        let (ray, detail, grade) = (self.ray, self.detail, self.detail.grade);
        let verdict = projected.judge(side, probe.speed(), C::behind(ray.tmin), !grade.has(Grade::F64));
        let is_wanted = || C::COUNTS_ONCE || self.is_kept(pair, side, || probe.face(projected.area(side)));
        let may_be_underfoot = |t| {
            grade.has(Grade::FROM_SURFACE)
                && t >= ray.tmin
                && !is_clear_of(ray.origin, detail.ends_in_world[0], &self.triangle(pair, side))
        };
        match verdict {
            Verdict::Behind => return None,
            Verdict::Crosses(_) | Verdict::Blurred(..) if !is_wanted() => return None,
            Verdict::Crosses(crossing) if !may_be_underfoot(crossing.t) => return Some(crossing),
            _ => std::hint::cold_path(),
        }
        let triangle = self.triangle(pair, side);
        if let (Verdict::Blurred(rough, leeway), Grade::F32 | Grade::MOVED) = (&verdict, grade)
            && let sharp @ Some(_) = sharpened((ray, detail), probe.speed(), &triangle, *rough, *leeway)
        {
            return sharp;
        }
        let was_inside = !matches!(verdict, Verdict::Doubt);
        if C::COUNTS_ONCE {
            Some(pierced_crossing(ray, detail, &triangle))
        } else if was_inside || self.is_kept(pair, side, || triangle.face_towards(ray.direction)) {
            exact_crossing(ray, detail, &triangle, was_inside)
        } else {
            None
        }
    }
}
