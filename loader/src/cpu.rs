//! The `cpu` back end: batches of rays, spread over rayon's threads.

use raykiln_kernels::cpu::InstructionSet;
use raykiln_kernels::layout::Bvh;
use rayon::prelude::*;

use crate::Query;

/// Enough rays to be worth another thread, and few enough that the threads finish together.
const CHUNK_RAYS: usize = 512;

/// Returns how many rays were invalid.
pub fn trace(instructions: InstructionSet, bvh: &Bvh, query: Query) -> u64 {
    let trace_here =
        |Query { kind, source, run, columns }| instructions.trace(bvh, kind, (source, run), columns);
    if query.run.len() <= CHUNK_RAYS {
        return trace_here(query);
    }
    query.chunks(CHUNK_RAYS).par_bridge().map(trace_here).sum()
}
