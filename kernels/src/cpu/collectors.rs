//! What a walk keeps of the hits that it finds. The twin of `cuda/collectors.cuh`.

use std::cmp::Ordering;

use raykiln_cache_format::parts::tree::{Bvh, TriangleTag, Vertex};

use super::placed::{PlacedGas, PlacedPair, PlacedTriangle};
use super::scene::Scene;
use super::triangle_test::Crossing;
use crate::{Hit, Ray};

/// A hit, and where its triangle is.
#[derive(Clone, Copy)]
pub struct Found {
    pub(super) crossing: Crossing,
    pub(super) instance: u32,
    pub(super) placement: u32,
    /// Twice its pair's index, and 1 more for the second triangle.
    pub(super) leaf: u32,
}

impl Found {
    pub(super) const NONE: Found = Found {
        crossing: Crossing { t: f32::INFINITY, second_weight: 0.0, third_weight: 0.0 },
        instance: Hit::MISS.instance,
        placement: 0,
        leaf: 0,
    };

    #[inline(always)]
    pub(super) fn on(bvh: &Bvh, pair: &PlacedPair, side: usize, crossing: Crossing) -> Found {
        let (placement, leaf) = (pair.placement as u32, (2 * pair.index + side) as u32);
        Found { crossing, instance: bvh.instance(pair.member), placement, leaf }
    }

    /// The same, of a pair of which only this corner has been looked up.
    #[inline(always)]
    pub(super) fn at_corner(
        (bvh, gas, corner): (&Bvh, &PlacedGas, &Vertex),
        leaf: usize,
        side: usize,
        crossing: Crossing,
    ) -> Found {
        let (instance, pair) = (
            bvh.instance(gas.placement.instance.wrapping_add(corner.member)),
            gas.placement.first_pair as usize + leaf,
        );
        Found { crossing, instance, placement: gas.index as u32, leaf: (2 * pair + side) as u32 }
    }

    #[inline(always)]
    fn tag(&self, bvh: &Bvh) -> TriangleTag {
        bvh.tags.as_flattened()[self.leaf as usize]
    }

    /// By `t`, and then by ids.
    #[inline(always)]
    fn compare(&self, other: &Found, bvh: &Bvh) -> Ordering {
        let by_ids = || (self.instance, self.tag(bvh)).cmp(&(other.instance, other.tag(bvh)));
        self.crossing.t.total_cmp(&other.crossing.t).then_with(by_ids)
    }

    /// Whether it is no miss.
    #[inline]
    pub fn is_hit(&self) -> bool {
        self.instance != Hit::MISS.instance
    }

    /// As users see it.
    #[inline]
    pub fn hit(&self, bvh: &Bvh) -> Hit {
        if !self.is_hit() {
            return Hit::MISS;
        }
        let (Crossing { t, second_weight, third_weight }, tag) = (self.crossing, self.tag(bvh));
        let first_weight = (1.0 - second_weight - third_weight).max(0.0);
        let [_, u, v] = tag.in_source_order([first_weight, second_weight, third_weight]);
        Hit { t, u: u + 0.0, v: v + 0.0, instance: self.instance, triangle: tag.triangle() }
    }

    /// The scene must have its ids.
    #[inline(always)]
    pub(super) fn opacity(&self, scene: &Scene) -> f32 {
        match scene.ids {
            Some(ids) if ids.alpha.is_some() => ids.opacity(&self.hit(&scene.bvh)),
            _ => 1.0,
        }
    }

    pub(super) fn triangle<'a>(&self, bvh: &Bvh<'a>) -> Option<PlacedTriangle<'a>> {
        let leaf = self.leaf as usize;
        self.is_hit().then(|| PlacedTriangle::new(bvh, self.placement as usize, leaf / 2, leaf % 2))
    }
}

/// Each is compiled into a walk of its own.
pub trait Collector {
    /// Whether near children should be visited first.
    const IS_ORDERED: bool;
    /// Whether it takes only the triangles that the ray [pierces](super::piercing).
    const COUNTS_ONCE: bool = false;
    /// Whether it neither lowers `tmax` nor stops, so that the order of visits does not matter at all.
    const TAKES_ALL: bool = false;

    /// Whether it has no use for a hit that comes after another.
    const KEEPS_ONE: bool = false;

    /// What `f32` may rule a hit out for lying before. A GPU finds crossings in rounds, each from the last one's exact `t`, which
    /// `f32` cannot compare with: so for those only the origin counts.
    #[inline(always)]
    fn behind(tmin: f32) -> f32 {
        match Self::COUNTS_ONCE {
            false => tmin,
            true if tmin < 0.0 => f32::NEG_INFINITY,
            true => 0.0,
        }
    }

    /// Forgets what it has, for a new ray.
    fn clear(&mut self);

    /// Takes a hit between the ray's `tmin` and `tmax`, which it may lower.
    fn offer(&mut self, scene: &Scene, found: Found, tmax: &mut f32);

    /// Whether the walk can stop.
    #[inline(always)]
    fn is_satisfied(&self) -> bool {
        false
    }
}

/// The hit with the least `t`.
#[derive(Clone)]
pub struct Nearest(pub Found);

impl Default for Nearest {
    fn default() -> Self {
        Nearest(Found::NONE)
    }
}

impl Collector for Nearest {
    const IS_ORDERED: bool = true;
    const KEEPS_ONE: bool = true;

    #[inline(always)]
    fn clear(&mut self) {
        self.0.instance = Hit::MISS.instance;
    }

    #[inline(always)]
    fn offer(&mut self, Scene { bvh, .. }: &Scene, found: Found, tmax: &mut f32) {
        if found.crossing.t < *tmax || !self.0.is_hit() || found.compare(&self.0, bvh).is_lt() {
            (self.0, *tmax) = (found, found.crossing.t);
        }
    }
}

/// Whether there is a hit.
#[derive(Clone, Default)]
pub struct Anything(pub bool);

impl Collector for Anything {
    const IS_ORDERED: bool = false;

    #[inline(always)]
    fn clear(&mut self) {
        self.0 = false;
    }

    #[inline(always)]
    fn offer(&mut self, _: &Scene, _: Found, _: &mut f32) {
        self.0 = true;
    }

    #[inline(always)]
    fn is_satisfied(&self) -> bool {
        self.0
    }
}

/// All crossings, or if `ALL` is false, the first few.
#[derive(Clone)]
pub struct Crossings<const ALL: bool> {
    found: Vec<Found>,
    most: usize,
}

impl<const ALL: bool> Crossings<ALL> {
    pub fn new(most: usize) -> Self {
        Crossings { found: Vec::new(), most }
    }

    /// Each once, though spatial splits list a triangle in several leaves.
    #[inline]
    pub fn in_order(&mut self, bvh: &Bvh) -> &[Found] {
        if self.found.len() > 1 {
            self.found.sort_unstable_by(|a, b| a.compare(b, bvh));
            self.found.dedup_by(|a, b| a.compare(b, bvh).is_eq());
            self.found.truncate(self.most);
        }
        &self.found
    }
}

impl<const ALL: bool> Collector for Crossings<ALL> {
    const IS_ORDERED: bool = !ALL;
    const TAKES_ALL: bool = ALL;
    const COUNTS_ONCE: bool = true;

    #[inline(always)]
    fn clear(&mut self) {
        self.found.clear();
    }

    #[inline(always)]
    fn offer(&mut self, Scene { bvh, .. }: &Scene, found: Found, tmax: &mut f32) {
        self.found.push(found);
        // Sorting at each few more keeps the time linear.
        let (count, most) = (self.found.len(), self.most);
        if !ALL
            && (count == most || count > most + most / 4)
            && let Some(last) = self.in_order(bvh).get(most - 1)
        {
            *tmax = last.crossing.t;
        }
    }
}

/// The crossings that let light through, until one is met that does not.
#[derive(Clone)]
pub struct Dimming {
    pub crossings: Crossings<true>,
    pub is_blocked: bool,
}

impl Default for Dimming {
    fn default() -> Self {
        Dimming { crossings: Crossings::new(usize::MAX), is_blocked: false }
    }
}

impl Dimming {
    /// What a ray lets through, of which these are the opacities in order.
    pub fn share(ray: &Ray, is_blocked: bool, opacities: impl Iterator<Item = f32>) -> f32 {
        match ray.is_valid() && !is_blocked {
            true => opacities.fold(1.0, |share, opacity| share * (1.0 - opacity)),
            false => 0.0,
        }
    }
}

impl Collector for Dimming {
    const IS_ORDERED: bool = false;
    const COUNTS_ONCE: bool = true;

    #[inline(always)]
    fn clear(&mut self) {
        self.crossings.clear();
        self.is_blocked = false;
    }

    #[inline(always)]
    fn offer(&mut self, scene: &Scene, found: Found, tmax: &mut f32) {
        match found.opacity(scene) < 1.0 {
            true => self.crossings.offer(scene, found, tmax),
            false => self.is_blocked = true,
        }
    }

    #[inline(always)]
    fn is_satisfied(&self) -> bool {
        self.is_blocked
    }
}
