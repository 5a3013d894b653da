//! An input is an STL file.

#![no_main]

use raykiln_fuzz::{import, use_one_thread};

libfuzzer_sys::fuzz_target!(init: use_one_thread(), |input: &[u8]| import(&[("scene.stl", input)]));
