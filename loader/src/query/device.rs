//! Rays that are already on the GPU.

use raykiln_kernels::Grade;
use raykiln_kernels::batch::{Batch, MAX_RAYS_PER_LAUNCH};
use raykiln_kernels::field::{FieldSet, PerField};
use raykiln_kernels::source::DeviceSource;

use super::fields::{check_directions, check_fields};
use crate::{Error, Field, Kind, RayArrays};

/// A [`Query`](crate::Query) whose rays and results are in GPU memory. Addresses are `CUdeviceptr`s.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct DeviceQuery {
    pub(crate) kind: Kind,
    rays: u64,
    are_f64: bool,
    /// In place of `rays`.
    arrays: Option<RayArrays<u64>>,
    pub(crate) count: usize,
    columns: PerField<u64>,
    invalid_rays: u64,
}

impl DeviceQuery {
    /// Asks this of `count` [`Ray`](crate::Ray)s, which must be aligned to 16 bytes. [`DeviceQuery::field`] says what is wanted.
    pub fn new(kind: Kind, rays: u64, count: usize) -> Self {
        DeviceQuery {
            kind,
            rays,
            are_f64: false,
            arrays: None,
            count,
            columns: Default::default(),
            invalid_rays: 0,
        }
    }

    /// The same for origins and directions that lie apart.
    pub fn of_arrays(kind: Kind, arrays: RayArrays<u64>) -> Self {
        DeviceQuery { arrays: Some(arrays), ..DeviceQuery::new(kind, 0, arrays.count()) }
    }

    /// Says that the rays are [`Ray64`](crate::Ray64)s.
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

    pub(crate) fn wanted(&self) -> FieldSet {
        Field::ALL.iter().copied().filter(|&field| self.columns[field as usize] != 0).collect()
    }

    pub(crate) fn has_ids(&self) -> [bool; 2] {
        self.arrays.as_ref().map_or([false; 2], RayArrays::has_ids)
    }

    pub(crate) fn grade(&self) -> Grade {
        self.launches().next().map_or(Grade::F32, |batch| batch.source.grade())
    }

    pub(crate) fn columns(&self) -> PerField<u64> {
        self.columns
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        check_fields(self.kind, self.wanted())?;
        if self.count > 0 {
            check_directions(self.kind, self.arrays.as_ref())?;
        }
        self.arrays.as_ref().map_or(Ok(()), RayArrays::check).map_err(Error::BadQuery)?;
        let is_aligned =
            |field: Field| self.columns[field as usize].is_multiple_of(field.columns()[0].1.bytes() as u64);
        let has_results = self.kind == Kind::All || self.wanted() != FieldSet::default();
        let fault = match () {
            _ if self.count == 0 => return Ok(()),
            _ if (self.rays == 0 && self.arrays.is_none()) || !has_results => {
                "the address of the rays or of their results is null"
            }
            _ if !self.rays.is_multiple_of(16) => "rays on the GPU must be aligned to 16 bytes",
            _ if !self.wanted().iter().all(is_aligned) || !self.invalid_rays.is_multiple_of(8) => {
                "an output on the GPU is not aligned for its type"
            }
            _ => return Ok(()),
        };
        Err(Error::BadQuery(fault.into()))
    }

    /// Pieces that are each short enough for one launch.
    pub(crate) fn launches(self) -> impl Iterator<Item = Batch> {
        self.launches_of(MAX_RAYS_PER_LAUNCH)
    }

    pub(crate) fn launches_of(self, most_rays: usize) -> impl Iterator<Item = Batch> {
        (0..self.count).step_by(most_rays).map(move |first| {
            let run = first..self.count.min(first + most_rays);
            let source = match self.arrays {
                Some(arrays) => arrays.run(run.clone()),
                None => DeviceSource::of_rays(self.rays, self.are_f64, first),
            };
            let advanced = |field: usize| match self.columns[field] {
                0 => 0,
                address => address + (first * self.kind.places() * Field::ALL[field].bytes()) as u64,
            };
            Batch::new(source, run, self.invalid_rays).writing(std::array::from_fn(advanced))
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
            (batch.source.address(), batch.column(Field::Hit), batch.column(Field::Normal), batch.ray_count)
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
