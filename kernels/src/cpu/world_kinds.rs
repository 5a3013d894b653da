//! Each kind of query in a world, as [`kinds`](super::kinds) has them for one scene.

use std::ops::Range;

use super::collectors::{Anything, Collector, Crossings, Dimming, Found, Nearest};
use super::columns::Columns;
use super::points;
use super::resolve::{Body, resolve};
use super::scene::Scene;
use super::tour::{BodyHit, Given, Tour};
use super::world_scene::WorldScene;
use crate::field::{Field, FieldSet};
use crate::source::RaySource;
use crate::world::Standing;
use crate::{Detail, Hit, Kind};

impl WorldScene<'_> {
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
                Kind::Nearest | Kind::Winding => unreachable!("points have been answered"),
                Kind::Count | Kind::All => {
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
