//! The `raykiln` command. The Python wheel starts the same one.

fn main() -> std::process::ExitCode {
    // SAFETY: no other thread has started.
    unsafe { raykiln_baker::cli::main(std::env::args_os()) }.into()
}
