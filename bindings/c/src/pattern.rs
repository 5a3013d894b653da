//! The rays of some sensors, in their own axes.

use raykiln_loader::Pattern;

use crate::arguments::{array, array_mut, borrow};
use crate::status::{Failure, RaykilnStatus, guard};

unsafe fn write(to: *mut f32, vectors: &[[f32; 3]], name: &str) -> Result<(), Failure> {
    // SAFETY: the caller keeps the header's rules.
    unsafe { array_mut(to.cast(), vectors.len(), name) }.map(|room| room.copy_from_slice(vectors))
}

/// Writes a spinning lidar's unit directions, three floats each: a row of `columns` for each of the `rings`, which are
/// elevations in degrees. `up` has three numbers. A sensor looks along its +X, or along +Y if X is up.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_pattern_lidar(
    rings: *const f64,
    ring_count: usize,
    columns: u32,
    up: *const f64,
    directions: *mut f32,
) -> RaykilnStatus {
    // SAFETY: the caller keeps the header's rules.
    guard(|| unsafe {
        let pattern = Pattern::lidar(array(rings, ring_count, "rings")?, columns, *borrow(up.cast(), "up")?)?;
        write(directions, &pattern.directions, "directions")
    })
}

/// The same for a camera, in rows from the top left. Each direction is one unit deep.
/// `fov` is the vertical field of view, in degrees.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_pattern_pinhole(
    width: u32,
    height: u32,
    fov: f64,
    up: *const f64,
    directions: *mut f32,
) -> RaykilnStatus {
    // SAFETY: the caller keeps the header's rules.
    guard(|| unsafe {
        let pattern = Pattern::pinhole(width, height, fov, *borrow(up.cast(), "up")?)?;
        write(directions, &pattern.directions, "directions")
    })
}

/// The same for rays straight down from a level grid around the sensor, in rows from the front left.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_pattern_height_grid(
    columns: u32,
    rows: u32,
    spacing: f64,
    up: *const f64,
    directions: *mut f32,
    origins: *mut f32,
) -> RaykilnStatus {
    // SAFETY: the caller keeps the header's rules.
    guard(|| unsafe {
        let pattern = Pattern::height_grid(columns, rows, spacing, *borrow(up.cast(), "up")?)?;
        write(origins, &pattern.origins.unwrap_or_default(), "origins")?;
        write(directions, &pattern.directions, "directions")
    })
}
