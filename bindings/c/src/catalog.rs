//! What a bundle gives back of its scene.

use raykiln_loader::{Bundle, Error};

use crate::arguments::{borrow, check};
use crate::bundle::RaykilnBundle;
use crate::listings::{Listings, RaykilnInstance, RaykilnMaterial, RaykilnMesh, RaykilnNode};
use crate::status::{RaykilnStatus, guard};

/// The whole of a call that points the caller at one of the bundle's lists.
unsafe fn lend<T>(
    bundle: *const RaykilnBundle,
    (first, name): (*mut *const T, &str),
    count: *mut usize,
    list: for<'a> fn(&'a Listings, &Bundle) -> Result<&'a [T], Error>,
) -> RaykilnStatus {
    // SAFETY: as the caller promised.
    guard(|| unsafe {
        let bundle = borrow(bundle, "bundle")?;
        check(first, name).and(check(count, "count"))?;
        let records = list(&bundle.listings, &bundle.bundle)?;
        first.write(records.as_ptr());
        count.write(records.len());
        Ok(())
    })
}

/// Gives every node, each after its parent. The array lasts until the bundle is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_bundle_nodes(
    bundle: *const RaykilnBundle,
    nodes: *mut *const RaykilnNode,
    count: *mut usize,
) -> RaykilnStatus {
    // SAFETY: the caller keeps the header's rules.
    unsafe { lend(bundle, (nodes, "nodes"), count, Listings::nodes) }
}

/// Gives every material, by index. The array lasts until the bundle is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_bundle_materials(
    bundle: *const RaykilnBundle,
    materials: *mut *const RaykilnMaterial,
    count: *mut usize,
) -> RaykilnStatus {
    // SAFETY: the caller keeps the header's rules.
    unsafe { lend(bundle, (materials, "materials"), count, Listings::materials) }
}

/// Gives every placement, by a hit's `instance`. The array lasts until the bundle is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_bundle_instances(
    bundle: *const RaykilnBundle,
    instances: *mut *const RaykilnInstance,
    count: *mut usize,
) -> RaykilnStatus {
    // SAFETY: the caller keeps the header's rules.
    unsafe { lend(bundle, (instances, "instances"), count, Listings::instances) }
}

/// Gives the exact triangles of every mesh. The array lasts until the bundle is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_bundle_meshes(
    bundle: *const RaykilnBundle,
    meshes: *mut *const RaykilnMesh,
    count: *mut usize,
) -> RaykilnStatus {
    // SAFETY: the caller keeps the header's rules.
    unsafe { lend(bundle, (meshes, "meshes"), count, Listings::meshes) }
}
