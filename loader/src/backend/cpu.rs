//! The `cpu` back end: the mapped bundle in place, with batches spread over rayon's threads.

use raykiln_cache_format::parts::MappedBvh;
use raykiln_kernels::cpu::InstructionSet;
use rayon::prelude::*;

use super::seam::Answering;
use crate::{Error, Query};

/// Enough rays to be worth another thread, and few enough that the threads finish together.
const CHUNK_RAYS: usize = 512;

pub struct Cpu {
    pub mapped: MappedBvh,
    pub instructions: InstructionSet,
}

impl Answering for Cpu {
    fn answer(&self, query: Query) -> Result<u64, Error> {
        let bvh = self.mapped.bvh();
        let trace_here = |Query { kind, source, run, columns }| self.instructions.trace(&bvh, kind, (source, run), columns);
        if query.run.len() <= CHUNK_RAYS {
            return Ok(trace_here(query));
        }
        Ok(query.chunks(CHUNK_RAYS).par_bridge().map(trace_here).sum())
    }
}
