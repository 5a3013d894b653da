//! Every hit of some rays.

use std::ops::Range;

use bytemuck::{Pod, cast_slice, cast_slice_mut, try_cast_slice};
use raykiln_kernels::cpu::Columns;
use raykiln_kernels::field::FieldSet;
use rayon::prelude::*;

use crate::Field;

/// The hits of one ray after another, each ray's nearest first.
///
/// ```
/// # use raykiln_loader::{Bundle, Field, Ray, Tracer};
/// # let tracer = Tracer::new(&Bundle::open("../tests/golden/0.1/cube.rkb")?)?;
/// let rays = [[0.0, 1.0, 0.0], [0.0, -1.0, 0.0]].map(|direction| Ray::new([0.0, 5.0, 0.0], direction));
/// let hits = tracer.all_hits(&rays, &[Field::T])?;
/// assert_eq!(hits.splits(), [0, 0, 2]);
/// assert_eq!(hits.field::<f32>(Field::T).unwrap()[hits.of_ray(1)], [4.0, 6.0]);
/// # Ok::<(), raykiln_loader::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct AllHits {
    splits: Vec<u64>,
    /// In words, so that each is aligned for its type.
    arrays: Vec<(Field, Vec<u64>)>,
    invalid_rays: u64,
}

impl AllHits {
    /// Joins the hits of consecutive runs of rays. `ends_of` tells where each ray's hits end among its run's, and
    /// `fill` stores a run's fields.
    pub(crate) fn joined<Run: Sync>(
        (runs, invalid_rays): (&[Run], u64),
        fields: FieldSet,
        ends_of: impl Fn(&Run) -> &[u64] + Sync,
        fill: impl Fn(&Run, Columns) + Sync,
    ) -> AllHits {
        let hits_of = |run: &Run| ends_of(run).last().map_or(0, |&end| end as usize);
        let (rays, hits): (usize, usize) =
            (runs.iter().map(|run| ends_of(run).len()).sum(), runs.iter().map(hits_of).sum());
        let mut splits = vec![0; rays + 1];
        let mut arrays = Vec::from_iter(
            fields.iter().map(|field| (field, vec![0u64; (hits * field.bytes()).div_ceil(8)])),
        );

        let (mut columns, mut ends, mut first) = (Columns::default(), &mut splits[1..], 0);
        arrays.iter_mut().for_each(|(field, array)| columns.insert(*field, cast_slice_mut(array)));
        let shares = Vec::from_iter(runs.iter().map(|run| {
            let own_ends = ends.split_off_mut(..ends_of(run).len()).expect("each ray has a place");
            first += hits_of(run);
            (run, first - hits_of(run), own_ends, columns.split_off(hits_of(run)))
        }));
        let store = |(run, first, ends, columns): (&Run, usize, &mut [u64], Columns)| {
            ends.iter_mut().zip(ends_of(run)).for_each(|(end, own)| *end = first as u64 + own);
            fill(run, columns);
        };
        if runs.len() > 1 {
            shares.into_par_iter().for_each(store)
        } else {
            shares.into_iter().for_each(store)
        }
        AllHits { splits, arrays, invalid_rays }
    }

    /// How many hits there are.
    pub fn len(&self) -> usize {
        self.splits[self.splits.len() - 1] as usize
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Where each ray's hits begin, and then their number.
    pub fn splits(&self) -> &[u64] {
        &self.splits
    }

    /// Which of the hits are one ray's.
    ///
    /// # Panics
    /// If there is no such ray.
    pub fn of_ray(&self, ray: usize) -> Range<usize> {
        self.splits[ray] as usize..self.splits[ray + 1] as usize
    }

    /// One field of each hit, laid out as [`Field::columns`] says. `None` if it was not asked for, or is no array of `T`.
    pub fn field<T: Pod>(&self, field: Field) -> Option<&[T]> {
        let (_, words) = self.arrays.iter().find(|(own, _)| *own == field)?;
        try_cast_slice(&cast_slice::<u64, u8>(words)[..self.len() * field.bytes()]).ok()
    }

    /// How many rays have no hits because they were not [valid](crate::Ray::is_valid).
    pub fn invalid_rays(&self) -> u64 {
        self.invalid_rays
    }
}
