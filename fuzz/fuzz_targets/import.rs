//! An input is a GLB file, or else JSON, a zero byte and the content of `data.bin`. The second form has no
//! lengths to keep right, so the fuzzer can grow and shrink the JSON.

#![no_main]

use raykiln_fuzz::{halves, import, use_one_thread};

libfuzzer_sys::fuzz_target!(init: use_one_thread(), |input: &[u8]| {
    let (scene, data) = if input.starts_with(b"glTF") { (input, &[][..]) } else { halves(input) };
    import(&[("scene.gltf", scene), ("data.bin", data)]);
});
