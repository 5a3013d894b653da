//! Joins PTX to other code.

use super::read::{Statement, body, statements, traces_unscoped, uses_own_tree};
use super::weave::{LOOM, is_woven, weave};

/// The name of the [`LaunchConstant`](crate::program::LaunchConstant) in a program's module.
pub const LAUNCH_NAME: &std::ffi::CStr = c"raykiln_launch";

/// What both back ends do on our own tree.
const PROGRAM_TREE: &str = include_str!("../../ptx/program_tree.ptx");

pub(super) const PROGRAM_WOVEN: &str = include_str!("../../ptx/program_woven.ptx");

/// With more, a multiprocessor runs fewer than four blocks. Left alone, the assembler takes a few more that it does not need.
const DEFAULT_REGISTERS: u32 = 128;
/// What a program spills whose traces are all woven lies outside the walk's steps, so it gains more from eight blocks.
const WOVEN_REGISTERS: u32 = 64;

/// A program's PTX, made whole for the `cuda` back end. Zero registers stand for the default.
pub fn link_for_cuda(program: &str, max_registers: u32, has_holes: bool) -> String {
    let [unwoven, weaving] = match has_holes {
        false => [include_str!("../../ptx/program_cuda.ptx"), PROGRAM_WOVEN],
        true => [
            include_str!("../../ptx/program_cuda_holes.ptx"),
            include_str!("../../ptx/program_woven_holes.ptx"),
        ],
    };
    if !is_woven(program) {
        let whole = link(program, unwoven, "");
        return limited(&whole, max_registers, DEFAULT_REGISTERS);
    }
    let loom = statements(weaving).find(|it| it.name == LOOM).expect("the loop is built in");
    let (rest, woven) = weave(program, loom.text);
    let default = if has_holes || uses_own_tree(program) || traces_unscoped(&rest) {
        DEFAULT_REGISTERS
    } else {
        WOVEN_REGISTERS
    };
    limited(&link(&rest, weaving, &woven), max_registers, default)
}

/// The same for a world.
pub fn link_for_world(program: &str, max_registers: u32) -> String {
    limited(&link(program, include_str!("../../ptx/program_world.ptx"), ""), max_registers, DEFAULT_REGISTERS)
}

fn limited(program: &str, max_registers: u32, default: u32) -> String {
    let (limit, mut is_due) = (if max_registers == 0 { default } else { max_registers }, false);
    let limited = |line: &str| {
        is_due |= line.starts_with(".visible .entry __raygen__");
        match line == "{" && std::mem::take(&mut is_due) {
            true => format!(".maxnreg {limit}\n{line}\n"),
            false => format!("{line}\n"),
        }
    };
    program.lines().map(limited).collect()
}

/// A program's PTX, made whole for the `optix` back end.
#[cfg(feature = "optix")]
pub fn link_for_optix(program: &str) -> String {
    link(program, include_str!("../../ptx/program_optix.ptx"), "")
}

/// Each instruction of PTX says how it rounds, so the back end's stay exact beside a program's fast math.
///
/// The stored program's `.version` and `.target` stand for both, so the back ends' PTX must stay valid for sm_70 in
/// CUDA 12.0.
fn link(program: &str, back_end: &str, woven: &str) -> String {
    let declared = program.lines().map(|line| match line.strip_prefix(".extern .func") {
        Some(rest) if rest.contains(" raykiln_") => format!(".visible .func{rest}\n"),
        _ => format!("{line}\n"),
    });
    let needed = needed_by(vec![program, woven], back_end).map(|statement| statement.text);
    declared.chain(needed.chain([woven]).map(String::from)).collect()
}

/// Leaves out the functions that a program does not reach, as each walk takes about a second to compile.
fn needed_by<'a>(mut callers: Vec<&'a str>, back_end: &'a str) -> impl Iterator<Item = Statement<'a>> {
    let mut all = Vec::from_iter(statements(back_end));
    let is_new =
        |it: &Statement| !it.text.starts_with(".extern") && all.iter().all(|own| own.name != it.name);
    let shared = Vec::from_iter(statements(PROGRAM_TREE).filter(is_new));
    all.extend(shared);
    all.retain(|it| it.name.as_bytes() != LAUNCH_NAME.to_bytes() && it.name != LOOM);

    let mut is_needed = vec![false; all.len()];
    while let Some(caller) = callers.pop() {
        for (statement, is_needed) in all.iter().zip(&mut is_needed) {
            if !*is_needed
                && (statement.text.starts_with(".visible .entry") || caller.contains(statement.name))
            {
                *is_needed = true;
                callers.push(statement.text);
            }
        }
    }
    all.into_iter().zip(is_needed).filter_map(|(statement, is_needed)| is_needed.then_some(statement))
}

/// NVRTC takes no PTX, but hands inline PTX to its assembler as it is. So this closes one function early, and opens
/// another for the closing brace that follows.
pub fn as_cuda_source(ptx: &str) -> String {
    format!(
        "extern \"C\" __global__ void raykiln_opening() {{ asm volatile(R\"raykiln(ret; }}{}\n.func raykiln_closing() {{)raykiln\"); }}",
        body(ptx)
    )
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_program_gets_only_the_functions_that_it_reaches() {
        let linked = super::link_for_cuda(".extern .func raykiln_tree_occluded\n", 0, false);
        let names = ["raykiln_tree_occluded(", "AnythingEE12test_exactlyEv(", "raykiln_thread()"];
        assert!(names.iter().all(|name| linked.matches(name).count() == 1));
        assert!(
            !["closest_hit", "Nearest", "raykiln_occluded", ".extern"]
                .iter()
                .any(|name| linked.contains(name))
        );
    }
}
