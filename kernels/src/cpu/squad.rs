//! Eight rays side by side, and what they have found. Packets and convoys are made of these.

use super::broadside::LocalRays;
use super::collectors::{Collector, Found};
use super::eight::{Eight, each};
use super::inlining::{inlined, three, with_features};
use super::placed::{PlacedGas, PlacedPair};
use super::probe::Instructions;
use super::scene::Scene;
use super::walk::Walk;
use crate::sieve::{BY_POINT, SKIP};
use crate::{Detail, Grade, Ray};

/// Whether the rays are valid, and look only ahead.
#[inline(always)]
pub fn can_be_squad(rays: &[Ray; 8], instructions: impl Instructions) -> bool {
    let ([x, y, z, i, j, k, tmins, tmaxs], zero) =
        (instructions.transposed(bytemuck::cast_ref(rays)), instructions.splat(0.0));
    let speeds = i.abs() + j.abs() + k.abs();
    let are_finite = (x.abs() + y.abs() + z.abs() + speeds).lt(instructions.splat(f32::INFINITY));
    are_finite & zero.lt(speeds) & zero.le(tmins) & tmins.le(tmaxs) == u8::MAX
}

/// Eight origins, and their directions.
pub type Lines<E> = ([E; 3], [E; 3]);

pub struct Squad<'a, I: Instructions, C> {
    pub scene: &'a Scene<'a>,
    pub instructions: I,
    rays: &'a [Ray; 8],
    details: &'a [Detail; 8],
    collectors: &'a mut [C; 8],
    pub lines: Lines<I::Eight>,
    pub tmins: I::Eight,
    /// Negative for a ray that needs no more.
    tmaxs: [f32; 8],
}

impl<'a, I: Instructions, C: Collector> Squad<'a, I, C> {
    /// The rays are of one grade, and [can be a squad](can_be_squad).
    #[inline(always)]
    pub fn new(
        (scene, instructions): (&'a Scene<'a>, I),
        (rays, details): (&'a [Ray; 8], &'a [Detail; 8]),
        collectors: &'a mut [C; 8],
    ) -> Self {
        collectors.iter_mut().for_each(C::clear);
        let [x, y, z, i, j, k, tmins, tmaxs] = instructions.transposed(bytemuck::cast_ref(rays));
        Squad {
            scene,
            instructions,
            rays,
            details,
            collectors,
            lines: ([x, y, z], [i, j, k]),
            tmins,
            tmaxs: tmaxs.to_array(),
        }
    }

    #[inline(always)]
    pub fn tmaxs(&self) -> I::Eight {
        self.instructions.eight(self.tmaxs)
    }

    /// As [`to_object`](super::placed::to_object).
    #[inline(always)]
    pub fn lines_in(&self, gas: &PlacedGas) -> Lines<I::Eight> {
        let (splat, (origins, directions)) = (inlined!(|value| self.instructions.splat(value)), self.lines);
        let offsets = three(inlined!(|axis: usize| {
            let finer = match self.details[0].grade {
                Grade::F32 => splat(0.0),
                _ => self.instructions.eight(self.details.each_ref().map(|detail| detail.origin[axis])),
            };
            (origins[axis] - splat(gas.placement.translation[axis])) + (finer - splat(gas.remainder[axis]))
        }));
        let transformed = inlined!(|[x, y, z]: [I::Eight; 3]| three(inlined!(|axis: usize| {
            let [a, b, c] = gas.placement.to_object[axis];
            splat(c).mul_add(z, splat(b).mul_add(y, splat(a) * x))
        })));
        (transformed(offsets), transformed(directions))
    }

    /// Tests the `active` rays against a pair with these turned corners. Returns whether any may have been shortened.
    #[inline(always)]
    pub fn visit_pair(
        &mut self,
        (gas, pair): (&PlacedGas, &PlacedPair),
        (local, active): (&LocalRays<I::Eight>, u8),
        corners: &[[I::Eight; 3]; 4],
    ) -> bool {
        let (instructions, projected) = (self.instructions, local.project(corners));
        let [[inside_first, near_first], [inside_second, near_second]] =
            projected.nearness::<C>(instructions);
        let near = [near_first & active, (near_second & active) * u8::from(pair.has_second)];
        if near[0] | near[1] == 0 {
            return false;
        }
        let (mut doubts, mut has_hit) = (0, false);
        let (bvh, is_f32) = (&self.scene.bvh, matches!(self.details[0].grade, Grade::F32 | Grade::MOVED));
        for (side, inside) in [inside_first, inside_second].into_iter().enumerate() {
            if near[side] == 0 {
                continue;
            }
            let triangle = || bvh.tags[pair.index][side].triangle();
            let rule =
                pair.sieve.map_or(0, |sieve| sieve.rule_of_triangle(bvh.instance(pair.member), triangle));
            if !is_f32 || rule & SKIP != 0 {
                doubts |= if rule & SKIP == SKIP { 0 } else { near[side] };
                continue;
            }
            let behind = instructions.eight(self.tmins.to_array().map(C::behind));
            let verdicts = projected.judge(side, (local.speed, behind), instructions);
            let (crossing, ts) = (near[side] & inside & verdicts.crosses, instructions.eight(verdicts.ts));
            doubts |= near[side] & !(crossing | verdicts.is_behind);
            let within = crossing & self.tmins.le(ts) & ts.le(self.tmaxs().min(instructions.splat(f32::MAX)));
            has_hit |= within != 0;
            for lane in each(within.into()).map(|lane| lane % 8) {
                let found = Found::on(bvh, pair, side, verdicts.crossing(lane));
                if rule & BY_POINT != 0
                    && let Some(sieve) = pair.sieve
                    && !sieve.is_solid(&found.hit(bvh))
                {
                    continue;
                }
                let (collector, tmax) = (&mut self.collectors[lane], &mut self.tmaxs[lane]);
                collector.offer(self.scene, found, tmax);
                *tmax = if collector.is_satisfied() { -1.0 } else { *tmax };
            }
        }
        // A hit that is offered again changes nothing.
        for lane in each(doubts.into()) {
            self.alone(
                lane,
                inlined!(|walk: &mut Walk<C>| {
                    walk.test_pair(pair, &gas.probe(walk.ray, walk.detail, instructions), instructions);
                }),
            );
        }
        has_hit || doubts != 0
    }

    /// Has one ray take some steps by itself.
    #[inline(never)]
    pub fn alone(&mut self, lane: usize, mut steps: impl FnMut(&mut Walk<C>)) {
        let (lane, instructions) = (lane % 8, self.instructions);
        let mut walk = Walk::resumed(
            self.scene,
            (&self.rays[lane], &self.details[lane]),
            &mut self.collectors[lane],
            self.tmaxs[lane],
        );
        with_features!(instructions, steps(&mut walk));
        self.tmaxs[lane] = if walk.is_satisfied() { -1.0 } else { walk.range()[1] };
    }
}
