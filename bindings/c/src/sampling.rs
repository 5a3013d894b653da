//! Random points of a scene's surface.

use raykiln_loader::Sample;

use crate::arguments::{self, Growing, array_mut, borrow};
use crate::assert_same_layout;
use crate::bundle::RaykilnBundle;
use crate::selector::{RaykilnSelector, selectors};
use crate::status::{RaykilnStatus, guard};

/// A point on a triangle. The ids from `node` on are as in `RaykilnGltfIds`.
#[repr(C)]
pub struct RaykilnSample {
    /// Less the bundle's origin, as rays are.
    pub position: [f64; 3],
    /// The unit normal of the triangle's front.
    pub normal: [f32; 3],
    /// The placement, as a hit counts it.
    pub instance: u32,
    /// The triangle of the instance's mesh.
    pub triangle: u32,
    /// The node that places the mesh.
    pub node: u32,
    /// The mesh.
    pub mesh: u32,
    /// The primitive within the mesh.
    pub primitive: u32,
    /// The primitive's material.
    pub material: u32,
    /// The triangle within the primitive.
    pub primitive_triangle: u32,
}

assert_same_layout!(
    RaykilnSample, Sample: position, normal, instance, triangle, node, mesh, primitive, material, primitive_triangle
);

/// Which points to draw.
#[repr(C)]
pub struct RaykilnSampling {
    /// Set it to `sizeof(RaykilnSampling)`.
    pub size: usize,
    /// How many.
    pub count: usize,
    /// It gives the same points on every machine.
    pub seed: u64,
    /// Only what lies under one of these, if there are any.
    pub nodes: *const RaykilnSelector,
    /// How many `nodes` there are.
    pub node_count: usize,
    /// Only what has one of these, if there are any.
    pub materials: *const RaykilnSelector,
    /// How many `materials` there are.
    pub material_count: usize,
}

// SAFETY: it begins with its size, and has only numbers and pointers.
unsafe impl Growing for RaykilnSampling {
    const FIRST_SIZE: usize = 56;
}

/// Writes `sampling->count` independent points, uniform by area in the scene.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_bundle_sample_surface(
    bundle: *const RaykilnBundle,
    sampling: *const RaykilnSampling,
    samples: *mut RaykilnSample,
) -> RaykilnStatus {
    // SAFETY: the caller keeps the header's rules, and a `RaykilnSample` is laid out as a `Sample`.
    guard(|| unsafe {
        let (bundle, wanted) = (&borrow(bundle, "bundle")?.bundle, arguments::read(sampling, "sampling")?);
        let samples = array_mut(samples.cast::<Sample>(), wanted.count, "samples")?;
        let nodes = selectors(wanted.nodes, wanted.node_count, "nodes")?;
        let materials = selectors(wanted.materials, wanted.material_count, "materials")?;
        samples.copy_from_slice(&bundle.sample_surface(wanted.count, wanted.seed, &nodes, &materials)?);
        Ok(())
    })
}
