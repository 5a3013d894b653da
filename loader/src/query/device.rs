//! Rays that are already on the GPU.

use raykiln_kernels::batch::{Batch, MAX_RAYS_PER_LAUNCH};
use raykiln_kernels::field::PerField;

use super::host::check_kind;
use crate::{Error, Field, Kind, Ray, Ray64, RaySource};

/// A [`Query`](crate::Query) whose rays and results are in GPU memory. Addresses are `CUdeviceptr`s.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct DeviceQuery {
    pub(crate) kind: Kind,
    rays: u64,
    are_f64: bool,
    count: usize,
    columns: PerField<u64>,
    invalid_rays: u64,
}

impl DeviceQuery {
    /// Asks this of `count` [`Ray`]s, which must be aligned to 16 bytes. [`DeviceQuery::field`] says what is wanted.
    pub fn new(kind: Kind, rays: u64, count: usize) -> Self {
        DeviceQuery { kind, rays, are_f64: false, count, columns: Default::default(), invalid_rays: 0 }
    }

    /// Says that the rays are [`Ray64`]s.
    pub fn in_f64(self) -> Self {
        DeviceQuery { are_f64: true, ..self }
    }

    /// Sends one field of each ray to an array, unless its address is null.
    pub fn field(mut self, field: Field, array: u64) -> Self {
        self.columns[field as usize] = array;
        self
    }

    /// Asks for a [`Hit`](crate::Hit) for each ray.
    pub fn closest_hits(rays: u64, hits: u64, count: usize) -> Self {
        DeviceQuery::new(Kind::Closest, rays, count).field(Field::Hit, hits)
    }

    /// Asks for a byte for each ray: 1 where it meets anything, else 0.
    pub fn occlusion(rays: u64, occluded: u64, count: usize) -> Self {
        DeviceQuery::new(Kind::Any, rays, count).field(Field::Occluded, occluded)
    }

    /// With closest hits, also asks for [`Field::Normal`].
    pub fn normals(self, normals: u64) -> Self {
        self.field(Field::Normal, normals)
    }

    /// Also adds the number of invalid rays to the `u64` at `counter`.
    pub fn count_invalid_rays(self, counter: u64) -> Self {
        DeviceQuery { invalid_rays: counter, ..self }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let wanted = || Field::ALL.iter().zip(self.columns).filter(|&(_, address)| address != 0);
        let is_aligned = |(field, address): (&Field, u64)| address % field.columns()[0].1.bytes() as u64 == 0;
        let fault = match () {
            _ if self.count == 0 => return Ok(()),
            _ if self.rays == 0 || wanted().count() == 0 => {
                "the address of the rays or of their results is null"
            }
            _ if !self.rays.is_multiple_of(16) => "rays on the GPU must be aligned to 16 bytes",
            _ if !wanted().all(is_aligned) || !self.invalid_rays.is_multiple_of(8) => {
                "an output on the GPU is not aligned for its type"
            }
            _ => return wanted().try_for_each(|(&field, _)| check_kind(self.kind, field)),
        };
        Err(Error::BadQuery(fault.into()))
    }

    /// Pieces that are each short enough for one launch.
    pub(crate) fn launches(self) -> impl Iterator<Item = Batch> {
        let (form, ray_bytes) = match self.are_f64 {
            true => (RaySource::Rays64(&[]), size_of::<Ray64>()),
            false => (RaySource::Rays(&[]), size_of::<Ray>()),
        };
        (0..self.count).step_by(MAX_RAYS_PER_LAUNCH).map(move |first| {
            let advanced =
                |address: u64, size: usize| if address == 0 { 0 } else { address + (first * size) as u64 };
            let source = form.for_device(0..0).0.at(advanced(self.rays, ray_bytes), 0);
            let columns =
                std::array::from_fn(|field| advanced(self.columns[field], Field::ALL[field].bytes()));
            Batch::new(source, (self.count - first).min(MAX_RAYS_PER_LAUNCH), columns, self.invalid_rays)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_query_is_cut_into_launches_that_continue_each_other() {
        let launches: Vec<_> = DeviceQuery::closest_hits(16, 4, (1 << 30) + 5).launches().collect();
        let summary = |batch: &Batch| {
            (batch.source.items(), batch.column(Field::Hit), batch.column(Field::Normal), batch.ray_count)
        };
        assert_eq!(
            Vec::from_iter(launches.iter().map(summary)),
            [(16, 4, 0, 1 << 30), (16 + (32 << 30), 4 + (20 << 30), 0, 5)]
        );
    }

    #[test]
    fn addresses_that_would_fault_are_refused() {
        assert!(DeviceQuery::closest_hits(16, 4, 1).check().is_ok());
        assert!(DeviceQuery::closest_hits(0, 0, 0).check().is_ok());
        assert!(DeviceQuery::closest_hits(16, 0, 1).check().is_err());
        assert!(DeviceQuery::closest_hits(8, 4, 1).check().is_err());
        assert!(DeviceQuery::closest_hits(16, 2, 1).check().is_err());
        assert!(DeviceQuery::occlusion(16, 1, 1).normals(4).check().is_err());
    }
}
