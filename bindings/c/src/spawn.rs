//! Where to start rays that leave a hit.

use std::ops::{Add, Mul};

use raykiln_loader::Surface;

use crate::arguments::{array, array_mut};
use crate::status::{RaykilnStatus, guard};

/// Writes `count` origins, from which rays in those `directions` with a `tmin` of 0 cannot hit the surface that they
/// leave, and skip no other. It reads the fields `position`, `normal` and `offset` of hits. All is in host memory, with
/// three numbers to a vector.
///
/// In a kernel, an origin is `position + normal * (dot(normal, direction) < 0 ? -offset : offset)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_spawn(
    count: usize,
    positions: *const f32,
    normals: *const f32,
    offsets: *const f32,
    directions: *const f32,
    origins: *mut f32,
) -> RaykilnStatus {
    // SAFETY: the caller keeps the header's rules.
    unsafe { spawn(count, positions, normals, offsets, directions, origins) }
}

/// The same for the hits of rays in double precision.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_spawn64(
    count: usize,
    positions: *const f64,
    normals: *const f32,
    offsets: *const f32,
    directions: *const f64,
    origins: *mut f64,
) -> RaykilnStatus {
    // SAFETY: the caller keeps the header's rules.
    unsafe { spawn(count, positions, normals, offsets, directions, origins) }
}

unsafe fn spawn<T: Copy + PartialOrd + From<f32> + Add<Output = T> + Mul<Output = T>>(
    count: usize,
    positions: *const T,
    normals: *const f32,
    offsets: *const f32,
    directions: *const T,
    origins: *mut T,
) -> RaykilnStatus {
    // SAFETY: as the caller promised.
    guard(|| unsafe {
        let (positions, normals) =
            (array(positions.cast(), count, "positions")?, array(normals.cast(), count, "normals")?);
        let (offsets, directions) =
            (array(offsets, count, "offsets")?, array(directions.cast(), count, "directions")?);
        for (hit, origin) in array_mut(origins.cast::<[T; 3]>(), count, "origins")?.iter_mut().enumerate() {
            let surface = Surface { position: positions[hit], normal: normals[hit], offset: offsets[hit] };
            *origin = surface.spawn(directions[hit]);
        }
        Ok(())
    })
}
