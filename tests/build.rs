//! Compiles the tracer's kernels for the host, so that they are tested where there is no GPU.

fn main() {
    println!("cargo::rerun-if-changed=host");
    println!("cargo::rerun-if-changed=../kernels/cuda");
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .opt_level(2)
        .flag("-ffp-contract=off")
        // GCC 12 drops a rounding to `float` that it vectorises.
        .flag("-fno-tree-vectorize")
        .flag("-fno-strict-aliasing")
        .flag("-Wno-unknown-pragmas")
        .include("../kernels/cuda")
        .file("host/kernels.cpp")
        .compile("kernels_on_host");
}
