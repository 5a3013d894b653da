//! Streams rays from host memory through the GPU and back.
//!
//! A long query is cut into chunks, which several threads take in turn. Each has a lane of its own, so one
//! chunk's copies overlap with other chunks' tracing.

use std::sync::{Mutex, MutexGuard, PoisonError};

use raykiln_kernels::batch::Batch;
use raykiln_kernels::cuda::trace::Order;
use raykiln_kernels::cuda::{Address, Buffer, Context, PinnedBuffer, Stream};
use raykiln_kernels::field::PerField;
use rayon::prelude::*;

use super::engine::Engine;
use crate::{Error, Query};

/// About the most that a chunk sends, and the most that it gets back.
const CHUNK_BYTES: usize = 2 << 20;
/// Room for items of which a chunk has only some rays, and for aligning each column.
const SPARE_BYTES: usize = 4096;
/// More threads than this cannot feed the bus any faster.
const MAX_LANES: usize = 16;

/// The lanes that no query is using.
#[derive(Default)]
pub struct Lanes(Mutex<Vec<Lane>>);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Lanes {
    /// Returns how many rays were invalid.
    pub fn trace(&self, engine: &dyn Engine, stream: &Stream, mut query: Query) -> Result<u64, Error> {
        let results: usize = query.columns.each().map(|(field, _)| field.bytes()).sum();
        let directions = query.source.directions().map(|all| Buffer::from_slice(stream, all)).transpose()?;
        let directions = directions.as_ref().map_or(0, Buffer::address);
        let size = CHUNK_BYTES / results.max(query.source.bytes_each()).max(1);
        let chunks = query.chunks(size);
        let (chunk_count, chunks) = (chunks.len(), Mutex::new(chunks));
        let work = |_| {
            let mut own = std::iter::from_fn(|| lock(&chunks).next()).peekable();
            if own.peek().is_none() {
                return Ok(0);
            }
            let idle = lock(&self.0).pop();
            let mut lane = idle.map_or_else(|| Lane::new(stream.context()), Ok)?;
            // A query of one chunk is over before pinning memory would have paid.
            own.try_for_each(|chunk| lane.trace(engine, chunk, directions, chunk_count > 1))?;
            let invalid_rays = lane.new_invalid_rays()?;
            lock(&self.0).push(lane);
            Ok(invalid_rays)
        };
        if chunk_count <= 1 {
            work(0)
        } else {
            (0..chunk_count.min(MAX_LANES)).into_par_iter().map(work).sum()
        }
    }
}

/// A stream, with room for one chunk.
struct Lane {
    stream: Stream,
    memory: Buffer<u8>,
    staging: Option<PinnedBuffer>,
    /// How many invalid rays the GPU has counted since the lane was made, and how many of those were reported.
    invalid_rays: (Buffer<u64>, u64),
}

impl Lane {
    /// Where the results begin, after the source's items.
    const RESULTS: usize = CHUNK_BYTES + SPARE_BYTES;
    /// Where a launch's scratch is, after them.
    const SCRATCH: usize = 2 * Self::RESULTS;

    fn new(context: &Context) -> Result<Lane, Error> {
        let stream = Stream::new(context)?;
        let invalid_rays = (Buffer::from_slice(&stream, &[0])?, 0);
        Ok(Lane {
            stream,
            memory: Buffer::new(context, Self::SCRATCH + size_of::<u32>())?,
            staging: None,
            invalid_rays,
        })
    }

    fn new_invalid_rays(&mut self) -> Result<u64, Error> {
        let (counted, reported) = &mut self.invalid_rays;
        let total = counted.read_vec(&self.stream, 1)?[0];
        Ok(total - std::mem::replace(reported, total))
    }

    fn trace(
        &mut self,
        engine: &dyn Engine,
        mut chunk: Query,
        directions: Address,
        wants_staging: bool,
    ) -> Result<(), Error> {
        if wants_staging && self.staging.is_none() {
            self.staging = Some(PinnedBuffer::new(self.stream.context(), Self::RESULTS)?);
        }
        let (source, items) = chunk.source.for_device(chunk.run.clone());
        self.send(items)?;
        let (mut columns, mut end) = (PerField::<Address>::default(), Self::RESULTS);
        for (field, array) in chunk.columns.each() {
            columns[field as usize] = self.memory.address_of(end);
            end += array.len().next_multiple_of(128);
        }
        let source = source.at(self.memory.address(), directions);
        let batch = Batch::new(source, chunk.run.len(), columns, self.invalid_rays.0.address());
        let order = Order {
            stream: &self.stream,
            scratch: self.memory.address_of(Self::SCRATCH),
            kind: chunk.kind,
            batch,
        };
        // SAFETY: the lane has room for the whole chunk, and is waited for before it is used again.
        unsafe { engine.enqueue(order)? };

        let start = self.memory.address();
        chunk
            .columns
            .each()
            .try_for_each(|(field, array)| self.receive((columns[field as usize] - start) as usize, array))
    }

    fn send(&mut self, items: &[u8]) -> Result<(), Error> {
        let Some(staging) = &mut self.staging else {
            return Ok(self.memory.write(&self.stream, 0, items)?);
        };
        let staged = &mut staging[..items.len()];
        staged.copy_from_slice(items);
        Ok(self.memory.write(&self.stream, 0, staged)?)
    }

    fn receive(&mut self, offset: usize, output: &mut [u8]) -> Result<(), Error> {
        let Some(staging) = &mut self.staging else {
            return Ok(self.memory.read(&self.stream, offset, output)?);
        };
        let staged = &mut staging[..output.len()];
        self.memory.read(&self.stream, offset, staged)?;
        output.copy_from_slice(staged);
        Ok(())
    }
}
