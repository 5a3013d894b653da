//! Streams rays from host memory through the GPU and back.
//!
//! A long query is cut into chunks, which several threads take in turn. Each has a lane of its own, so one
//! chunk's copies overlap with other chunks' tracing.

use std::sync::{Mutex, MutexGuard, PoisonError};

use raykiln_kernels::batch::Batch;
use raykiln_kernels::cpu::Columns;
use raykiln_kernels::cuda::Context;
use raykiln_kernels::cuda::trace::Order;
use raykiln_kernels::field::FieldSet;
use raykiln_kernels::sieve::DeviceSieve;
use rayon::prelude::*;

use super::engine::Engine;
use super::lane::{CHUNK_BYTES, LISTED_RAYS, Lane, ListedChunk};
use super::resident::Resident;
use crate::{AllHits, Error, Field, Query, RaySource};

/// More threads than this cannot feed the bus any faster.
const MAX_LANES: usize = 16;

/// The lanes that no query is using.
#[derive(Default)]
pub struct Lanes(Mutex<Vec<Lane>>);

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
fn make_ready(
    (engine, resident): (&dyn Engine, &Resident),
    query: &Query,
    sieve: DeviceSieve,
) -> Result<(), Error> {
    let (source, _) = query.source.stage(0..1, &mut vec![0; query.source.staged_bytes(1)], 0);
    let columns = std::array::from_fn(|field| query.columns.wanted().has(Field::ALL[field]).into());
    let batch = Batch::new(source, 0..0, 0).writing(columns);
    // SAFETY: an order of no rays touches no memory.
    unsafe {
        engine
            .enqueue(resident, Order { stream: &resident.stream, scratch: 0, kind: query.kind, batch, sieve })
    }
}

impl Lanes {
    /// Returns how many rays were invalid.
    pub fn trace(
        &self,
        by: (&dyn Engine, &Resident),
        query: Query,
        sieve: DeviceSieve,
    ) -> Result<u64, Error> {
        let result_bytes =
            query.kind.places() * query.columns.wanted().iter().map(Field::bytes).sum::<usize>();
        let size = chunk_rays(&query.source, (CHUNK_BYTES / result_bytes.max(1)).max(1));
        if query.run.len() > size {
            make_ready(by, &query, sieve)?;
        }
        self.each(by.1.stream.context(), query.chunks(size), |lane, chunk| lane.trace(by, chunk, sieve))
    }

    pub fn list_all(
        &self,
        resident: &Resident,
        rays: &RaySource,
        fields: FieldSet,
        sieve: DeviceSieve,
    ) -> Result<AllHits, Error> {
        resident.crossings().and(resident.tree())?;
        let (count, size) = (rays.count(), chunk_rays(rays, LISTED_RAYS));
        let mut listed = vec![ListedChunk::default(); count.div_ceil(size)];
        let invalid_rays =
            self.each(resident.stream.context(), listed.iter_mut().enumerate(), |lane, (index, own)| {
                *own = lane.list_all(
                    resident,
                    (rays, index * size..count.min((index + 1) * size)),
                    fields,
                    sieve,
                )?;
                Ok(())
            })?;
        let fill = |chunk: &ListedChunk, mut columns: Columns| {
            columns.each().zip(&chunk.arrays).for_each(|((_, array), own)| array.copy_from_slice(own));
        };
        Ok(AllHits::joined((&listed, invalid_rays), fields, |chunk| &chunk.splits[1..], fill))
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
            let idle = lock(&self.0).pop();
            let mut lane = idle.map_or_else(|| Lane::new(context), Ok)?;
            // A query of one chunk is over before pinning memory would have paid.
            if chunk_count > 1 {
                lane.pin_stage()?;
            }
            own.try_for_each(|chunk| trace(&mut lane, chunk))?;
            let invalid_rays = lane.new_invalid_rays()?;
            lock(&self.0).push(lane);
            Ok::<_, Error>(invalid_rays)
        };
        if chunk_count <= 1 {
            work()
        } else {
            (0..chunk_count.min(MAX_LANES)).into_par_iter().map(|_| work()).sum()
        }
    }
}
