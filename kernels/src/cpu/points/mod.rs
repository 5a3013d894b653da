//! Queries about points, in a bundle or a world. The twin of `cuda/points.cu`.

mod angles;
mod closest;
mod local;
mod nearby;
mod nearest;
mod winding;

use std::ops::Range;

use glam::DVec3;

use self::closest::Closest;
use self::local::Local;
use self::nearby::Nearby;
use super::collectors::Found;
use super::columns::Columns;
use super::inlining::{inlined, with_features};
use super::instruction_set::{InstructionSet, dispatch};
use super::placed::PlacedTriangle;
use super::probe::Instructions;
use super::resolve::{Body, resolve_apart};
use super::scene::Scene;
use super::stack::Stack;
use super::surface::Spot;
use super::world_scene::WorldScene;
use crate::Kind;
use crate::field::{Field, Needs};
use crate::source::RaySource;
use crate::world::{OWN_TIER, Standing};

/// A point, with its environment and the body that it ignores.
#[derive(Clone, Copy)]
pub struct Asked {
    point: DVec3,
    environment: usize,
    ignored: u32,
}

/// Bodies.
pub trait Surroundings {
    /// That in a seat.
    fn body(&self, seat: u32, asked: Asked) -> (&Scene<'_>, Body<'_>);

    fn search(&self, instructions: impl Instructions, asked: Asked, closest: &mut Closest);

    /// Their winding number, in steps.
    fn wind(&self, asked: Asked, nearness: f32) -> i64;
}

impl Surroundings for Scene<'_> {
    fn body(&self, _: u32, _: Asked) -> (&Scene<'_>, Body<'_>) {
        (self, Body::ONLY)
    }

    #[inline(always)]
    fn search(&self, instructions: impl Instructions, asked: Asked, closest: &mut Closest) {
        nearest::search(instructions, (self, 0, 0), &Local::in_body(asked.point, None), closest);
    }

    #[inline(always)]
    fn wind(&self, asked: Asked, nearness: f32) -> i64 {
        winding::sum(self, &Local::in_body(asked.point, None), nearness)
    }
}

impl Surroundings for WorldScene<'_> {
    fn body(&self, seat: u32, asked: Asked) -> (&Scene<'_>, Body<'_>) {
        let (own, posed) = (self.world.seat_at(seat), self.world.posed_at(seat, asked.environment));
        (
            (self.assets)(own.asset),
            Body { id: own.id, moved: Some(posed).filter(|it| it.standing == Standing::MOVED) },
        )
    }

    #[inline(always)]
    fn search(&self, instructions: impl Instructions, asked: Asked, closest: &mut Closest) {
        let mut stack = Stack::new();
        for (index, tier) in self.world.tiers.iter().enumerate() {
            let (nodes @ [_, ..], bodies) = tier.trees.of(index * asked.environment) else { continue };
            let mut leaves =
                Nearby::new(instructions, (nodes, 0), &Local::in_body(asked.point, None), &mut stack);
            while let Some(leaf) = leaves.next(closest.bound()) {
                let seat = index as u32 * OWN_TIER + bodies[leaf].slot;
                let (scene, Body { id, moved }) = self.body(seat, asked);
                if !self.world.is_part_of(id, asked.ignored) {
                    nearest::search(
                        instructions,
                        (scene, id, seat),
                        &Local::in_body(asked.point, moved),
                        closest,
                    );
                }
            }
        }
    }

    #[inline(always)]
    fn wind(&self, asked: Asked, nearness: f32) -> i64 {
        let mut total = 0i64;
        for (tier, first) in self.world.tiers.iter().zip([0, OWN_TIER]) {
            for seat in first..first + tier.seats.len() as u32 {
                let (scene, Body { id, moved }) = self.body(seat, asked);
                if self.world.posed_at(seat, asked.environment).can_be_hit()
                    && !self.world.is_part_of(id, asked.ignored)
                {
                    total = total.wrapping_add(winding::sum(
                        scene,
                        &Local::in_body(asked.point, moved),
                        nearness,
                    ));
                }
            }
        }
        total
    }
}

/// Answers a run of a source's points, into columns that are as long. Returns how many were invalid.
pub fn answer(
    set: InstructionSet,
    bodies: &impl Surroundings,
    kind: Kind,
    (source, run): (&RaySource, Range<usize>),
    mut columns: Columns,
) -> u64 {
    let (wanted, mut invalid_points) = (columns.wanted(), 0);
    let winds = wanted.needs(Needs::Windings);
    for (place, index) in run.enumerate() {
        let [environment, ignored] = source.ids(index);
        let given = source.point(index).map(|(point, reach)| {
            (Asked { point, environment: environment as usize, ignored: ignored as u32 }, reach)
        });
        invalid_points += u64::from(given.is_none());
        let number = given
            .filter(|_| winds)
            .map_or(0.0, |(asked, _)| wind(set, bodies, asked, wanted.has(Field::WindingNumber)));
        columns.store(Field::WindingNumber, place, number);
        columns.store(Field::Inside, place, number.abs() > 0.5);
        if kind == Kind::Nearest {
            let closest =
                given.map(|given| (given.0, search(set, bodies, given))).filter(|(_, it)| it.found.is_hit());
            let nothing = Scene::default();
            let (body, found, position) = match closest {
                Some((asked, own)) => (bodies.body(own.seat, asked), own.found, asked.point + own.way),
                None => ((&nothing, Body::ONLY), Found::NONE, DVec3::NAN),
            };
            let hit = found.hit(&body.0.bvh);
            columns.store(Field::Hit, place, hit);
            columns.store(Field::Distance, place, hit.t);
            columns.store(Field::SignedDistance, place, if number.abs() > 0.5 { -hit.t } else { hit.t });
            resolve_apart(
                body,
                (index, |_: PlacedTriangle| Spot::at(position)),
                (&found, hit),
                &mut columns,
                place,
            );
        }
    }
    invalid_points
}

fn search(set: InstructionSet, bodies: &impl Surroundings, (asked, reach): (Asked, f32)) -> Closest {
    dispatch!(set, |instructions| with_features!(instructions, {
        let mut closest = Closest::within(reach);
        bodies.search(instructions, asked, &mut closest);
        closest
    }))
}

fn wind(set: InstructionSet, bodies: &impl Surroundings, asked: Asked, is_wanted: bool) -> f32 {
    dispatch!(set, |instructions| with_features!(
        instructions,
        winding::winding_number(is_wanted, inlined!(|nearness| bodies.wind(asked, nearness)))
    ))
}
