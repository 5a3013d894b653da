//! What a walk asks of a ray, so that each instruction set can answer in its own way.

use std::array::from_fn;

use raykiln_cache_format::parts::tree::{Node, Vertex, WIDTH, rank};

use super::box_test::{BoxHits, boxes_hit};
use super::eight::{Eight, PortableEight};
use super::local_ray::LocalRay;
use super::triangle_test::ProjectedPair;
use crate::sieve::Face;
use crate::vec3::Vec3;

/// An instruction set. All give the same hits.
pub trait Instructions: Copy {
    type Probe: Probe;
    type Eight: Eight;

    fn probe(self, origin: Vec3, direction: Vec3) -> Self::Probe;

    fn eight(self, lanes: [f32; 8]) -> Self::Eight;

    #[inline(always)]
    fn splat(self, value: f32) -> Self::Eight {
        self.eight([value; 8])
    }

    /// The columns of these rows.
    #[inline(always)]
    fn transposed(self, rows: &[[f32; 8]; 8]) -> [Self::Eight; 8] {
        from_fn(|column| self.eight(rows.map(|row| row[column])))
    }

    /// Their x, y and z.
    #[inline(always)]
    fn positions<'a>(self, vertex: impl Fn(usize) -> &'a Vertex) -> [Self::Eight; 3] {
        from_fn(|axis| self.eight(from_fn(|lane| vertex(lane).position[axis])))
    }

    /// Of one axis of a node: each slot's low plane, and its high one.
    #[inline(always)]
    fn planes(self, planes: &[[u8; 2]; WIDTH]) -> [Self::Eight; 2] {
        [0, 1].map(|side| self.eight(planes.map(|own| own[side].into())))
    }

    /// The [link](super::stack::Child) and the entry of the child in each of these slots, of the node at `index`.
    #[inline(always)]
    fn children(
        self,
        node: &Node,
        index: u32,
        entries: [f32; WIDTH],
        slots: &[u8; WIDTH],
    ) -> ([u32; WIDTH], [f32; WIDTH]) {
        let slots = slots.map(|slot| usize::from(slot) % WIDTH);
        (slots.map(|slot| node.link(index, slot)), slots.map(|slot| entries[slot]))
    }

    /// Runs `work`, compiled for these instructions as far as it is inlined.
    #[inline(always)]
    fn run<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }

    /// Of the children in `mask`, a bit for the [`rank`] of each that is among the `slots`.
    #[inline(always)]
    fn ranks(self, slots: u8, mask: u8) -> u8 {
        (0..WIDTH).map(|slot| ((slots & mask) >> slot & 1) << rank(mask, slot)).sum()
    }

    /// Starts loading a record that is likely to be needed soon.
    #[inline(always)]
    fn prefetch<T>(self, _record: *const T) {
        #[cfg(target_arch = "aarch64")]
        // SAFETY: it is only a hint, which no address makes fault.
        unsafe {
            std::arch::asm!("prfm pldl1keep, [{}]", in(reg) _record.addr(), options(nomem, nostack, preserves_flags));
        }
    }
}

/// A [`LocalRay`] in the form that one instruction set likes.
pub trait Probe: Copy {
    fn local(&self) -> LocalRay;

    /// The direction's main component.
    fn speed(&self) -> f32;

    /// Bit `axis` is set where it goes backwards.
    fn octant(&self) -> usize;

    /// Whether its main axis is swapped with z, which turns the projection over.
    fn is_mirrored(&self) -> bool;

    /// The face that it meets of a triangle whose projection has this signed area.
    #[inline(always)]
    fn face(&self, area: f32) -> Face {
        Face::front_if((area < 0.0) ^ (self.speed() < 0.0) ^ self.is_mirrored())
    }

    /// An instance's scale may have made the direction overflow or vanish.
    #[inline(always)]
    fn moves(&self) -> bool {
        self.speed() != 0.0 && self.speed().is_finite()
    }

    /// At both ends of a range of `t`.
    #[inline(always)]
    fn reach(&self, [tmin, tmax]: [f32; 2]) -> [f32; 2] {
        [tmin * self.speed().abs(), tmax * self.speed().abs()]
    }

    fn boxes_hit(&self, node: &Node, reach: [f32; 2], is_ias: bool) -> BoxHits;

    fn project(&self, corners: [&Vertex; 4]) -> ProjectedPair;
}

/// What every processor has.
#[derive(Clone, Copy)]
pub struct Portable;

impl Instructions for Portable {
    type Probe = LocalRay;
    type Eight = PortableEight;

    #[inline(always)]
    fn eight(self, lanes: [f32; 8]) -> PortableEight {
        PortableEight(lanes)
    }

    #[inline(always)]
    fn probe(self, origin: Vec3, direction: Vec3) -> LocalRay {
        LocalRay::new(origin, direction)
    }
}

impl Probe for LocalRay {
    #[inline(always)]
    fn local(&self) -> LocalRay {
        *self
    }

    #[inline(always)]
    fn speed(&self) -> f32 {
        self.speed
    }

    #[inline(always)]
    fn octant(&self) -> usize {
        (0..3).map(|axis| usize::from(self.slope[axis] < 0.0) << axis).sum()
    }

    #[inline(always)]
    fn is_mirrored(&self) -> bool {
        self.axes[2] != 2
    }

    #[inline(always)]
    fn boxes_hit(&self, node: &Node, reach: [f32; 2], is_ias: bool) -> BoxHits {
        boxes_hit(node, self, reach, is_ias)
    }

    #[inline(always)]
    fn project(&self, corners: [&Vertex; 4]) -> ProjectedPair {
        ProjectedPair::new(corners.map(|corner| self.project(corner.position)))
    }
}
