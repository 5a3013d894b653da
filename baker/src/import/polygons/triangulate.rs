//! Cuts a polygon of n corners into n − 2 triangles, which face as it does.

use std::collections::VecDeque;

use glam::{DVec2, DVec3};

use crate::import::fault::Result;
use crate::import::limits::{self, MAX_CONCAVE_CORNERS};

/// How often all corners are tried. What is then left crosses itself, and has no right answer.
const ROUNDS: usize = 4;

/// Gives `add` the numbers of each triangle's corners. A convex polygon becomes a fan around its first.
pub fn triangulate(
    count: usize,
    corner: impl Fn(usize) -> DVec3,
    mut add: impl FnMut([usize; 3]),
) -> Result<()> {
    if count > 3 {
        let from_first = |index: usize| corner(index) - corner(0);
        let normal: DVec3 = (2..count).map(|index| from_first(index - 1).cross(from_first(index))).sum();
        let turns_back = |index: usize| from_first(index - 1).cross(from_first(index)).dot(normal) < 0.0;
        // Where no triangle of the fan is turned over, the fan covers just the polygon.
        if (2..count).any(turns_back) {
            limits::check(count, MAX_CONCAVE_CORNERS, "corners of a concave polygon")?;
            let axis = normal.abs().max_position();
            let flat = |point: DVec3| {
                DVec2::new(point[(axis + 1) % 3] * normal[axis].signum(), point[(axis + 2) % 3])
            };
            Ring::new((0..count).map(from_first).map(flat).collect()).clip(add);
            return Ok(());
        }
    }
    (2..count).for_each(|index| add([0, index - 1, index]));
    Ok(())
}

/// What is left of a counter-clockwise polygon, whose ears are clipped one by one (Meisters 1975).
struct Ring {
    points: Vec<DVec2>,
    /// Each corner's previous and next. `None` once it has been clipped.
    neighbours: Vec<Option<[usize; 2]>>,
    /// Only these can lie within an ear.
    dents: Vec<usize>,
}

impl Ring {
    fn new(points: Vec<DVec2>) -> Ring {
        let count = points.len();
        let neighbours = (0..count).map(|index| Some([(index + count - 1) % count, (index + 1) % count]));
        Ring { neighbours: neighbours.collect(), points, dents: Vec::new() }
    }

    fn left(&self) -> Vec<usize> {
        (0..self.points.len()).filter(|&index| self.neighbours[index].is_some()).collect()
    }

    fn corners_at(&self, index: usize) -> Option<[DVec2; 3]> {
        self.neighbours[index].map(|[before, after]| [before, index, after].map(|own| self.points[own]))
    }

    fn is_dent(&self, index: usize) -> bool {
        self.corners_at(index).is_some_and(|corners| area(corners) <= 0.0)
    }

    fn is_ear(&self, index: usize) -> bool {
        let Some(corners @ [a, b, c]) = self.corners_at(index) else { return false };
        // The two sides of a cut to a hole have the same points.
        let is_within = |point: DVec2| {
            [[a, b], [b, c], [c, a]].iter().all(|&[from, to]| area([from, to, point]) >= 0.0)
                && !corners.contains(&point)
        };
        match area(corners) {
            // A corner that is repeated, or the tip of a spike.
            0.0 => (a - b).dot(c - b) >= 0.0,
            area => {
                area > 0.0
                    && !self.dents.iter().any(|&dent| is_within(self.points[dent]) && self.is_dent(dent))
            }
        }
    }

    fn clip(mut self, mut add: impl FnMut([usize; 3])) {
        let mut count = self.points.len();
        for _ in 0..ROUNDS {
            let mut untried = VecDeque::from(self.left());
            self.dents = untried.iter().copied().filter(|&index| self.is_dent(index)).collect();
            while let Some(index) = untried.pop_front().filter(|_| count > 3) {
                let Some([before, after]) = self.neighbours[index].filter(|_| self.is_ear(index)) else {
                    continue;
                };
                add([before, index, after]);
                (self.neighbours[index], count) = (None, count - 1);
                for (own, side, other) in [(before, 1, after), (after, 0, before)] {
                    let was_dent = self.is_dent(own);
                    self.neighbours[own].iter_mut().for_each(|neighbours| neighbours[side] = other);
                    // Only a corner of no area hides one.
                    self.dents.extend((!was_dent && self.is_dent(own)).then_some(own));
                    untried.push_back(own);
                }
            }
        }
        let left = self.left();
        left[1..].array_windows().for_each(|&[second, third]| add([left[0], second, third]));
    }
}

/// Twice that of a triangle, and negative where it is clockwise.
fn area([a, b, c]: [DVec2; 3]) -> f64 {
    (b - a).perp_dot(c - a)
}
