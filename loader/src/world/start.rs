//! Choosing a back end and starting a world on it.

use std::sync::Arc;

use super::bodies::World;
use crate::backend::world::{Arranging, CpuWorld};
use crate::tracer::Subject;
use crate::{Error, Report, Tracer, TracerBuilder};

const MAX_ENVIRONMENTS: u32 = 1 << 24;

impl World {
    /// One with no bodies, on the best back end that works on this machine. [`TracerBuilder::build_world`] takes options.
    pub fn new(environments: u32) -> Result<World, Error> {
        Tracer::builder().build_world(environments)
    }
}

impl TracerBuilder {
    /// Starts a world with no bodies.
    pub fn build_world(&self, environments: u32) -> Result<World, Error> {
        if !(1..=MAX_ENVIRONMENTS).contains(&environments) {
            return Err(Error::BadQuery(format!(
                "a world has from 1 to 2^24 environments, not {environments}"
            )));
        }
        let (instructions, mut report) = (self.instructions(), Report::default());
        let gpu = match self.built_in()? {
            #[cfg(feature = "cuda")]
            backend if backend != crate::Backend::Cpu => {
                self.world_on_gpu(environments, &mut report).map(Some)
            }
            _ => Ok::<Option<Arc<dyn Arranging>>, Error>(None),
        };
        let bodies = self.or_cpu(gpu, &mut report)?;
        let bodies =
            bodies.unwrap_or_else(|| Arc::new(CpuWorld::new(environments, instructions, self.local_cache())));
        let subject = Subject::World { bodies: bodies.clone(), environments };
        let tracer = Tracer { subject, backend: bodies.clone(), report: Arc::new(report), filter: None };
        Ok(World { tracer, bodies, environments, options: self.clone(), scenes: Default::default() })
    }

    #[cfg(feature = "cuda")]
    fn world_on_gpu(&self, environments: u32, report: &mut Report) -> Result<Arc<dyn Arranging>, Error> {
        // SAFETY: the caller of `context` vouched for a borrowed one.
        let context = report.phases.time("context", || unsafe { self.context.open() })?;
        let cache = self.local_cache();
        let world =
            crate::backend::world::WorldOnGpu::start(&context, (self.backend, environments), cache, report)?;
        report.device = context.device().name.clone();
        Ok(Arc::new(world))
    }
}
