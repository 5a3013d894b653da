//! Choosing a back end and starting a tracer on it.

use raykiln_kernels::cpu::InstructionSet;

use crate::mapped_bvh::MappedBvh;
use crate::{Backend, Bundle, Cache, Error, PartOrigin, PartReport, Report, Tracer, format};

/// The options of a [`Tracer`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct TracerBuilder {
    backend: Backend,
    #[cfg_attr(not(feature = "cuda"), expect(dead_code, reason = "only a GPU has target parts"))]
    cache: Option<Cache>,
    is_trusting: bool,
    is_portable: bool,
    #[cfg(feature = "cuda")]
    gpu: crate::gpu::Choice,
}

impl TracerBuilder {
    /// Which back end to use. The default is [`Backend::Auto`].
    pub fn backend(self, backend: Backend) -> Self {
        Self { backend, ..self }
    }

    /// Where to look for and keep the target parts that the bundle lacks. The default is [`Cache::open_default`].
    pub fn cache(self, cache: Cache) -> Self {
        Self { cache: Some(cache), ..self }
    }

    /// Makes the CPU use only the instructions that every processor has. The results are the same.
    #[doc(hidden)]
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

    /// Which GPU's primary context to use, as CUDA counts them. The default is 0.
    #[cfg(feature = "cuda")]
    pub fn device(self, ordinal: u32) -> Self {
        Self { gpu: crate::gpu::Choice::Primary(ordinal), ..self }
    }

    /// Uses the application's own `CUcontext`.
    ///
    /// # Safety
    /// `context` must be a CUDA context that outlives this builder and its tracers.
    #[cfg(feature = "cuda")]
    pub unsafe fn context(self, context: *mut std::ffi::c_void) -> Self {
        Self { gpu: crate::gpu::Choice::Borrowed(context.expose_provenance()), ..self }
    }

    /// Starts the tracer. When this returns, nothing is left to compile or build.
    pub fn build(&self, bundle: &Bundle) -> Result<Tracer, Error> {
        bundle.while_unchanged(|| self.start(bundle))
    }

    fn start(&self, bundle: &Bundle) -> Result<Tracer, Error> {
        let start = std::time::Instant::now();
        let instructions = if self.is_portable { InstructionSet::PORTABLE } else { InstructionSet::detect() };
        let report = Report {
            backend: Backend::Cpu,
            device: format!("CPU ({})", instructions.name()),
            parts: vec![PartReport { kind: format::SCENE, origin: PartOrigin::Bundle }],
            ..Report::default()
        };
        let mut tracer = match self.backend {
            #[cfg(feature = "cuda")]
            Backend::Auto | Backend::Cuda => self.start_on_gpu(bundle, instructions, report)?,
            #[cfg(not(feature = "cuda"))]
            Backend::Auto => self.start_on_cpu(bundle, instructions, report)?,
            Backend::Cpu => self.start_on_cpu(bundle, instructions, report)?,
            #[cfg(feature = "optix")]
            Backend::Optix => self.start_on_gpu(bundle, instructions, report)?,
            #[cfg(not(feature = "optix"))]
            backend => return Err(Error::NotBuiltIn(backend)),
        };
        tracer.report.phases.add("total", start.elapsed());
        Ok(tracer)
    }

    fn map(&self, bundle: &Bundle) -> Result<MappedBvh, Error> {
        if self.is_trusting {
            // SAFETY: the caller of `skip_verification` vouched for the bundle.
            unsafe { MappedBvh::trusted(bundle.scene()) }
        } else {
            MappedBvh::verified(bundle.scene())
        }
    }

    fn start_on_cpu(
        &self,
        bundle: &Bundle,
        instructions: InstructionSet,
        mut report: Report,
    ) -> Result<Tracer, Error> {
        let mapped = report.phases.time("verify", || self.map(bundle))?;
        Ok(Tracer::on_cpu(bundle, mapped, instructions, report))
    }

    #[cfg(feature = "cuda")]
    fn start_on_gpu(
        &self,
        bundle: &Bundle,
        instructions: InstructionSet,
        mut report: Report,
    ) -> Result<Tracer, Error> {
        let cache = self.cache.clone().or_else(|| Cache::open_default().ok());
        // The bundle is checked while the context starts and the BVH is uploaded. No ray is traced before that ends.
        // A thread of its own would leave the caller's rayon pool for the global one, which a fork kills.
        let mut verified = None;
        let gpu = rayon::in_place_scope(|scope| {
            scope.spawn(|_| {
                let start = std::time::Instant::now();
                verified = Some((self.map(bundle), start.elapsed()));
            });
            #[cfg(feature = "optix")]
            if self.backend == Backend::Optix {
                scope.spawn(|_| crate::optix::engine::warm_up(bundle));
            }
            // SAFETY: the caller of `context` vouched for a borrowed one.
            report.phases.time("context", || unsafe { self.gpu.open() }).and_then(|context| {
                crate::gpu::Gpu::start(self.backend, &context, bundle, cache.as_ref(), &mut report)
            })
        });
        let (mapped, verify_time) = verified.expect("the scope waits for its tasks");
        report.phases.add("verify", verify_time);
        let mapped = mapped?;

        let gpu = match gpu {
            Err(error) if self.backend == Backend::Auto => {
                report.notes.push(format!("tracing on the CPU: {error}"));
                None
            }
            gpu => Some(gpu?),
        };
        Ok(Tracer { gpu, ..Tracer::on_cpu(bundle, mapped, instructions, report) })
    }
}
