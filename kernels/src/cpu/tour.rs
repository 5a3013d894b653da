//! A ray's way through a world: an ordinary walk through each body that its search finds. It finds the same bits as
//! `cuda/world/tour.cuh`.

use std::ops::Range;

use glam::Vec3A;

use super::collectors::{Anything, Collector, Crossings, Dimming, Found, Nearest};
use super::columns::Columns;
use super::inlining::with_features;
use super::instruction_set::dispatch;
use super::leaves::Leaves;
use super::points;
use super::probe::{Instructions, Probe};
use super::resolve::{Body, resolve};
use super::scene::Scene;
use super::stack::Stack;
use super::walk::Walk;
use super::world_scene::WorldScene;
use crate::field::{Field, FieldSet};
use crate::source::RaySource;
use crate::world::{OWN_TIER, Standing};
use crate::{Detail, Grade, Hit, Kind, Ray, Ray64};

/// A hit in a body's own space, and its `t` in the world.
#[derive(Clone, Copy)]
struct BodyHit {
    found: Found,
    t: f32,
    id: u32,
    seat: u32,
}

/// One ray of a source, rounded to its grade as a tracer would take it.
struct Given {
    index: usize,
    ray: Ray64,
    grade: Grade,
    environment: usize,
    ignored: u32,
}

impl Given {
    #[inline(always)]
    fn new(source: &RaySource, index: usize) -> Given {
        let (ray, grade, [environment, ignored]) =
            (source.wide_ray(index), source.grade(), source.ids(index));
        let ray = if grade == Grade::F32 { ray.rounded().into() } else { ray };
        Given { index, ray, grade, environment: environment as usize, ignored: ignored as u32 }
    }
}

/// One ray after another, with room that they share.
struct Tour<'a, 'w> {
    scene: &'a WorldScene<'w>,
    /// The latest ray's, by `t` and then by body.
    hits: Vec<BodyHit>,
    invalid_rays: u64,
}

impl<'a, 'w> Tour<'a, 'w> {
    fn new(scene: &'a WorldScene<'w>) -> Self {
        Tour { scene, hits: Vec::new(), invalid_rays: 0 }
    }

    /// Finds a ray's first `most` hits, of those that `found_by` a body's collector, in their order. Returns its steps.
    fn run<C: Collector>(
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

    fn cross<const ALL: bool>(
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
    fn enter(&self, seat: u32, given: &Given, tmax: f32) -> (&Scene<'_>, (Ray, Detail)) {
        let (own, posed) = (self.world.seat_at(seat), self.world.posed_at(seat, given.environment));
        let ray = Ray64 { tmax: tmax.into(), ..given.ray };
        ((self.assets)(own.asset), posed.enter(&own.extent.ball, ray, given.grade))
    }

    fn resolve(&self, given: &Given, hit: Option<&BodyHit>, columns: &mut Columns, place: usize) {
        let Some(&BodyHit { found, t, id, seat }) = hit else {
            let ray = (given.index, (&given.ray.rounded(), &Detail::NONE));
            return resolve((&Scene::default(), Body::ONLY), ray, &Found::NONE, columns, place);
        };
        if columns.wanted() == FieldSet::default().with(Field::Hit) {
            let bvh = &(self.assets)(self.world.seat_at(seat).asset).bvh;
            return columns.store(Field::Hit, place, Hit { t, ..found.hit(bvh) });
        }
        let (scene, (ray, detail)) = self.enter(seat, given, given.ray.tmax as f32);
        let moved =
            Some(self.world.posed_at(seat, given.environment)).filter(|it| it.standing == Standing::MOVED);
        resolve((scene, Body { id, moved }), (given.index, (&ray, &detail)), &found, columns, place);
    }

    /// As [`InstructionSet::trace`](super::InstructionSet::trace).
    pub fn trace(&self, kind: Kind, (source, run): (&RaySource, Range<usize>), mut columns: Columns) -> u64 {
        if kind.is_of_points() {
            return points::answer(self.instructions, self, kind, (source, run), columns);
        }
        let (mut tour, places) = (Tour::new(self), kind.places());
        let (mut first, mut all) = (Crossings::<false>::new(places), Crossings::<true>::new(usize::MAX));
        let mut dimming = Dimming::default();
        for (place, given) in run.map(|index| Given::new(source, index)).enumerate() {
            match kind {
                Kind::Closest => {
                    let steps = tour.run(&given, (&mut Nearest::default(), 1), |Nearest(found), _| {
                        if found.is_hit() { std::slice::from_ref(found) } else { &[] }
                    });
                    self.resolve(&given, tour.hits.first(), &mut columns, place);
                    columns.store(Field::Steps, place, steps);
                }
                Kind::Any => {
                    let mut anything = Anything::default();
                    tour.run(&given, (&mut anything, 1), |_, _| &[]);
                    columns.store(Field::Occluded, place, anything.0);
                    columns.store(Field::Visible, place, !anything.0 && given.ray.rounded().is_valid());
                }
                Kind::First(_) => {
                    let hits = tour.cross(&given, (&mut first, places));
                    (0..places).for_each(|own| {
                        self.resolve(&given, hits.get(own), &mut columns, place * places + own)
                    });
                }
                Kind::Transmittance => {
                    dimming.clear();
                    tour.run(&given, (&mut dimming, usize::MAX), |own, body| {
                        own.crossings.in_order(&body.bvh)
                    });
                    let opacity =
                        |hit: &BodyHit| hit.found.opacity((self.assets)(self.world.seat_at(hit.seat).asset));
                    let share = Dimming::share(
                        &given.ray.rounded(),
                        dimming.is_blocked,
                        tour.hits.iter().map(opacity),
                    );
                    columns.store(Field::Transmittance, place, share);
                }
                _ => {
                    columns.store(
                        Field::Count,
                        place,
                        tour.cross(&given, (&mut all, usize::MAX)).len() as u32,
                    );
                }
            }
        }
        tour.invalid_rays
    }

    /// As [`InstructionSet::list_all`](super::InstructionSet::list_all).
    pub fn list_all(&self, (source, run): (&RaySource, Range<usize>)) -> ListedInWorld {
        let (mut tour, mut all) = (Tour::new(self), Crossings::<true>::new(usize::MAX));
        let (mut hits, first_ray) = (Vec::new(), run.start);
        let ends = Vec::from_iter(run.map(|index| {
            hits.extend_from_slice(tour.cross(&Given::new(source, index), (&mut all, usize::MAX)));
            hits.len() as u64
        }));
        ListedInWorld { ends, invalid_rays: tour.invalid_rays, hits, first_ray }
    }
}

/// As [`Listed`](super::Listed).
pub struct ListedInWorld {
    /// For each ray, where its hits end.
    pub ends: Vec<u64>,
    /// How many of the rays were invalid.
    pub invalid_rays: u64,
    hits: Vec<BodyHit>,
    first_ray: usize,
}

impl ListedInWorld {
    /// Stores the hits' fields, in columns that are as long. The scene and the source are those that were traced.
    pub fn resolve(&self, scene: &WorldScene, source: &RaySource, mut columns: Columns) {
        let mut start = 0;
        for (index, &end) in (self.first_ray..).zip(&self.ends) {
            let given = Given::new(source, index);
            (start..end as usize)
                .for_each(|place| scene.resolve(&given, Some(&self.hits[place]), &mut columns, place));
            start = end as usize;
        }
    }
}
