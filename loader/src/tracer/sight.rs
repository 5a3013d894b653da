//! Observers as a source of rays.

use raykiln_kernels::Grade;
use raykiln_kernels::source::Fan;

use crate::{Error, Field, Query, RaySource, Sight, Tracer};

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
        self.see(sight, (observers, Grade::F32Observer), distances, blockers)
    }

    /// The same for observers in `f64`.
    pub fn sight64(
        &self,
        sight: &Sight,
        observers: &[[f64; 3]],
        distances: &mut [f32],
        blockers: Option<&mut [u32]>,
    ) -> Result<(), Error> {
        self.see(sight, (observers.iter().copied(), Grade::Observer), distances, blockers)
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
        let fan = Fan {
            eyes: &Vec::from_iter(
                observers.map(|observer| [0, 1, 2].map(|axis| observer[axis] + rise[axis])),
            ),
            directions: &sight.unit_vectors(),
            range: [sight.tmin.unwrap_or(0.0), sight.range],
            grade: if sight.tmin.is_none() { grade } else { Grade::F64 },
        };
        let query = Query::closest(RaySource::Fan(&fan)).field(Field::T, distances);
        self.trace(blockers.into_iter().fold(query, |query, ids| query.field(Field::Instance, ids))).map(drop)
    }
}
