//! An input is a file of rays, poses, points or observers. How it begins gives its format.

#![no_main]

#[path = "../../baker/src/cli"]
#[allow(dead_code, unused_imports, reason = "only the command's readers are used")]
mod cli {
    pub mod tables;
}

use cli::tables;
// The readers name these from their crate's root.
use raykiln_baker::{import, view};
use raykiln_fuzz::{use_one_thread, write};

libfuzzer_sys::fuzz_target!(init: use_one_thread(), |input: &[u8]| {
    let name = match input {
        [0x93, ..] => "table.npy",
        [b'p', b'l', b'y', ..] => "table.ply",
        _ => "table.csv",
    };
    // Each gives rows or an error, and never more rows than there are bytes.
    let path = write(name, input);
    let rows = [
        tables::RayReader::open(&path).and_then(|mut rays| Ok(rays.read(usize::MAX)?.len())),
        tables::PoseReader::open(&path, false).and_then(|mut poses| Ok(poses.read(usize::MAX, [0.0; 3])?.len())),
        tables::RayReader::open_points(&path).and_then(|mut points| Ok(points.read_points::<3>(usize::MAX)?.len())),
    ];
    assert!(rows.into_iter().flatten().all(|rows| rows <= input.len()));
    drop(tables::read_observers(&path, drop));
});
