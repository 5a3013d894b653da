//! A world's records, the same on host and device. The twin of `cuda/world/records.cuh`.
//!
//! Bodies lie in two *tiers*: the shared ones, and those with a pose in each environment. A body's *seat* is its tier and
//! its slot there. Slots are packed, so a seat changes when another body is removed; an id never does.

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec3};

use super::extent::Extent;

/// Marks a seat as of the second tier.
pub const OWN_TIER: u32 = 1 << 30;
/// The most that a tier has. With a fork for each bit of a key and of a slot, that bounds a tree's depth on a GPU.
pub const MAX_BODIES: usize = 1 << 24;

/// Of a seat.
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
pub struct Standing(u16);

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
    /// Nothing of it is further from that box's centre.
    pub(super) radius: f32,
    pub(super) high: Vec3,
    /// Whether it has been moved.
    pub standing: Standing,
    /// 1 or 0.
    pub is_hidden: u16,
}

impl Posed {
    /// It is shown, and has a box.
    pub(crate) fn can_be_hit(&self) -> bool {
        self.is_hidden == 0 && self.low.x <= self.high.x
    }
}

const _: () = assert!(size_of::<Seat>() == 80 && size_of::<Posed>() == 128);
