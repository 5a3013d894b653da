//! Rays on a GPU, and where their fields go. The twin of `cuda/batch.cuh`.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::field::{Field, FieldSet, Needs, PerField};
use crate::source::{Ball, DeviceSource};

/// The kernels count rays in 32 bits, and idle lanes count on past the end.
pub const MAX_RAYS_PER_LAUNCH: usize = 1 << 30;

/// The work of one launch.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Batch {
    /// Its rays.
    pub source: DeviceSource,
    columns: PerField<u64>,
    /// The address of a `u64` to add the number of invalid rays to, or null.
    pub invalid_rays: u64,
    /// The index of its first ray in the whole query.
    first_ray: u64,
    /// At most [`MAX_RAYS_PER_LAUNCH`].
    pub ray_count: u32,
    /// The fields that have a column.
    pub wanted: FieldSet,
    /// Of the scene, where our own kernels trace it.
    pub ball: Ball,
}

impl Batch {
    /// A run of a query's rays, of which no field is wanted yet.
    pub fn new(source: DeviceSource, run: Range<usize>, invalid_rays: u64) -> Batch {
        Batch {
            source,
            invalid_rays,
            first_ray: run.start as u64,
            ray_count: run.len() as u32,
            ..Batch::zeroed()
        }
    }

    /// Sends each field to the address in `columns`, unless that is null.
    #[must_use]
    pub fn writing(self, columns: PerField<u64>) -> Batch {
        let wanted = Field::ALL.iter().copied().filter(|&field| columns[field as usize] != 0).collect();
        Batch { columns, wanted, ..self }
    }

    /// The address of a field's array, or null.
    pub fn column(&self, field: Field) -> u64 {
        self.columns[field as usize]
    }

    /// Whether OptiX can trace it. That has no `f64`, and counts no steps.
    pub fn suits_optix(&self) -> bool {
        self.source.is_f32() && !self.wanted.needs(Needs::OwnWalk)
    }

    /// Whether the plain kernels can.
    pub fn is_plain(&self) -> bool {
        self.is_plain_but_for_body() && !self.wanted.has(Field::Body)
    }

    /// Whether those for a world of one body can.
    pub fn is_plain_but_for_body(&self) -> bool {
        let is_plain = |field: Field| field.needs() == Needs::Nothing || field == Field::Body;
        self.source.is_plain() && self.wanted.iter().all(is_plain)
    }
}
