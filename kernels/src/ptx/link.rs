//! Joins PTX to other code.

use super::read::body;

/// The name of the [`LaunchConstant`](crate::program::LaunchConstant) in a program's module.
pub const LAUNCH_NAME: &std::ffi::CStr = c"raykiln_launch";

/// With more, a multiprocessor runs fewer than four blocks. Left alone, the assembler takes a few more that it does not need.
const DEFAULT_REGISTERS: u32 = 128;

/// A program's PTX, made whole for the `cuda` back end. Zero registers stand for the default.
pub fn link_for_cuda(program: &str, max_registers: u32) -> String {
    let limit = format!(".maxnreg {}\n", if max_registers == 0 { DEFAULT_REGISTERS } else { max_registers });
    let limited = |line: &str| {
        format!("{line}\n{}", if line.starts_with(".visible .entry __raygen__") { &limit } else { "" })
    };
    link(&String::from_iter(program.lines().map(limited)), include_str!("../../ptx/program_cuda.ptx"))
}

/// A program's PTX, made whole for the `optix` back end.
#[cfg(feature = "optix")]
pub fn link_for_optix(program: &str) -> String {
    link(program, include_str!("../../ptx/program_optix.ptx"))
}

/// Each instruction of PTX says how it rounds, so the back end's stay exact beside a program's fast math.
///
/// The stored program's `.version` and `.target` stand for both, so the back ends' PTX must stay valid for sm_70 in
/// CUDA 12.0.
fn link(program: &str, back_end: &str) -> String {
    let declared = program.lines().map(|line| match line.strip_prefix(".extern .func") {
        Some(rest) if rest.contains(" raykiln_") => format!(".visible .func{rest}\n"),
        _ => format!("{line}\n"),
    });
    let definitions = body(back_end).lines().filter(|line| !line.contains(" raykiln_launch["));
    declared.chain(definitions.map(|line| format!("{line}\n"))).collect()
}

/// NVRTC takes no PTX, but hands inline PTX to its assembler as it is. So this closes one function early, and opens
/// another for the closing brace that follows.
pub fn as_cuda_source(ptx: &str) -> String {
    format!(
        "extern \"C\" __global__ void raykiln_opening() {{ asm volatile(R\"raykiln(ret; }}{}\n.func raykiln_closing() {{)raykiln\"); }}",
        body(ptx)
    )
}
