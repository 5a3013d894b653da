//! Axis-aligned boxes.

use glam::{Vec3A, Vec3Swizzles};

/// The points from one corner to the opposite one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// The least of each coordinate.
    pub low: Vec3A,
    /// The greatest.
    pub high: Vec3A,
}

impl Bounds {
    /// Around nothing.
    pub const EMPTY: Bounds = Bounds { low: Vec3A::INFINITY, high: Vec3A::NEG_INFINITY };

    /// The least box that holds the points.
    #[inline]
    pub fn around(points: impl IntoIterator<Item = Vec3A>) -> Bounds {
        points.into_iter().fold(Bounds::EMPTY, Bounds::with_point)
    }

    #[inline]
    fn with_point(self, point: Vec3A) -> Bounds {
        self.union(Bounds { low: point, high: point })
    }

    /// The least box that holds both.
    #[inline]
    pub fn union(self, other: Bounds) -> Bounds {
        Bounds { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// The part of this box inside `outer`, or where there is none, the nearest face of `outer`.
    #[inline]
    pub fn clamped_to(self, outer: Bounds) -> Bounds {
        Bounds {
            low: self.low.max(outer.low).min(outer.high),
            high: self.high.max(outer.low).min(outer.high),
        }
    }

    /// Its length along each axis.
    #[inline]
    pub fn extent(self) -> Vec3A {
        self.high - self.low
    }

    /// Twice the centre, which orders boxes just as well.
    #[inline]
    pub fn centre_doubled(self) -> Vec3A {
        self.low + self.high
    }

    /// Half the surface, with lengths multiplied by `unit` so that it cannot overflow.
    #[inline]
    pub fn area(self, unit: f32) -> f32 {
        let extent = self.extent() * unit;
        let faces = extent * extent.yzx();
        faces.x + faces.y + faces.z
    }
}
