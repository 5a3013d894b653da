//! Streams rays from host memory through the GPU and back.
//!
//! A long query is cut into chunks, which several threads take in turn. Each has a lane of its own, so one
//! chunk's copies overlap with other chunks' tracing.

use std::panic::resume_unwind;
use std::sync::{Mutex, MutexGuard, PoisonError};

use raykiln_kernels::batch::Batch;
use raykiln_kernels::cpu::Columns;
use raykiln_kernels::cuda::Context;
use raykiln_kernels::cuda::trace::Order;
use raykiln_kernels::field::FieldSet;
use rayon::prelude::*;

use super::lane::{CHUNK_BYTES, LISTED_RAYS, Lane, ListedChunk};
use super::target::Target;
use crate::{AllHits, Error, Field, Kind, Query, RaySource};

/// More threads than this cannot feed the bus any faster.
const MAX_LANES: usize = 16;

#[derive(Default)]
pub struct Lanes {
    /// Those that no query is using.
    idle: Mutex<Vec<Lane>>,
    has_own_threads: bool,
}

/// All hits of one chunk after another.
pub struct ListedChunks {
    chunks: Vec<ListedChunk>,
    fields: FieldSet,
    invalid_rays: u64,
}

impl ListedChunks {
    pub fn joined(self) -> AllHits {
        let fill = |chunk: &ListedChunk, mut columns: Columns| {
            columns.each().zip(&chunk.arrays).for_each(|((_, array), own)| array.copy_from_slice(own));
        };
        AllHits::joined((&self.chunks, self.invalid_rays), self.fields, |chunk| &chunk.splits[1..], fill)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// As many of this many rays as a chunk can send.
fn chunk_rays(source: &RaySource, mut rays: usize) -> usize {
    while source.staged_bytes(rays) > CHUNK_BYTES {
        rays = rays * CHUNK_BYTES / source.staged_bytes(rays);
    }
    rays
}

/// Makes what a query needs when it is first used, which each of its lanes would otherwise make.
fn make_ready(target: &dyn Target, kind: Kind, rays: &RaySource, fields: FieldSet) -> Result<(), Error> {
    let (source, _) = rays.stage(0..1, &mut vec![0; rays.staged_bytes(1)], 0);
    let batch = Batch::new(source, 0..0, 0)
        .writing(std::array::from_fn(|field| fields.has(Field::ALL[field]).into()));
    // SAFETY: an order of no rays touches no memory.
    unsafe { target.enqueue(Order { stream: target.stream(), scratch: 0, kind, batch }) }
}

impl Lanes {
    /// For a caller that holds a lock. While it waited for rayon's threads, it could take on a job that needs that lock.
    pub fn with_own_threads() -> Lanes {
        Lanes { has_own_threads: true, ..Lanes::default() }
    }

    /// Returns how many rays were invalid.
    pub fn trace(&self, target: &dyn Target, query: Query) -> Result<u64, Error> {
        let fields = query.columns.wanted();
        target.provide(fields)?;
        let result_bytes = query.kind.places() * fields.iter().map(Field::bytes).sum::<usize>();
        let size = chunk_rays(&query.source, (CHUNK_BYTES / result_bytes.max(1)).max(1));
        if query.run.len() > size {
            make_ready(target, query.kind, &query.source, fields)?;
        }
        self.each(target.stream().context(), query.chunks(size), |lane, chunk| lane.trace(target, chunk))
    }

    pub fn list_all(
        &self,
        target: &dyn Target,
        rays: &RaySource,
        fields: FieldSet,
    ) -> Result<ListedChunks, Error> {
        target.provide(fields)?;
        let (count, size) = (rays.count(), chunk_rays(rays, LISTED_RAYS));
        if count > size {
            make_ready(target, Kind::Count, rays, FieldSet::default())?;
        }
        let mut chunks = vec![ListedChunk::default(); count.div_ceil(size)];
        let invalid_rays =
            self.each(target.stream().context(), chunks.iter_mut().enumerate(), |lane, (index, own)| {
                *own = lane.list_all(target, (rays, index * size..count.min((index + 1) * size)), fields)?;
                Ok(())
            })?;
        Ok(ListedChunks { chunks, fields, invalid_rays })
    }

    /// Calls `trace` for each chunk, and returns how many rays were invalid.
    fn each<Chunk>(
        &self,
        context: &Context,
        chunks: impl ExactSizeIterator<Item = Chunk> + Send,
        trace: impl Fn(&mut Lane, Chunk) -> Result<(), Error> + Sync,
    ) -> Result<u64, Error> {
        let (chunk_count, chunks) = (chunks.len(), Mutex::new(chunks));
        let work = || {
            let mut own = std::iter::from_fn(|| lock(&chunks).next()).peekable();
            if own.peek().is_none() {
                return Ok(0);
            }
            let idle = lock(&self.idle).pop();
            let mut lane = idle.map_or_else(|| Lane::new(context), Ok)?;
            // A query of one chunk is over before pinning memory would have paid.
            if chunk_count > 1 {
                lane.pin_stage()?;
            }
            own.try_for_each(|chunk| trace(&mut lane, chunk))?;
            let invalid_rays = lane.new_invalid_rays()?;
            lock(&self.idle).push(lane);
            Ok::<_, Error>(invalid_rays)
        };
        match chunk_count.min(MAX_LANES) {
            0 | 1 => work(),
            lanes if !self.has_own_threads => (0..lanes).into_par_iter().map(|_| work()).sum(),
            lanes => std::thread::scope(|scope| {
                let threads =
                    Vec::from_iter((0..lanes.min(rayon::current_num_threads())).map(|_| scope.spawn(work)));
                threads
                    .into_iter()
                    .map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)))
                    .sum()
            }),
        }
    }
}
