//! A ray's way through a world: an ordinary walk through each body that its search finds. It finds the same bits as
//! `cuda/world/tour.cuh`.

use glam::Vec3A;

use super::collectors::{Collector, Crossings, Found};
use super::inlining::with_features;
use super::instruction_set::dispatch;
use super::leaves::Leaves;
use super::probe::{Instructions, Probe};
use super::scene::Scene;
use super::stack::Stack;
use super::walk::Walk;
use super::world_scene::WorldScene;
use crate::source::RaySource;
use crate::world::OWN_TIER;
use crate::{Detail, Grade, Ray, Ray64};

/// A hit in a body's own space, and its `t` in the world.
#[derive(Clone, Copy)]
pub(super) struct BodyHit {
    pub found: Found,
    pub t: f32,
    pub id: u32,
    pub seat: u32,
}

/// One ray of a source, rounded to its grade as a tracer would take it.
pub(super) struct Given {
    pub index: usize,
    pub ray: Ray64,
    grade: Grade,
    pub environment: usize,
    ignored: u32,
}

impl Given {
    #[inline(always)]
    pub fn new(source: &RaySource, index: usize) -> Given {
        let (ray, grade, [environment, ignored]) =
            (source.wide_ray(index), source.grade(), source.ids(index));
        let ray = if grade == Grade::F32 { ray.rounded().into() } else { ray };
        Given { index, ray, grade, environment: environment as usize, ignored: ignored as u32 }
    }
}

/// One ray after another, with room that they share.
pub(super) struct Tour<'a, 'w> {
    scene: &'a WorldScene<'w>,
    /// The latest ray's, by `t` and then by body.
    pub hits: Vec<BodyHit>,
    pub invalid_rays: u64,
}

impl<'a, 'w> Tour<'a, 'w> {
    pub fn new(scene: &'a WorldScene<'w>) -> Self {
        Tour { scene, hits: Vec::new(), invalid_rays: 0 }
    }

    /// Finds a ray's first `most` hits, of those that `found_by` a body's collector, in their order. Returns its steps.
    pub fn run<C: Collector>(
        &mut self,
        given: &Given,
        (collector, most): (&mut C, usize),
        found_by: impl for<'c> Fn(&'c mut C, &Scene) -> &'c [Found],
    ) -> u32 {
        dispatch!(self.scene.instructions, |instructions| with_features!(
            instructions,
            self.run_with(instructions, given, (collector, most), found_by)
        ))
    }

    #[inline(always)]
    fn run_with<C: Collector>(
        &mut self,
        instructions: impl Instructions,
        given: &Given,
        (collector, most): (&mut C, usize),
        found_by: impl for<'c> Fn(&'c mut C, &Scene) -> &'c [Found],
    ) -> u32 {
        let (world, whole) = (&self.scene.world, given.ray.rounded());
        self.hits.clear();
        if !whole.is_valid() {
            self.invalid_rays += 1;
            return 0;
        }
        let (probe, mut stack) = (instructions.probe(whole.origin, whole.direction), Stack::new());
        let (origin, way) = (whole.origin.into(), Vec3A::from(whole.direction) / probe.speed());
        let (mut tmax, mut steps) = (whole.tmax, 0);
        for (index, tier) in world.tiers.iter().enumerate() {
            let (nodes @ [_, ..], bodies) = tier.trees.of(index * given.environment) else { continue };
            let mut leaves = Leaves::new(instructions, probe, (nodes, 0), bodies, &mut stack);
            while let Some(leaf) = leaves.next([whole.tmin, tmax], C::IS_ORDERED) {
                let seat = index as u32 * OWN_TIER + bodies[leaf].slot;
                let posed = world.posed_at(seat, given.environment);
                instructions.prefetch(&posed.to_body);
                instructions.prefetch(&posed.standing);
                instructions.prefetch(&world.seat_at(seat).id);
                if bodies[leaf].is_passed_by(origin, way) {
                    continue;
                }
                let id = world.seat_at(seat).id;
                if world.is_part_of(id, given.ignored) {
                    continue;
                }
                let (body, (ray, detail)) = self.scene.enter(seat, given, tmax);
                steps += Walk::new(body, &ray, &detail, collector).run(instructions);
                if collector.is_satisfied() {
                    return steps;
                }
                let hit = |&found: &Found| BodyHit { found, t: found.crossing.t + detail.skipped, id, seat };
                let earlier = self.hits.len();
                self.hits.extend(found_by(collector, body).iter().map(hit));
                if self.hits.len() > earlier && self.hits.len() >= most {
                    self.sort();
                    self.hits.truncate(most);
                    tmax = tmax.min(self.hits[most - 1].t);
                }
            }
            steps += leaves.steps;
        }
        self.sort();
        steps
    }

    /// It is stable, so each body's hits keep their order.
    fn sort(&mut self) {
        self.hits.sort_by(|a, b| a.t.total_cmp(&b.t).then(a.id.cmp(&b.id)));
    }

    pub fn cross<const ALL: bool>(
        &mut self,
        given: &Given,
        crossings: (&mut Crossings<ALL>, usize),
    ) -> &[BodyHit] {
        self.run(given, crossings, |crossings, body| crossings.in_order(&body.bvh));
        &self.hits
    }
}

impl WorldScene<'_> {
    #[inline(always)]
    pub(super) fn enter(&self, seat: u32, given: &Given, tmax: f32) -> (&Scene<'_>, (Ray, Detail)) {
        let (own, posed) = (self.world.seat_at(seat), self.world.posed_at(seat, given.environment));
        let ray = Ray64 { tmax: tmax.into(), ..given.ray };
        ((self.assets)(own.asset), posed.enter(&own.extent.ball, ray, given.grade))
    }
}
