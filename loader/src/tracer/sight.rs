//! Observers as a source of rays.

use std::slice::from_ref;

use raykiln_kernels::Grade;

use crate::{Error, Field, Query, RayArrays, Series, Sight, Tracer};

impl Tracer {
    /// Finds how far each observer sees in each direction: infinity where nothing is in sight. `blockers` gets the
    /// instance that is seen. Both have a row of directions for each observer. On a GPU the rays are made there.
    pub fn sight(
        &self,
        sight: &Sight,
        observers: &[[f32; 3]],
        distances: &mut [f32],
        blockers: Option<&mut [u32]>,
    ) -> Result<(), Error> {
        let observers = observers.iter().map(|observer| observer.map(f64::from));
        self.see(sight, (observers, Grade::of_observer(false)), distances, blockers)
    }

    /// The same for observers in `f64`.
    pub fn sight64(
        &self,
        sight: &Sight,
        observers: &[[f64; 3]],
        distances: &mut [f32],
        blockers: Option<&mut [u32]>,
    ) -> Result<(), Error> {
        self.see(sight, (observers.iter().copied(), Grade::of_observer(true)), distances, blockers)
    }

    fn see(
        &self,
        sight: &Sight,
        (observers, grade): (impl Iterator<Item = [f64; 3]>, Grade),
        distances: &mut [f32],
        blockers: Option<&mut [u32]>,
    ) -> Result<(), Error> {
        sight.check().map_err(|fault| Error::BadQuery(fault.into()))?;
        let rise = sight.axes()[2].map(|part| part * f64::from(sight.height));
        let eyes =
            Vec::from_iter(observers.map(|observer| [0, 1, 2].map(|axis| observer[axis] + rise[axis])));
        let directions = sight.unit_vectors();
        let origins = Series::from(&eyes[..]).repeat(directions.len());
        let rays = RayArrays::new(eyes.len().saturating_mul(directions.len()), origins, &directions[..])
            .within(sight.tmin.unwrap_or(0.0), sight.range)
            .graded(if sight.tmin.is_none() { grade } else { Grade::F64 });
        let rays = sight.environment.iter().fold(rays, |rays, id| rays.environment(from_ref(id)));
        let rays = sight.ignore_body.iter().fold(rays, |rays, id| rays.ignore_body(from_ref(id)));
        let query = Query::closest(&rays).field(Field::T, distances);
        self.trace(blockers.into_iter().fold(query, |query, ids| query.field(Field::Instance, ids))).map(drop)
    }
}
