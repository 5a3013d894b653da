//! OptiX, for the bodies of a world.

use std::sync::Arc;

use raykiln_cache_format::parts::optix_options::Options;
use raykiln_kernels::cuda::{self, Stream};
use raykiln_kernels::optix::world::{BodyScene, WORLD_PROGRAMS, WorldBinding};
use raykiln_kernels::optix::{self, Context, Pipeline, Root};

use crate::backend::world::asset::Asset;
use crate::choice::is_far;
use crate::targets::PartFinder;
use crate::targets::optix::{Setup, pipeline};
use crate::{Backend, Bundle, Cache, Error, Report};

pub struct WorldOptix {
    pub pipeline: Pipeline,
    pub context: Context,
    backend: Backend,
}

impl WorldOptix {
    /// `None` where `backend` does not come to OptiX.
    pub fn start(
        backend: Backend,
        cuda: &cuda::Context,
        cache: Option<&Cache>,
        report: &mut Report,
    ) -> Result<Option<WorldOptix>, Error> {
        let attempt = WorldOptix::attempt(
            backend,
            cuda,
            &mut PartFinder { bundled: &[], store: cache.map(Cache::store), report },
        );
        let started = backend.or_do("tracing without OptiX", &mut report.notes, attempt)?;
        if let Some(WorldOptix { context, .. }) = &started {
            (report.backend, report.optix) = (Backend::Optix, Some(context.activity()));
        }
        Ok(started)
    }

    fn attempt(
        backend: Backend,
        cuda: &cuda::Context,
        finder: &mut PartFinder,
    ) -> Result<Option<WorldOptix>, Error> {
        if !backend.tries_optix(cuda.device().architecture, Default::default())? {
            return Ok(None);
        }
        let context =
            finder.report.phases.time("optix context", || optix::start(cuda, Options::default()))?;
        if !backend.keeps_optix(&context)? {
            return Ok(None);
        }
        let (pipeline, _) =
            pipeline((&context, Options::default()), (&WORLD_PROGRAMS, Root::Either), finder)?;
        Ok(Some(WorldOptix { pipeline, context, backend }))
    }

    /// `None` for a deformable bundle, for one with holes, for a far one, to which a pose may bring rays that are finer than its `f32`, and where
    /// `auto` would do without OptiX for a tracer.
    pub fn scene_of(
        &self,
        bundle: &Bundle,
        cache: Option<&Cache>,
        stream: &Stream,
    ) -> Result<Option<BodyScene>, Error> {
        let bounds = bundle.bounds().unwrap_or_default();
        if bundle.is_deformable() || bundle.has_holes() || is_far(bounds) {
            return Ok(None);
        }
        let mut report = Report::default();
        let attempt = bundle.while_unchanged(|| {
            let Some(setup) = Setup::if_chosen(bundle, self.backend, stream.context().device())? else {
                return Ok(None);
            };
            let (accel, _) = setup.accel(&self.context, &mut PartFinder::of(bundle, cache, &mut report))?;
            Ok(Some(BodyScene::new(accel, bounds, stream)?))
        });
        self.backend.or_do("tracing without OptiX", &mut report.notes, attempt)
    }

    /// `None` unless OptiX has them all.
    pub fn bind<'a>(
        &self,
        assets: impl Iterator<Item = Option<&'a Arc<Asset>>>,
        stream: &Stream,
    ) -> Result<Option<WorldBinding>, Error> {
        let scene = |asset: Option<&'a Arc<Asset>>| match asset {
            Some(asset) => asset.scene.on_gpu.optix.get()?.as_ref().map(Some),
            None => Some(None),
        };
        let scenes: Option<Vec<_>> = assets.map(scene).collect();
        Ok(scenes.map(|scenes| WorldBinding::new(&self.pipeline, stream, &scenes)).transpose()?)
    }
}
