//! A point as a body or a GAS sees it. The twin of `cuda/points/local.cuh`.

use glam::DVec3;
use raykiln_cache_format::parts::tree::Placement;

use crate::dvec3::{combined, inverse, wide};
use crate::vec3::Vec3;
use crate::world::Posed;

/// Distances and angles are the world's, however the space is stretched.
#[derive(Clone, Copy)]
pub struct Local {
    pub point: DVec3,
    /// Columns.
    pub to_world: [DVec3; 3],
    /// The rows of the inverse of that. `None` for the identity.
    from_world: Option<[DVec3; 3]>,
}

impl Local {
    /// `pose` is `None` where the body's space is the world's.
    #[inline(always)]
    pub fn in_body(point: DVec3, pose: Option<&Posed>) -> Local {
        match pose {
            None => Local { point, to_world: DVec3::AXES, from_world: None },
            Some(&Posed { to_body: rows, translation, .. }) => Local {
                point: times(rows, point - translation),
                to_world: inverse(rows),
                from_world: Some(rows),
            },
        }
    }

    /// In one of that body's GASes.
    #[inline(always)]
    pub fn placed(&self, placement: &Placement, remainder: Vec3) -> Local {
        let own = placement.to_object.map(wide);
        let rows = self.from_world.map_or(own, |outer| own.map(|row| combined(outer, row)));
        let point = times(own, self.point - wide(placement.translation) - wide(remainder));
        Local { point, to_world: inverse(rows), from_world: Some(rows) }
    }

    /// From the point to a vertex, in the world.
    #[inline(always)]
    pub fn way_to(&self, vertex: Vec3) -> DVec3 {
        combined(self.to_world, wide(vertex) - self.point)
    }

    /// -1 where it mirrors, else 1.
    #[inline(always)]
    pub fn handedness(&self) -> f64 {
        let [x, y, z] = self.to_world;
        1f64.copysign(x.dot(y.cross(z)))
    }
}

#[inline(always)]
fn times([x, y, z]: [DVec3; 3], vector: DVec3) -> DVec3 {
    DVec3::new(x.dot(vector), y.dot(vector), z.dot(vector))
}
