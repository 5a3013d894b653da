//! Guesses, from a few of them, which consecutive rays will meet the same nodes. It does not go by the scene's size, which one
//! stray triangle can make any size.

use super::convoy::CONVOY_RAYS;
use crate::Ray;
use crate::vec3::{Vec3, max_magnitude, scale, sub};

/// Origins are neighbours within this part of the spread of all in the run.
const NEIGHBOURHOOD: f32 = 1.0 / 8.0;
/// The greatest angle within a convoy.
const WIDEST_CONVOY: f32 = 1.0 / 24.0;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Company {
    Strangers,
    /// Most begin near the one before.
    Packets,
    /// All do, and go about one way.
    Convoy,
}

/// How near each other the origins of neighbours are.
#[derive(Clone, Copy)]
pub struct Nearness(f32);

impl Nearness {
    /// Among this many rays.
    pub fn among(count: usize, origin: impl Fn(usize) -> Vec3) -> Nearness {
        let first = origin(0);
        let spread = [3, 5, 7, 11, 13].map(|part| max_magnitude(sub(origin((count - 1) * part / 13), first)));
        Nearness(NEIGHBOURHOOD * spread.into_iter().fold(0.0, f32::max))
    }

    pub fn company_of(self, rays: &[Ray; CONVOY_RAYS]) -> Company {
        let are_near = |a: usize, b: usize| max_magnitude(sub(rays[a].origin, rays[b].origin)) <= self.0;
        let way = |lane: usize| scale(rays[lane].direction, 1.0 / max_magnitude(rays[lane].direction));
        let follows = |lane| are_near(0, lane) && max_magnitude(sub(way(lane), way(0))) < WIDEST_CONVOY;
        // A picture's rows jump at each silhouette, and are worth a packet all the same.
        if [0, 8, 16, 24].into_iter().filter(|&lane| are_near(lane, lane + 1)).count() < 3 {
            Company::Strangers
        } else if [31, 7, 17].into_iter().all(follows) {
            Company::Convoy
        } else {
            Company::Packets
        }
    }
}
