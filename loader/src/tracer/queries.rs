//! Answers queries.

use std::fmt;
use std::sync::Arc;

use raykiln_kernels::Detail;

use crate::backend::{Answering, Cpu};
use crate::{
    Backend, Bundle, Counters, Error, Field, Hit, Kind, Outcome, Query, Ray, Ray64, RaySource, Report,
};

/// Traces rays through one bundle. Any number of threads may use it at once.
pub struct Tracer {
    pub(super) bundle: Bundle,
    /// Traces single rays, whatever the back end.
    pub(super) cpu: Arc<Cpu>,
    pub(super) backend: Arc<dyn Answering>,
    pub(super) report: Report,
}

impl Tracer {
    /// The back end in use.
    pub fn backend(&self) -> Backend {
        self.report.backend
    }

    /// What starting it did, and how long each step took.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// How much it has compiled and built. No query or launch adds to this.
    pub fn counters(&self) -> Counters {
        self.backend.counters()
    }

    /// Where each ray first meets the scene.
    pub fn closest_hits(&self, rays: &[Ray]) -> Result<Vec<Hit>, Error> {
        self.hits_of(rays.into())
    }

    /// The same for rays in `f64`.
    pub fn closest_hits64(&self, rays: &[Ray64]) -> Result<Vec<Hit>, Error> {
        self.hits_of(rays.into())
    }

    /// Whether each ray meets anything.
    pub fn occluded(&self, rays: &[Ray]) -> Result<Vec<bool>, Error> {
        self.flags_of(rays.into())
    }

    /// The same for rays in `f64`.
    pub fn occluded64(&self, rays: &[Ray64]) -> Result<Vec<bool>, Error> {
        self.flags_of(rays.into())
    }

    fn hits_of(&self, rays: RaySource) -> Result<Vec<Hit>, Error> {
        let mut hits = bytemuck::zeroed_vec(rays.count());
        self.trace(Query::closest(rays).field(Field::Hit, &mut hits))?;
        Ok(hits)
    }

    fn flags_of(&self, rays: RaySource) -> Result<Vec<bool>, Error> {
        let mut occluded = vec![false; rays.count()];
        self.trace(Query::any(rays, &mut occluded))?;
        Ok(occluded)
    }

    /// Answers a query into the caller's own memory.
    pub fn trace(&self, mut query: Query) -> Result<Outcome, Error> {
        query.check()?;
        let rays = Some(query.run.len() as u64);
        Ok(Outcome { invalid_rays: self.bundle.while_unchanged(|| self.backend.answer(query))?, rays })
    }

    /// Where one ray first meets the scene. One ray is too little for a GPU, so on every back end this thread
    /// traces it, as `cpu` does.
    pub fn closest_hit(&self, ray: &Ray) -> Hit {
        self.cpu.instructions.walk(&self.cpu.mapped.bvh(), ray, &Detail::NONE, Kind::Closest).hit()
    }

    /// Whether one ray meets anything. As with [`Tracer::closest_hit`], this thread traces it.
    pub fn is_occluded(&self, ray: &Ray) -> bool {
        self.cpu.instructions.walk(&self.cpu.mapped.bvh(), ray, &Detail::NONE, Kind::Any).has_hit()
    }
}

impl fmt::Debug for Tracer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tracer").field("report", &self.report).finish_non_exhaustive()
    }
}

const _: () = {
    const fn is_shareable<T: Send + Sync>() {}
    is_shareable::<Tracer>();
    is_shareable::<Bundle>();
};
