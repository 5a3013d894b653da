//! A world's records, the same on host and device. The twin of `cuda/world/records.cuh`.
//!
//! Bodies lie in two *tiers*: the shared ones, and those with a pose in each environment. A body's *seat* is its tier and
//! its slot there. Slots are packed, so a seat changes when another body is removed; an id never does.

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec3};

use super::extent::Extent;

/// Marks a seat or a link as of the second tier.
pub const OWN_TIER: u32 = 1 << 30;
/// Marks a link to a seat. The others are to forks.
pub(super) const LEAF: u32 = 1 << 31;
/// The most that a tier has. With a fork for each bit of a key and of a slot, that bounds a tree's depth.
pub const MAX_BODIES: usize = 1 << 24;

/// Of a seat, or of a link to a fork.
#[inline]
pub fn tier_and_slot(seat: u32) -> (usize, usize) {
    (usize::from(seat & OWN_TIER != 0), (seat % OWN_TIER) as usize)
}

/// What a body is, in every environment.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Seat {
    /// Its bundle's.
    pub extent: Extent,
    /// What hits report.
    pub id: u32,
    /// Its tree and its filter, as a query's table counts those.
    pub asset: u32,
}

/// What is known of an id.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Kin {
    /// [`Kin::NONE`] once it has been removed.
    pub seat: u32,
    /// The earlier body that it is ignored with, or [`Kin::NONE`].
    pub part_of: u32,
}

impl Kin {
    /// No seat, or no body.
    pub const NONE: u32 = u32::MAX;
}

/// What a pose does to a body.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
pub struct Standing(u32);

impl Standing {
    /// Nothing, so a ray enters it as it would a tracer.
    pub const UNMOVED: Standing = Standing(0);
    /// Anything else that can be undone.
    pub const MOVED: Standing = Standing(1);
    /// It is not finite, or has no inverse.
    pub const BROKEN: Standing = Standing(2);
}

/// A body in one environment. A point `p` of the world is `to_body * (p - translation)` in its bundle.
#[repr(C, align(16))]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Posed {
    pub(crate) to_body: [DVec3; 3],
    pub(crate) translation: DVec3,
    /// Of its box in the world, which is empty where the pose is broken.
    pub(super) low: Vec3,
    /// Whether it has been moved.
    pub standing: Standing,
    pub(super) high: Vec3,
    /// 1 or 0.
    pub is_hidden: u32,
}

/// A box, and what is in it.
#[repr(C, align(16))]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Branch {
    pub low: Vec3,
    pub link: u32,
    pub high: Vec3,
    pub unused: u32,
}

impl Branch {
    pub const EMPTY: Branch = Branch { low: Vec3::INFINITY, link: 0, high: Vec3::NEG_INFINITY, unused: 0 };

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.low.x > self.high.x
    }
}

/// A node of the tree over a tier's bodies. There are as many as bodies, and the last has the root as its only side.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Fork(pub(super) [Branch; 2]);

const _: () = assert!(size_of::<Seat>() == 80 && size_of::<Posed>() == 128 && size_of::<Fork>() == 64);

/// One tier, in host memory.
#[derive(Clone, Copy)]
pub struct Tier<'a> {
    /// By slot.
    pub seats: &'a [Seat],
    /// By slot, and then by environment.
    pub posed: &'a [Posed],
    /// One environment's tree after another.
    pub forks: &'a [Fork],
    /// 1 for the shared bodies.
    pub environments: usize,
}

/// A world in host memory.
#[derive(Clone, Copy)]
pub struct World<'a> {
    /// The shared bodies, and the others.
    pub tiers: [Tier<'a>; 2],
    /// By id.
    pub kins: &'a [Kin],
}

impl<'a> World<'a> {
    #[inline]
    pub(crate) fn seat_at(&self, seat: u32) -> &'a Seat {
        let (tier, slot) = tier_and_slot(seat);
        &self.tiers[tier].seats[slot]
    }

    #[inline]
    pub(crate) fn posed_at(&self, seat: u32, environment: usize) -> &'a Posed {
        let (tier, slot) = tier_and_slot(seat);
        &self.tiers[tier].posed[slot * self.tiers[tier].environments + tier * environment]
    }

    #[inline]
    pub(super) fn fork_at(&self, link: u32, environment: usize) -> &'a Fork {
        let (tier, index) = tier_and_slot(link);
        &self.tiers[tier].forks[index + tier * environment * self.tiers[tier].seats.len()]
    }

    /// Whether it is that body, or a part of it, or of such a part.
    #[inline]
    pub(crate) fn is_part_of(&self, mut id: u32, whole: u32) -> bool {
        while id > whole && id != Kin::NONE {
            id = self.kins[id as usize].part_of;
        }
        id == whole
    }
}
