//! An input is an OBJ file, a zero byte and the content of `a.mtl`.

#![no_main]

use raykiln_fuzz::{halves, import, use_one_thread};

libfuzzer_sys::fuzz_target!(init: use_one_thread(), |input: &[u8]| {
    let (scene, library) = halves(input);
    import(&[("scene.obj", &[b"mtllib a.mtl\n", scene].concat()), ("a.mtl", library)]);
});
