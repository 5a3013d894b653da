//! Answers how far observers see.

use crate::{Error, Field, Outcome, Query, Sight, SightRays, Tracer};

impl Tracer {
    /// Finds how far each observer sees in each direction: infinity where nothing is in sight. `blockers` gets the
    /// instance that is seen. Both have a row of directions for each observer. On a GPU the rays are made there.
    /// For other fields, such as a world's body, take [`Sight::rays`].
    pub fn sight(
        &self,
        sight: &Sight,
        observers: &[[f32; 3]],
        distances: &mut [f32],
        blockers: Option<&mut [u32]>,
    ) -> Result<(), Error> {
        self.see(&sight.rays(observers)?, distances, blockers).map(drop)
    }

    /// The same for observers in `f64`. It also counts the rays of those that are not finite.
    pub fn sight64(
        &self,
        sight: &Sight,
        observers: &[[f64; 3]],
        distances: &mut [f32],
        blockers: Option<&mut [u32]>,
    ) -> Result<Outcome, Error> {
        self.see(&sight.rays64(observers)?, distances, blockers)
    }

    fn see(
        &self,
        rays: &SightRays,
        distances: &mut [f32],
        blockers: Option<&mut [u32]>,
    ) -> Result<Outcome, Error> {
        let rays = rays.arrays();
        let query = Query::closest(&rays).field(Field::T, distances);
        self.trace(blockers.into_iter().fold(query, |query, ids| query.field(Field::Instance, ids)))
    }
}
