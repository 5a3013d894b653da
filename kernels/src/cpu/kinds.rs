//! Each kind of query, as a collector and what is stored of it.

use std::ops::Range;

use super::collectors::{Anything, Crossings, Dimming, Found, Nearest};
use super::columns::Columns;
use super::instruction_set::InstructionSet;
use super::points;
use super::resolve::{Body, resolve};
use super::scene::Scene;
use crate::field::Field;
use crate::source::{Ball, RaySource};
use crate::{Detail, Hit, Kind, Ray};

/// All hits of a run of rays, before their fields are worked out.
pub struct Listed {
    /// For each ray, where its hits end.
    pub ends: Vec<u64>,
    /// How many of the rays were invalid.
    pub invalid_rays: u64,
    found: Vec<Found>,
    first_ray: usize,
}

impl InstructionSet {
    /// Where one ray first meets the scene.
    pub fn closest_hit(self, scene: &Scene, ray: &Ray) -> Hit {
        let mut nearest = Nearest::default();
        self.walk(scene, (ray, &Detail::NONE), &mut nearest);
        nearest.0.hit(&scene.bvh)
    }

    /// Whether one ray meets anything.
    pub fn is_occluded(self, scene: &Scene, ray: &Ray) -> bool {
        let mut anything = Anything::default();
        self.walk(scene, (ray, &Detail::NONE), &mut anything);
        anything.0
    }

    /// Traces a run of a source's rays into columns that are as long, and returns how many were invalid. All hits
    /// have no such columns, and are [listed](InstructionSet::list_all).
    pub fn trace(
        self,
        scene: &Scene,
        kind: Kind,
        rays: (&RaySource, Range<usize>),
        mut columns: Columns,
    ) -> u64 {
        let (first, counts_steps) = (rays.1.start, columns.wanted().has(Field::Steps));
        match kind {
            Kind::Closest => self.walk_each(
                scene,
                rays,
                (Nearest::default(), counts_steps),
                |place, ray, nearest, steps| {
                    resolve((scene, Body::ONLY), (first + place, ray), &nearest.0, &mut columns, place);
                    columns.store(Field::Steps, place, steps);
                },
            ),
            Kind::Any => self.walk_each(
                scene,
                rays,
                (Anything::default(), false),
                |place, (ray, _), &mut Anything(has_hit), _| {
                    columns.store(Field::Occluded, place, has_hit);
                    columns.store(Field::Visible, place, !has_hit && ray.is_valid());
                },
            ),
            Kind::First(_) => {
                let count = kind.places();
                self.walk_each(
                    scene,
                    rays,
                    (Crossings::<false>::new(count), false),
                    |place, ray, crossings, _| {
                        let padded =
                            crossings.in_order(&scene.bvh).iter().chain(std::iter::repeat(&Found::NONE));
                        for (own, found) in (place * count..).zip(padded.take(count)) {
                            resolve((scene, Body::ONLY), (first + place, ray), found, &mut columns, own);
                        }
                    },
                )
            }
            Kind::Transmittance => {
                self.walk_each(scene, rays, (Dimming::default(), false), |place, (ray, _), dimming, _| {
                    let share = Dimming::share(
                        ray,
                        dimming.is_blocked,
                        dimming.crossings.in_order(&scene.bvh).iter().map(|it| it.opacity(scene)),
                    );
                    columns.store(Field::Transmittance, place, share);
                })
            }
            Kind::Nearest | Kind::Winding => points::answer(self, scene, kind, rays, columns),
            Kind::Count | Kind::All => self.cross_each(scene, rays, &mut |place, found| {
                columns.store(Field::Count, place, found.len() as u32)
            }),
        }
    }

    /// Finds all hits of a run of a source's rays.
    pub fn list_all(self, scene: &Scene, rays: (&RaySource, Range<usize>)) -> Listed {
        let (mut found, mut ends, first_ray) = (Vec::new(), Vec::with_capacity(rays.1.len()), rays.1.start);
        let invalid_rays = self.cross_each(scene, rays, &mut |_, own| {
            found.extend_from_slice(own);
            ends.push(found.len() as u64);
        });
        Listed { ends, invalid_rays, found, first_ray }
    }

    fn cross_each(
        self,
        scene: &Scene,
        rays: (&RaySource, Range<usize>),
        finish: &mut dyn FnMut(usize, &[Found]),
    ) -> u64 {
        self.walk_each(scene, rays, (Crossings::<true>::new(usize::MAX), false), |place, _, crossings, _| {
            finish(place, crossings.in_order(&scene.bvh));
        })
    }
}

impl Listed {
    /// Stores the hits' fields, in columns that are as long. The scene and the source are those that were traced.
    pub fn resolve(&self, scene: &Scene, source: &RaySource, mut columns: Columns) {
        let (mut place, ball) = (0, Ball::around(scene.bvh.ias));
        for (index, &end) in (self.first_ray..).zip(&self.ends) {
            let (ray, detail) = source.ray(index, &ball);
            for found in &self.found[place..end as usize] {
                resolve((scene, Body::ONLY), (index, (&ray, &detail)), found, &mut columns, place);
                place += 1;
            }
        }
    }
}
