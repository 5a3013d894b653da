//! Compiles the tracer's kernels for the host, so that they are tested where there is no GPU.

fn main() {
    println!("cargo::rerun-if-changed=host");
    println!("cargo::rerun-if-changed=../kernels/cuda");
    // Their lanes take turns by `ucontext`.
    if std::env::var_os("CARGO_CFG_UNIX").is_none() {
        return;
    }
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .opt_level(2)
        .flag("-ffp-contract=off")
        // GCC 12 drops a rounding to `float` that it vectorises.
        .flag("-fno-tree-vectorize")
        // A fortified `longjmp` refuses to go to another stack.
        .flag("-U_FORTIFY_SOURCE")
        .flag("-fno-strict-aliasing")
        .flag("-Wno-unknown-pragmas")
        // The kernels use `&` for a choice with no branch.
        .flag_if_supported("-Wno-bitwise-conditional-parentheses")
        .flag_if_supported("-Wno-bitwise-instead-of-logical")
        .include("../kernels/cuda")
        .file("host/kernels.cpp")
        .compile("kernels_on_host");
}
