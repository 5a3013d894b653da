//! Drivers that are stubs, old or new, each made by a C compiler.

use std::process::Command;

use crate::shell::Shell;

/// What `doctor` says of `cuda`, where a driver of this version gives `status` for each call.
fn verdict(version: u32, status: u32) -> String {
    let declared = include_str!("../../../kernels/src/cuda/driver.rs").lines().map(str::trim);
    let names =
        declared.filter(|line| line.starts_with("cu")).filter_map(|line| Some(line.split_once('(')?.0));
    let source = String::from_iter(names.map(|name| format!("int {name}(void) {{ return {status}; }}\n")))
        + &format!("int cuDriverGetVersion(int* version) {{ *version = {version}; return 0; }}");
    let mut shell = Shell::new();
    shell.write("driver.c", source);
    shell.write("stub.c", "int cuDriverGetVersion(int* version) { return 34; }");
    for (source, library) in [("driver.c", "libcuda.so.1"), ("stub.c", "libcuda.so")] {
        let compiled = Command::new("cc")
            .current_dir(shell.path(""))
            .args(["-shared", "-fPIC", source, "-o", library])
            .status();
        assert!(compiled.unwrap().success());
    }
    shell.set_variables(&[("LD_LIBRARY_PATH", shell.path("").to_str().unwrap())]);
    let report = shell.json("doctor");
    assert_eq!(report["backends"][0]["works"], true);
    report["backends"][1]["reason"].as_str().unwrap().into()
}

#[test]
fn the_real_driver_is_found_beside_a_stub_and_any_status_is_told() {
    for (version, status, words) in [
        (11_080, 0, "supports CUDA 11.8"),
        (14_000, 4321, "cuInit failed: error 4321"),
        (13_000, 700, "has ended the CUDA context"),
    ] {
        let said = verdict(version, status);
        assert!(said.contains(words) && said.contains("context") == (status == 700), "{said}");
    }
}
