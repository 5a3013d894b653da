//! The `cpu` back end: the mapped bundle in place, with batches spread over rayon's threads.

use raykiln_cache_format::parts::MappedBvh;
use raykiln_kernels::cpu::InstructionSet;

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
        if query.run.len() <= CHUNK_RAYS {
            let Query { kind, source, run, columns } = query;
            return Ok(self.instructions.trace(&self.mapped.bvh(), kind, (source, run), columns));
        }
        let half = query.run.len().div_ceil(2).next_multiple_of(CHUNK_RAYS);
        let mut halves = query.chunks(half);
        let [first, second] =
            [halves.next(), halves.next()].map(|half| || half.map_or(Ok(0), |half| self.answer(half)));
        let (first, second) = rayon::join(first, second);
        Ok(first? + second?)
    }
}
