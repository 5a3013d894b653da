//! For applications that have their own OptiX pipeline.

use std::ffi::{c_char, c_void};

use raykiln_loader::optix::{HitRecord, Scene, SeededCache, seed_compile_cache};

use crate::arguments::{self, Growing, borrow, check, create};
use crate::bundle::RaykilnBundle;
use crate::status::{RaykilnStatus, guard};

/// A bundle's acceleration structures and geometry, in the application's OptiX context.
pub struct RaykilnOptixScene(Scene);

/// A private copy of a bundle's compiled OptiX modules.
pub struct RaykilnOptixSeed {
    _folder: Option<SeededCache>,
}

/// The triangles behind one hit record: a run of one primitive of one mesh. Absent ids are `RAYKILN_NO_ID`.
#[repr(C)]
pub struct RaykilnOptixHitRecord {
    /// The GPU address of the mesh's positions, three floats each, in the space of its GAS.
    pub vertices: u64,
    /// The GPU address of three `uint32_t` for each of the mesh's triangles. OptiX's primitive index counts these.
    pub indices: u64,
    /// Added to OptiX's instance id, it gives a hit's `instance`.
    pub instance_offset: u32,
    /// The mesh, as the bundle counts them.
    pub mesh: u32,
    /// The glTF primitive within that mesh.
    pub primitive: u32,
    /// That primitive's glTF material.
    pub material: u32,
    /// Where that primitive begins among the mesh's triangles.
    pub first_triangle: u32,
    /// The GAS that holds them.
    pub gas: u32,
}

crate::assert_same_layout!(
    RaykilnOptixHitRecord, HitRecord: vertices, indices, instance_offset, mesh, primitive, material, first_triangle, gas
);

/// What a pipeline needs of a scene. It must allow one level of instances.
#[repr(C)]
pub struct RaykilnOptixSceneInfo {
    /// Set it to `sizeof(RaykilnOptixSceneInfo)`.
    pub size: usize,
    /// The `OptixTraversableHandle` of the IAS. Zero, which every ray misses, where there is nothing to hit.
    pub traversable: u64,
    /// What the hit records are for, in their order. They are in host memory, and last as long as the scene.
    pub hit_records: *const RaykilnOptixHitRecord,
    /// How many of those there are.
    pub hit_record_count: usize,
    /// The stride of the shader binding table: ray type `r` of record `i` is at `i * ray_types + r`.
    pub ray_types: usize,
    /// The GPU address of its `raykiln::Surfaces`, which `raykiln/surfaces.cuh` declares: the test for an any-hit
    /// program, and the attributes.
    pub surfaces: u64,
}

// SAFETY: it begins with its size, and has only numbers and pointers.
unsafe impl Growing for RaykilnOptixSceneInfo {
    const FIRST_SIZE: usize = 40;
}

/// Restores a bundle's structures, ready on every stream. Where it has none for this GPU and driver, they come from
/// the folder `cache` (null for the default), or are built and kept there.
///
/// `optix_context` is an `OptixDeviceContext` of the `CUcontext` `cuda_context`. Both must outlive the scene.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_optix_scene_restore(
    bundle: *const RaykilnBundle,
    cuda_context: *mut c_void,
    optix_context: *mut c_void,
    cache: *const c_char,
    scene: *mut *mut RaykilnOptixScene,
) -> RaykilnStatus {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        create(scene, "scene", || {
            check(cuda_context, "cuda_context").and(check(optix_context, "optix_context"))?;
            // A user who has no cache folder can do without.
            let (bundle, cache) = (&borrow(bundle, "bundle")?.bundle, arguments::cache(cache).ok());
            Ok(RaykilnOptixScene(Scene::restore(bundle, cuda_context, optix_context, cache.as_ref())?))
        })
    }
}

/// Fills in `info`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_optix_scene_describe(
    scene: *const RaykilnOptixScene,
    info: *mut RaykilnOptixSceneInfo,
) -> RaykilnStatus {
    // SAFETY: the caller keeps the header's rules.
    guard(|| unsafe {
        let scene = &borrow(scene, "scene")?.0;
        arguments::write(info, "info", |size| RaykilnOptixSceneInfo {
            size,
            traversable: scene.handle(),
            hit_records: scene.hit_records().as_ptr().cast(),
            hit_record_count: scene.hit_records().len(),
            ray_types: scene.options().ray_types as usize,
            surfaces: scene.surfaces(),
        })
    })
}

/// Frees a scene and its GPU memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_optix_scene_free(scene: *mut RaykilnOptixScene) {
    // SAFETY: the caller keeps the header's rules.
    unsafe { arguments::free(scene) }
}

/// Points an OptiX context at the modules that `raykiln bake --optix-cache` stored, so that creating them compiles
/// nothing. Keep the seed until the pipelines are created. Where the bundle has none, the context is left as it is.
///
/// It fails while `OPTIX_CACHE_PATH` or `OPTIX_CACHE_MAXSIZE=0` is set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_optix_seed_cache(
    bundle: *const RaykilnBundle,
    cuda_context: *mut c_void,
    optix_context: *mut c_void,
    seed: *mut *mut RaykilnOptixSeed,
) -> RaykilnStatus {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        create(seed, "seed", || {
            check(cuda_context, "cuda_context").and(check(optix_context, "optix_context"))?;
            let bundle = &borrow(bundle, "bundle")?.bundle;
            Ok(RaykilnOptixSeed { _folder: seed_compile_cache(bundle, cuda_context, optix_context)? })
        })
    }
}

/// Frees a seed, and deletes its files.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_optix_seed_free(seed: *mut RaykilnOptixSeed) {
    // SAFETY: the caller keeps the header's rules.
    unsafe { arguments::free(seed) }
}
