//! Tracers whose rays pass through parts of the scene.

use std::ffi::c_char;

use crate::arguments::{self, Growing, array, borrow, create, text};
use crate::selector::{RaykilnSelector, selectors};
use crate::status::RaykilnStatus;
use crate::tracer::RaykilnTracer;

/// What rays pass through.
#[repr(C)]
pub struct RaykilnFilter {
    /// Set it to `sizeof(RaykilnFilter)`.
    pub size: usize,
    /// What lies under one of these.
    pub ignore_nodes: *const RaykilnSelector,
    /// How many `ignore_nodes` there are.
    pub node_count: usize,
    /// What has one of these.
    pub ignore_materials: *const RaykilnSelector,
    /// How many `ignore_materials` there are.
    pub material_count: usize,
    /// These placements, as hits count them.
    pub ignore_instances: *const u32,
    /// How many `ignore_instances` there are.
    pub instance_count: usize,
    /// Faces of the rest: null for none, `"back"`, `"front"`, or `"single-sided"` and `"single-sided-front"` for
    /// the backs and the fronts of materials that are not double-sided.
    pub cull: *const c_char,
    /// The points that stop less than this part of the light, from 0 to 1, such as those of glass.
    pub min_alpha: f64,
}

// SAFETY: it begins with its size, and has only numbers and pointers.
unsafe impl Growing for RaykilnFilter {
    const FIRST_SIZE: usize = 72;
}

/// Makes a tracer whose every query and launch obeys `filter`, in place of any that `tracer` has. The two share all
/// else, and each must be freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_tracer_filter(
    tracer: *const RaykilnTracer,
    filter: *const RaykilnFilter,
    filtered: *mut *mut RaykilnTracer,
) -> RaykilnStatus {
    // SAFETY: the caller keeps the header's rules.
    let make = || unsafe {
        let (tracer, given) = (&borrow(tracer, "tracer")?.0, arguments::read(filter, "filter")?);
        let cull = if given.cull.is_null() { None } else { Some(text(given.cull, "cull")?.parse()?) };
        let filter = tracer
            .filter()
            .ignore_nodes(selectors(given.ignore_nodes, given.node_count, "ignore_nodes")?)
            .ignore_materials(selectors(given.ignore_materials, given.material_count, "ignore_materials")?)
            .ignore_instances(
                array(given.ignore_instances, given.instance_count, "ignore_instances")?.iter().copied(),
            )
            .cull(cull)
            .min_alpha(given.min_alpha as f32)
            .build()?;
        Ok(RaykilnTracer(tracer.filtered(&filter)?, Some(filter)))
    };
    // SAFETY: as above.
    unsafe { create(filtered, "filtered", make) }
}
