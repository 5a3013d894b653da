//! Traces a run of rays, a block at a time: as a convoy, in packets, in a sweep, or else later in a relay.

use std::array::repeat;
use std::ops::Range;

use arrayvec::ArrayVec;

use super::collectors::Collector;
use super::company::{Company, Nearness};
use super::convoy::{CONVOY_RAYS, Convoy, Scattered};
use super::inlining::{inlined, with_features};
use super::probe::Instructions;
use super::scene::Scene;
use super::squad::{Squad, can_be_squad};
use super::sweep::Sweep;
use super::trail::Trail;
use super::walk::Walk;
use super::{packet, relay};
use crate::source::{Ball, RaySource};
use crate::{Detail, Ray};

/// After a convoy has scattered, this many blocks are not tried as one.
const UNTRIED_BLOCKS: u32 = 2;

type Block<'a> = (&'a [Ray; CONVOY_RAYS], &'a [Detail; CONVOY_RAYS]);

pub struct Batch<'a, I> {
    pub scene: &'a Scene<'a>,
    pub instructions: I,
    pub source: &'a RaySource<'a>,
    /// Of the source's rays.
    pub run: Range<usize>,
}

/// What blocks are traced with.
struct Room<C> {
    collectors: [C; CONVOY_RAYS],
    trail: Trail,
    untried_blocks: u32,
}

impl<'a, I: Instructions> Batch<'a, I> {
    /// As [`walk_each`](super::InstructionSet::walk_each).
    #[inline(always)]
    pub fn trace<C: Collector + Clone>(
        self,
        (mut collector, are_lone): (C, bool),
        mut finish: impl FnMut(usize, (&Ray, &Detail), &mut C, u32),
    ) -> u64 {
        let (scene, instructions, count, mut invalid_rays) =
            (self.scene, self.instructions, self.run.len(), 0);
        if are_lone || count < CONVOY_RAYS || scene.bvh.placements.is_empty() {
            for (place, (ray, detail)) in (0..count).map(|place| self.ray(place)).enumerate() {
                let steps = with_features!(
                    instructions,
                    Walk::new(scene, &ray, &detail, &mut collector).run(instructions)
                );
                finish(place, (&ray, &detail), &mut collector, steps);
                invalid_rays += u64::from(!ray.is_valid());
            }
            return invalid_rays;
        }

        let nearness = Nearness::among(count, |place| self.ray(place).0.origin);
        let mut room = Room { collectors: repeat(collector.clone()), trail: Trail::EMPTY, untried_blocks: 0 };
        let (mut made, mut details) =
            ([Ray::new([0.0; 3], [0.0; 3]); CONVOY_RAYS], [Detail::NONE; CONVOY_RAYS]);
        let (mut sweep, mut left) = (Sweep::new(), Vec::new());
        for first in (0..count).step_by(CONVOY_RAYS) {
            let rays = self.rays(first..count.min(first + CONVOY_RAYS), &mut made, &mut details);
            let whole = rays.as_array().filter(|rays| self.can_be_squads(rays));
            let is_done = whole.is_some_and(|rays| {
                self.trace_together((rays, &details), nearness.company_of(rays), &mut room)
            });
            let own = || rays.iter().zip(&details);
            if !is_done && C::TAKES_ALL {
                let start = |((ray, detail), collector)| Walk::new(scene, ray, detail, collector);
                let mut walks: ArrayVec<_, CONVOY_RAYS> =
                    own().zip(&mut room.collectors).map(start).collect();
                with_features!(instructions, sweep.run(scene, &mut walks, instructions));
            }
            for (place, ((ray, detail), collector)) in (first..).zip(own().zip(&mut room.collectors)) {
                if whole.is_none() && !ray.is_valid() {
                    invalid_rays += 1;
                    collector.clear();
                } else if !is_done && !C::TAKES_ALL {
                    left.reserve(count - place);
                    left.push((place, (*ray, *detail)));
                    continue;
                }
                finish(place, (ray, detail), collector, 0);
            }
        }
        if !C::TAKES_ALL && !left.is_empty() {
            let finish = |place, ray: (&Ray, &Detail), own: &mut C| finish(place, ray, own, 0);
            with_features!(instructions, relay::run((scene, instructions), &collector, &left, finish));
        }
        invalid_rays
    }

    fn ray(&self, place: usize) -> (Ray, Detail) {
        self.source.ray(self.run.start + place, &Ball::around(self.scene.bvh.ias))
    }

    /// Those at these places: where they lie, or as `made`.
    #[inline(never)]
    fn rays<'r>(&self, places: Range<usize>, made: &'r mut [Ray], details: &mut [Detail]) -> &'r [Ray]
    where
        'a: 'r,
    {
        if let RaySource::Rays(rays) = self.source {
            return &rays[self.run.start..][places];
        }
        let ball = Ball::around(self.scene.bvh.ias);
        for (lane, place) in places.clone().enumerate() {
            (made[lane], details[lane]) = self.source.ray(self.run.start + place, &ball);
        }
        &made[..places.len()]
    }

    fn can_be_squads(&self, rays: &[Ray; CONVOY_RAYS]) -> bool {
        let ([a, b, c, d], can) = (rays.as_chunks().0, inlined!(|own| can_be_squad(own, self.instructions)))
        else {
            unreachable!("a block has four squads")
        };
        with_features!(self.instructions, can(a) && can(b) && can(c) && can(d))
    }

    /// False for strangers, which it leaves.
    fn trace_together<C: Collector>(&self, block: Block, company: Company, room: &mut Room<C>) -> bool {
        let is_tried = room.untried_blocks == 0 && company == Company::Convoy;
        room.untried_blocks = room.untried_blocks.saturating_sub(1);
        match is_tried.then(|| self.trace_convoy(block, room)) {
            Some(Ok(())) => return true,
            Some(Err(Scattered)) => room.untried_blocks = UNTRIED_BLOCKS,
            None if company == Company::Strangers => return false,
            None => {}
        }
        let squads = block.0.as_chunks().0.iter().zip(block.1.as_chunks().0);
        for (own, collectors) in squads.zip(room.collectors.as_chunks_mut().0) {
            with_features!(
                self.instructions,
                packet::run(Squad::new((self.scene, self.instructions), own, collectors))
            );
        }
        true
    }

    fn trace_convoy<C: Collector>(
        &self,
        (rays, details): Block,
        room: &mut Room<C>,
    ) -> Result<(), Scattered> {
        let [a, b, c, d] = room.collectors.as_chunks_mut().0 else { unreachable!("a block has four squads") };
        let squad = inlined!(|index: usize, collectors| {
            Squad::new(
                (self.scene, self.instructions),
                (&rays.as_chunks().0[index], &details.as_chunks().0[index]),
                collectors,
            )
        });
        with_features!(
            self.instructions,
            Convoy::run([squad(0, a), squad(1, b), squad(2, c), squad(3, d)], &mut room.trail)
        )
    }
}
