//! Answers queries.

use std::fmt;

use raykiln_kernels::Detail;
use raykiln_kernels::cpu::InstructionSet;

use crate::mapped_bvh::MappedBvh;
use crate::{
    Backend, Bundle, Counters, Error, Field, Hit, Kind, Outcome, Query, Ray, Ray64, RaySource, Report,
    TracerBuilder, cpu,
};

/// Traces rays through one bundle. Any number of threads may use it at once.
pub struct Tracer {
    pub(crate) bundle: Bundle,
    pub(crate) mapped: MappedBvh,
    pub(crate) instructions: InstructionSet,
    #[cfg(feature = "cuda")]
    pub(crate) gpu: Option<crate::gpu::Gpu>,
    pub(crate) report: Report,
}

impl Tracer {
    /// Starts the best back end that works on this machine.
    pub fn new(bundle: &Bundle) -> Result<Tracer, Error> {
        Tracer::builder().build(bundle)
    }

    /// Lets the back end, the GPU and the cache be chosen.
    pub fn builder() -> TracerBuilder {
        TracerBuilder::default()
    }

    pub(crate) fn on_cpu(
        bundle: &Bundle,
        mapped: MappedBvh,
        instructions: InstructionSet,
        report: Report,
    ) -> Tracer {
        Tracer {
            bundle: bundle.clone(),
            mapped,
            instructions,
            #[cfg(feature = "cuda")]
            gpu: None,
            report,
        }
    }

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
        #[cfg(feature = "cuda")]
        if let Some(gpu) = &self.gpu {
            return gpu.counters();
        }
        Counters::default()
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
        self.bundle.while_unchanged(|| self.answer(query))
    }

    fn answer(&self, query: Query) -> Result<Outcome, Error> {
        let rays = Some(query.run.len() as u64);
        #[cfg(feature = "cuda")]
        if let Some(gpu) = &self.gpu {
            return Ok(Outcome { invalid_rays: gpu.trace(query)?, rays });
        }
        Ok(Outcome { invalid_rays: cpu::trace(self.instructions, &self.mapped.bvh(), query), rays })
    }

    /// Where one ray first meets the scene. One ray is too little for a GPU, so on every back end this thread
    /// traces it, as `cpu` does.
    pub fn closest_hit(&self, ray: &Ray) -> Hit {
        self.instructions.walk(&self.mapped.bvh(), ray, &Detail::NONE, Kind::Closest).hit()
    }

    /// Whether one ray meets anything. As with [`Tracer::closest_hit`], this thread traces it.
    pub fn is_occluded(&self, ray: &Ray) -> bool {
        self.instructions.walk(&self.mapped.bvh(), ray, &Detail::NONE, Kind::Any).has_hit()
    }

    /// Queues a query whose rays and results stay on the GPU, and returns without waiting.
    ///
    /// # Safety
    /// `stream` must be null or a `CUstream` of the tracer's context. The query's addresses must be memory of
    /// that context, of the sizes that it documents, and stay so until the stream has done the work.
    #[cfg(feature = "cuda")]
    pub unsafe fn enqueue(
        &self,
        query: crate::DeviceQuery,
        stream: *mut std::ffi::c_void,
    ) -> Result<(), Error> {
        let gpu = self.gpu_for("a query of GPU memory").map_err(Error::BadQuery)?;
        // SAFETY: as the caller promised.
        unsafe { gpu.enqueue_query(query, stream) }
    }

    /// The GPU, or why there is none for `work`.
    #[cfg(feature = "cuda")]
    pub(crate) fn gpu_for(&self, work: &str) -> Result<&crate::gpu::Gpu, String> {
        self.gpu.as_ref().ok_or_else(|| {
            let why = String::from_iter(self.report.notes.last().map(|note| format!(" ({note})")));
            format!("{work} needs the cuda or the optix back end, and this is cpu{why}")
        })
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
