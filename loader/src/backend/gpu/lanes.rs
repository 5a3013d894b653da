//! Streams rays from host memory through the GPU and back.
//!
//! A long query is cut into chunks, which several threads take in turn. Each has a lane of its own, so one
//! chunk's copies overlap with other chunks' tracing.

use std::sync::{Mutex, MutexGuard, PoisonError};

use raykiln_kernels::cpu::Columns;
use raykiln_kernels::cuda::Context;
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
        self.each(by.1.stream.context(), query.chunks(size), |lane, chunk| lane.trace(by, chunk, sieve))
    }

    pub fn list_all(
        &self,
        resident: &Resident,
        rays: &RaySource,
        fields: FieldSet,
        sieve: DeviceSieve,
    ) -> Result<AllHits, Error> {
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
        let work = |most: usize| {
            let mut own = std::iter::from_fn(|| lock(&chunks).next()).take(most).peekable();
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
        // The first goes alone, or every lane would make what a query makes when it is first used.
        let first = work(1)?;
        if chunk_count <= 1 {
            return Ok(first);
        }
        Ok(first
            + (0..chunk_count.min(MAX_LANES))
                .into_par_iter()
                .map(|_| work(usize::MAX))
                .sum::<Result<u64, _>>()?)
    }
}
