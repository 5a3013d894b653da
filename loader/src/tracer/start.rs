//! Choosing a back end and starting a tracer on it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use raykiln_cache_format::parts::scene::SCENE;
use raykiln_cache_format::parts::{Checking, MappedBvh};
use raykiln_kernels::cpu::InstructionSet;

use super::subject::Subject;
use crate::backend::{Answering, Cpu};
use crate::{Backend, Bundle, Cache, Error, FileError, Filter, PartOrigin, PartReport, Report, Tracer};

impl Tracer {
    /// Starts the best back end that works on this machine.
    pub fn new(bundle: &Bundle) -> Result<Tracer, Error> {
        Tracer::builder().build(bundle)
    }

    /// Lets the back end, the GPU and the cache be chosen.
    pub fn builder() -> TracerBuilder {
        TracerBuilder::default()
    }
}

/// The options of a [`Tracer`] or a [`World`](crate::World).
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct TracerBuilder {
    pub(crate) backend: Backend,
    pub(crate) cache: Option<Cache>,
    pub(crate) is_trusting: bool,
    pub(crate) is_portable: bool,
    #[cfg(feature = "cuda")]
    pub(crate) context: crate::backend::gpu::ContextChoice,
}

impl TracerBuilder {
    /// Which back end to use. The default is [`Backend::Auto`].
    pub fn backend(self, backend: Backend) -> Self {
        Self { backend, ..self }
    }

    /// Where to look for and keep the target parts that the bundle lacks, and what winding numbers need. The default is [`Cache::open_default`].
    pub fn cache(self, cache: Cache) -> Self {
        Self { cache: Some(cache), ..self }
    }

    /// Makes the CPU use only the instructions that every processor has. The results are the same.
    pub fn portable_instructions(self) -> Self {
        Self { is_portable: true, ..self }
    }

    /// Skips checking the scene, so that only the pages that rays touch are read.
    ///
    /// # Safety
    /// The bundle must be as it was baked. A damaged one may make a GPU read or write anywhere.
    pub unsafe fn skip_verification(self) -> Self {
        Self { is_trusting: true, ..self }
    }

    /// Starts the tracer. When this returns, nothing is left to compile or build for closest hits, occlusion and
    /// programs. [`Tracer::prepare`] does the same for the rest.
    pub fn build(&self, bundle: &Bundle) -> Result<Tracer, Error> {
        bundle.entry().secure()?;
        bundle.while_unchanged(|| self.start(bundle))
    }

    fn start(&self, bundle: &Bundle) -> Result<Tracer, Error> {
        let start = Instant::now();
        let (instructions, cache) = (self.instructions(), self.local_cache());
        let mut report = Report {
            parts: vec![PartReport { kind: SCENE, origin: PartOrigin::Bundle }],
            ..Report::default()
        };
        let (mut checking, mut verify_time) = (None, Duration::ZERO);
        let mut verify = |goes_on: &(dyn Fn() -> bool + Sync)| {
            let start = Instant::now();
            checking = (!self.is_trusting).then(|| Checking::begin(bundle.scene(), goes_on));
            verify_time = start.elapsed();
        };
        let gpu: Result<Option<Arc<dyn Answering>>, _> = match self.built_in()? {
            #[cfg(feature = "cuda")]
            backend @ (Backend::Auto | Backend::Cuda | Backend::Optix) => {
                let bundle = (bundle, cache.as_ref());
                // SAFETY: the caller of `context` vouched for a borrowed one.
                let gpu = unsafe {
                    crate::backend::gpu::GpuScene::start(backend, self.context, bundle, verify, &mut report)
                };
                gpu.map(|gpu| Some(Arc::new(gpu) as _))
            }
            _ => {
                verify(&|| true);
                Ok::<_, Error>(None)
            }
        };
        report.phases.add("verify", verify_time);
        let mapped =
            report.phases.time("verify", || checking.map_or_else(|| self.map(bundle), Checking::finish));
        let mapped = mapped?;
        let holes = Filter::of_holes(bundle, &mapped)?;
        let gpu = gpu
            .and_then(|gpu| gpu.iter().zip(&holes).try_for_each(|(gpu, it)| gpu.cut_out(it)).map(|()| gpu));
        let cpu = Arc::new(Cpu { bundle: bundle.clone(), mapped, instructions, holes, cache });
        let backend = self.or_cpu(gpu, &mut report)?.unwrap_or(cpu.clone());
        report.phases.add("total", start.elapsed());
        Ok(Tracer { subject: Subject::Bundle(cpu), backend, report: Arc::new(report), filter: None })
    }

    /// The back end that was asked for, unless its cargo feature is off.
    pub(crate) fn built_in(&self) -> Result<Backend, Error> {
        match self.backend {
            Backend::Optix if !cfg!(feature = "optix") => Err(Error::NotBuiltIn(Backend::Optix)),
            Backend::Cuda if !cfg!(feature = "cuda") => Err(Error::NotBuiltIn(Backend::Cuda)),
            backend => Ok(backend),
        }
    }

    /// What was started on a GPU, or `None` where the CPU is to trace, which the report then says.
    pub(crate) fn or_cpu<T>(
        &self,
        gpu: Result<Option<T>, Error>,
        report: &mut Report,
    ) -> Result<Option<T>, Error> {
        let gpu = self.backend.or_do("tracing on the CPU", &mut report.notes, gpu)?;
        if gpu.is_none() {
            (report.backend, report.device) = (Backend::Cpu, format!("CPU ({})", self.instructions().name()));
        }
        Ok(gpu)
    }

    pub(crate) fn local_cache(&self) -> Option<Cache> {
        self.cache.clone().or_else(|| Cache::open_default().ok())
    }

    pub(crate) fn instructions(&self) -> InstructionSet {
        if self.is_portable { InstructionSet::PORTABLE } else { InstructionSet::detect() }
    }

    pub(crate) fn map(&self, bundle: &Bundle) -> Result<MappedBvh, FileError> {
        if self.is_trusting {
            // SAFETY: the caller of `skip_verification` vouched for the bundle.
            unsafe { MappedBvh::trusted(bundle.scene()) }
        } else {
            MappedBvh::verified(bundle.scene())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gpu_that_fails_late_in_its_start_is_not_reported_as_in_use() {
        let mut report = Report { backend: Backend::Cuda, device: "a GPU".into(), ..Report::default() };
        let failed = Err::<Option<()>, _>(Error::BadQuery("no memory".into()));
        assert_eq!(Tracer::builder().or_cpu(failed, &mut report).unwrap(), None);
        assert!(report.backend == Backend::Cpu && report.device.starts_with("CPU"), "{report:?}");
    }

    #[test]
    fn a_trusted_bundle_gives_the_same_hits() {
        let bundle = Bundle::open("../tests/golden/0.1/cube.rkb").unwrap();
        // SAFETY: it is as it was baked.
        let builder = unsafe { Tracer::builder().backend(Backend::Cpu).skip_verification() };
        let ray = crate::Ray::new([0.5, 5.0, 0.0], [0.0, -1.0, 0.0]);
        assert_eq!(builder.build(&bundle).unwrap().closest_hit(&ray).t, 4.0);
    }
}
