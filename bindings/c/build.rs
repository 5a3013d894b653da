//! Gives the shared library the name that `tools/install-c` installs it under.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        println!(
            "cargo::rustc-link-arg-cdylib=-Wl,-soname,libraykiln.so.{}",
            env!("CARGO_PKG_VERSION_MAJOR")
        );
    }
}
