//! A bundle's scene in an application's own OptiX context.

use std::ffi::c_void;
use std::fmt;

use raykiln_kernels::cuda;
use raykiln_kernels::optix::Context;
use raykiln_kernels::optix::scene::Accel;

use super::{HitRecord, Instance, Options};
use crate::backend::gpu::UploadedIds;
use crate::targets::PartFinder;
use crate::targets::optix::Setup;
use crate::{Backend, Bundle, Cache, Error, Report};

/// Acceleration structures and geometry for a pipeline that allows one level of instances. Dropping it frees them.
///
/// The shader binding table needs [`Options::ray_types`] hit records for each of [`Scene::hit_records`]: for ray type
/// `r` of record `i`, at index `i * ray_types + r`. Trace with `r` as the offset and `ray_types` as the stride.
pub struct Scene {
    accel: Accel,
    ids: UploadedIds,
    options: Options,
    report: Report,
}

impl Scene {
    /// Restores the bundle's structures. Where it has none for this GPU and driver they come from `cache`, or else
    /// are built and kept there. When this returns, they are ready on every stream.
    ///
    /// # Safety
    /// `cuda_context` must be a `CUcontext` and `optix_context` an `OptixDeviceContext` of it. Both must outlive the
    /// result.
    pub unsafe fn restore(
        bundle: &Bundle,
        cuda_context: *mut c_void,
        optix_context: *mut c_void,
        cache: Option<&Cache>,
    ) -> Result<Scene, Error> {
        // SAFETY: as the caller promised.
        let context = unsafe { Context::borrowed(&cuda::Context::borrowed(cuda_context)?, optix_context)? };
        let device = context.cuda().device();
        let mut report = Report { backend: Backend::Optix, device: device.name.clone(), ..Report::default() };
        let setup = Setup::new(bundle, Backend::Optix, device)?;
        let (accel, _) = setup.accel(&context, &mut PartFinder::of(bundle, cache, &mut report))?;
        report.optix = Some(context.activity());
        let stream = cuda::Stream::new(context.cuda())?;
        let ids = UploadedIds::new(&stream, bundle)?;
        ids.provide(&stream, bundle, bundle.fields_to_prepare())?;
        Ok(Scene { accel, ids, options: setup.options, report })
    }

    /// The `OptixTraversableHandle` of the IAS. Zero, which every ray misses, where there is nothing to hit.
    pub fn handle(&self) -> u64 {
        self.accel.root
    }

    /// The handle of each GAS. Zero for one that is not placed, or has nothing to hit.
    pub fn gas_handles(&self) -> &[u64] {
        &self.accel.gases
    }

    /// The instances of the IAS, by OptiX's instance index.
    pub fn instances(&self) -> &[Instance] {
        &self.accel.instances
    }

    /// What the hit records are for, in their order.
    pub fn hit_records(&self) -> &[HitRecord] {
        &self.accel.hit_records
    }

    /// Where on the GPU its `raykiln::Surfaces` is, which [`SURFACES_HEADER`](super::SURFACES_HEADER) declares. That has
    /// the test for an any-hit program, and the attributes.
    pub fn surfaces(&self) -> u64 {
        self.ids.on_device.surfaces
    }

    /// What it was baked with.
    pub fn options(&self) -> Options {
        self.options
    }

    /// Where the structures came from, and how long each step took.
    pub fn report(&self) -> &Report {
        &self.report
    }
}

impl fmt::Debug for Scene {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scene").field("report", &self.report).finish_non_exhaustive()
    }
}
