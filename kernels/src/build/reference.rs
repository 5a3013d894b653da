//! A primitive, or the piece of it that spatial splits have left in one node.

use bytemuck::{Pod, Zeroable};
use glam::{Vec3A, Vec4};

use super::bounds::Bounds;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Reference {
    /// Its spare lane has the primitive's bits, with [`Reference::NORMAL`], and [`Reference::PIECE`] once it has been cut.
    low: Vec4,
    high: Vec4,
}

impl Reference {
    /// Spares most leaves a look at their corners.
    const PIECE: u32 = 1 << 31;
    /// Makes the lane a normal number: a subnormal one would slow the arithmetic on the others.
    const NORMAL: u32 = 1 << 30;

    #[inline]
    pub fn new(bounds: Bounds, primitive: u32) -> Reference {
        Reference {
            low: bounds.low.extend(f32::from_bits(primitive | Self::NORMAL)),
            high: bounds.high.extend(0.0),
        }
    }

    #[inline]
    pub fn bounds(&self) -> Bounds {
        Bounds { low: Vec3A::from_vec4(self.low), high: Vec3A::from_vec4(self.high) }
    }

    #[inline]
    pub fn primitive(&self) -> u32 {
        self.low.w.to_bits() & !(Self::PIECE | Self::NORMAL)
    }

    /// What lies within `bounds` of it.
    pub fn piece(&self, bounds: Bounds) -> Reference {
        Reference::new(bounds, self.low.w.to_bits() | Self::PIECE)
    }

    /// The box of its whole primitive.
    #[inline]
    pub fn whole_bounds(&self, corners: impl FnOnce() -> [Vec3A; 4]) -> Bounds {
        if self.low.w.to_bits() & Self::PIECE == 0 { self.bounds() } else { Bounds::around(corners()) }
    }
}

/// The boxes of what lies within `bounds` of a pair of triangles, below and above a plane. Neither is empty.
#[inline]
pub fn clip(corners: &[Vec3A; 4], bounds: Bounds, axis: usize, plane: f32) -> [Bounds; 2] {
    let plane = plane.max(bounds.low[axis]).min(bounds.high[axis]);
    let [mut below, mut above] = [Bounds::EMPTY; 2];
    // Selects rather than branches, which could not be predicted.
    let only_if = |mask, point| Bounds {
        low: Vec3A::select(mask, point, Vec3A::INFINITY),
        high: Vec3A::select(mask, point, Vec3A::NEG_INFINITY),
    };
    let (plane, on_axis) = (Vec3A::splat(plane), Vec3A::AXES[axis].cmpgt(Vec3A::ZERO));
    let height = |corner: usize| Vec3A::splat(corners[corner][axis]);
    let heights = [height(0), height(1), height(2), height(3)];
    for (corner, height) in corners.iter().zip(heights) {
        below = below.union(only_if(height.cmple(plane), *corner));
        above = above.union(only_if(height.cmpge(plane), *corner));
    }
    let mut section = Bounds::EMPTY;
    for (p, q) in [(0, 1), (0, 2), (1, 2), (1, 3), (2, 3)] {
        let cut = corners[p] + (corners[q] - corners[p]) * ((plane - heights[p]) / (heights[q] - heights[p]));
        let crosses = heights[p].cmplt(plane) ^ heights[q].cmplt(plane);
        section = section.union(only_if(crosses, Vec3A::select(on_axis, plane, cut)));
    }
    [below.union(section).clamped_to(bounds), above.union(section).clamped_to(bounds)]
}
