//! Opening a bundle, and what it knows.

use std::ffi::c_char;
use std::sync::OnceLock;

use raykiln_loader::{Bundle, Catalog, Error, GltfIds, Hit};

use crate::arguments::{self, Growing, array, array_mut, borrow, create, path, text};
use crate::listings::Listings;
use crate::ray::RaykilnHit;
use crate::status::{RaykilnStatus, guard};

/// `cbindgen.toml` gives it to C, as an unsigned number.
const RAYKILN_NO_ID: u32 = 0xffff_ffff;

/// A baked scene, mapped. Once its file is written over in place, queries fail with `RAYKILN_STATUS_BAD_FILE`.
pub struct RaykilnBundle {
    pub(crate) bundle: Bundle,
    /// Opened when first needed, as that verifies it.
    catalog: OnceLock<Catalog>,
    pub(crate) listings: Listings,
}

impl RaykilnBundle {
    fn new(bundle: Bundle) -> Self {
        RaykilnBundle { bundle, catalog: OnceLock::new(), listings: Listings::default() }
    }

    fn catalog(&self) -> Result<&Catalog, Error> {
        match self.catalog.get() {
            Some(catalog) => Ok(catalog),
            None => self.bundle.catalog().map(|catalog| self.catalog.get_or_init(|| catalog)),
        }
    }
}

/// What a bundle holds.
#[repr(C)]
pub struct RaykilnBundleInfo {
    /// Set it to `sizeof(RaykilnBundleInfo)`.
    pub size: usize,
    /// How many triangles it places.
    pub triangles: u64,
    /// How many placements of meshes it has.
    pub instances: u64,
    /// The point of the source that is zero for rays, hits and bounds.
    pub origin: [f64; 3],
    /// The low and the high corner of a box around its triangles. With none, low is above high.
    pub bounds: [[f64; 3]; 2],
    /// 1 where a world can give it new vertices.
    pub deformable: u32,
    /// 1 where it has the fields `shading_normal`, `texcoord` and `color`.
    pub attributes: u32,
}

// SAFETY: it begins with its size, and has only numbers.
unsafe impl Growing for RaykilnBundleInfo {
    const FIRST_SIZE: usize = 96;
}

/// Where a hit lies in the glTF file, as that counts. All are `RAYKILN_NO_ID` for a miss, or without a file.
#[repr(C)]
pub struct RaykilnGltfIds {
    /// The node that places the mesh.
    pub node: u32,
    /// The mesh.
    pub mesh: u32,
    /// The primitive within the mesh.
    pub primitive: u32,
    /// The primitive's material, or `RAYKILN_NO_ID`.
    pub material: u32,
    /// The triangle within the primitive.
    pub primitive_triangle: u32,
}

/// Maps an exported `.rkb` file or a cache's entry.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_bundle_open(
    file: *const c_char,
    bundle: *mut *mut RaykilnBundle,
) -> RaykilnStatus {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(bundle, "bundle", || Ok(RaykilnBundle::new(Bundle::open(path(file, "file")?)?))) }
}

/// Maps the bundle that is pinned as `name`, else the only one whose key starts with it. `cache` is the cache's
/// folder, or null for the default.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_bundle_find(
    cache: *const c_char,
    name: *const c_char,
    bundle: *mut *mut RaykilnBundle,
) -> RaykilnStatus {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        create(bundle, "bundle", || {
            Ok(RaykilnBundle::new(arguments::cache(cache)?.get(text(name, "name")?)?))
        })
    }
}

/// Fills in `info`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_bundle_describe(
    bundle: *const RaykilnBundle,
    info: *mut RaykilnBundleInfo,
) -> RaykilnStatus {
    // SAFETY: the caller keeps the header's rules.
    guard(|| unsafe {
        let bundle = &borrow(bundle, "bundle")?.bundle;
        arguments::write(info, "info", |size| RaykilnBundleInfo {
            size,
            triangles: bundle.triangle_count(),
            instances: bundle.instance_count(),
            origin: bundle.origin(),
            bounds: bundle.bounds().unwrap_or([[f64::INFINITY; 3], [f64::NEG_INFINITY; 3]]),
            deformable: bundle.is_deformable().into(),
            attributes: bundle.has_attributes().into(),
        })
    })
}

/// Finds where each of `count` hits lies in the glTF file. Both arrays are in host memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_bundle_gltf_ids(
    bundle: *const RaykilnBundle,
    hits: *const RaykilnHit,
    count: usize,
    ids: *mut RaykilnGltfIds,
) -> RaykilnStatus {
    // SAFETY: the caller keeps the header's rules, and a `RaykilnHit` is laid out as a `Hit`.
    guard(|| unsafe {
        let bundle = borrow(bundle, "bundle")?;
        let (hits, ids) = (array(hits.cast::<Hit>(), count, "hits")?, array_mut(ids, count, "ids")?);
        let catalog = bundle.catalog()?;
        for (hit, ids) in hits.iter().zip(ids) {
            let found = catalog.gltf_ids(hit);
            let id = |of: fn(GltfIds) -> u32| found.map_or(RAYKILN_NO_ID, of);
            *ids = RaykilnGltfIds {
                node: id(|ids| ids.node),
                mesh: id(|ids| ids.mesh),
                primitive: id(|ids| ids.primitive),
                material: id(|ids| ids.material.unwrap_or(RAYKILN_NO_ID)),
                primitive_triangle: id(|ids| ids.primitive_triangle),
            };
        }
        Ok(())
    })
}

/// Tells the `count` of a deformable bundle's vertices, and writes three numbers for each of the first `room`. They are
/// at rest, as its source has them: one mesh's after another.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_bundle_vertices(
    bundle: *const RaykilnBundle,
    vertices: *mut f64,
    room: usize,
    count: *mut usize,
) -> RaykilnStatus {
    // SAFETY: the caller keeps the header's rules.
    guard(|| unsafe {
        let (count, all) = (array_mut(count, 1, "count")?, borrow(bundle, "bundle")?.bundle.vertices()?);
        let written = &all[..room.min(all.len())];
        array_mut(vertices.cast::<[f64; 3]>(), written.len(), "vertices")?.copy_from_slice(written);
        count[0] = all.len();
        Ok(())
    })
}

/// Frees a bundle. What was made from it stays usable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_bundle_free(bundle: *mut RaykilnBundle) {
    // SAFETY: the caller keeps the header's rules.
    unsafe { arguments::free(bundle) }
}
