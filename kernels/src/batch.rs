//! Rays on a GPU, and where their fields go. The twin of `cuda/batch.cuh`.

use bytemuck::{Pod, Zeroable};

use crate::field::{Field, PerField};
use crate::source::DeviceSource;

/// The kernels count rays in 32 bits, and idle lanes count on past the end.
pub const MAX_RAYS_PER_LAUNCH: usize = 1 << 30;

/// The work of one launch.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Batch {
    /// Its rays.
    pub source: DeviceSource,
    columns: PerField<u64>,
    invalid_rays: u64,
    /// At most [`MAX_RAYS_PER_LAUNCH`].
    pub ray_count: u32,
    /// A bit for each column.
    wanted: u32,
}

impl Batch {
    /// `columns` has the address of each field's array, and `invalid_rays` that of a `u64` to add their number to.
    /// Any may be null.
    pub fn new(source: DeviceSource, ray_count: usize, columns: PerField<u64>, invalid_rays: u64) -> Batch {
        let wanted = (0..).zip(columns).map(|(field, address)| u32::from(address != 0) << field).sum();
        Batch { source, columns, invalid_rays, ray_count: ray_count as u32, wanted }
    }

    /// The address of a field's array, or null.
    pub fn column(&self, field: Field) -> u64 {
        self.columns[field as usize]
    }

    /// Whether OptiX can trace it. That has no `f64`, and counts no steps.
    pub fn suits_optix(&self) -> bool {
        self.source.is_f32() && self.column(Field::Steps) == 0
    }

    /// Whether the plain kernels can.
    pub fn is_plain(&self) -> bool {
        self.source.is_plain() && self.column(Field::Steps) == 0
    }
}
