//! An input is a PLY file, which is read as a mesh and as points.

#![no_main]

use raykiln_baker::import::PlyPoints;
use raykiln_fuzz::{import, use_one_thread};

libfuzzer_sys::fuzz_target!(init: use_one_thread(), |input: &[u8]| {
    import(&[("scene.ply", input)]);
    // A row with no position takes no bytes, and is never asked for.
    let points = PlyPoints::new(input, "points.ply".as_ref()).ok();
    if let Some(mut points) = points.filter(|points| points.column("x").is_some()) {
        while let Ok(Some(_)) = points.next_row() {}
    }
});
