//! Long copies between ordinary host memory and the GPU.
//!
//! The driver passes such a copy through page-locked memory on one thread, at a tenth of the bus's speed. Here
//! several threads do that.

use std::ops::Deref;
use std::sync::{Mutex, PoisonError};

use bytemuck::Pod;
use rayon::prelude::*;

use super::{Buffer, Error, PinnedBuffer, Stream};

/// A shorter copy is over before locking pages has paid.
const LEAST_BYTES: usize = 48 << 20;
/// Stays in a core's cache between its two copies.
pub const PIECE_BYTES: usize = 1 << 20;
const MAX_THREADS: usize = 16;

impl<T: Pod + Send + Sync> Buffer<T> {
    /// As [`Buffer::write`], but faster where the elements are many and not page-locked.
    pub fn upload(&self, stream: &Stream, first: usize, elements: &[T]) -> Result<(), Error> {
        self.upload_runs(stream, &[(first, elements)], |_, _| ())
    }

    /// A copy of several runs, one after another.
    pub fn from_runs(stream: &Stream, runs: &[impl Deref<Target = [T]>]) -> Result<Self, Error> {
        let mut end = 0;
        let runs = Vec::from_iter(runs.iter().map(|run| {
            end += run.len();
            (end - run.len(), &**run)
        }));
        let buffer = Buffer::new(stream.context(), end)?;
        buffer.upload_runs(stream, &runs, |_, _| ()).map(|()| buffer)
    }

    /// Uploads several runs, each to its place. Where they go in pieces, a thread first calls `before` with the numbers
    /// of the run and of the piece.
    pub(super) fn upload_runs(
        &self,
        stream: &Stream,
        runs: &[(usize, &[T])],
        before: impl Fn(usize, usize) + Sync,
    ) -> Result<(), Error> {
        if runs.iter().map(|&(_, elements)| size_of_val(elements)).sum::<usize>() < LEAST_BYTES {
            let mut filled = runs.iter().filter(|(_, elements)| !elements.is_empty());
            // SAFETY: the wait keeps the elements borrowed until they have been read.
            let started =
                filled.try_for_each(|&(first, own)| unsafe { self.start_writing(stream, first, own) });
            return started.and(stream.wait());
        }
        let length = PIECE_BYTES / size_of::<T>();
        let pieces = runs.iter().enumerate().flat_map(|(run, &(first, elements))| {
            elements
                .chunks(length)
                .enumerate()
                .map(move |(piece, own)| ((run, piece), first + piece * length, own))
        });
        staged(stream, pieces, |stream, stage, ((run, piece), first, elements)| {
            before(run, piece);
            stream.wait()?;
            let stage = &mut stage[..elements.len()];
            stage.copy_from_slice(elements);
            // SAFETY: the stream is waited for before the stage is written again, or freed.
            unsafe { self.start_writing(stream, first, stage) }
        })
    }

    /// As [`Buffer::read`], but faster where the elements are many and not page-locked.
    pub fn download(&self, stream: &Stream, first: usize, elements: &mut [T]) -> Result<(), Error> {
        if size_of_val(elements) < LEAST_BYTES {
            return self.read(stream, first, elements);
        }
        let piece = PIECE_BYTES / size_of::<T>();
        staged(
            stream,
            (first..).step_by(piece).zip(elements.chunks_mut(piece)),
            |stream, stage, (first, elements)| {
                let stage = &mut stage[..elements.len()];
                self.read(stream, first, stage).map(|()| elements.copy_from_slice(stage))
            },
        )
    }
}

/// After the work on `stream`, calls `copy` for each piece, with a stream and page-locked room of that thread's own.
fn staged<T: Pod, Piece>(
    stream: &Stream,
    pieces: impl Iterator<Item = Piece> + Send,
    copy: impl Fn(&Stream, &mut [T], Piece) -> Result<(), Error> + Sync,
) -> Result<(), Error> {
    let (context, pieces) = (stream.context(), Mutex::new(pieces));
    let mut stages = PinnedBuffer::new(context, rayon::current_num_threads().min(MAX_THREADS) * PIECE_BYTES)?;
    stream.wait()?;
    stages.par_chunks_mut(PIECE_BYTES).try_for_each(|stage| {
        let own = Stream::new(context)?;
        let stage = bytemuck::cast_slice_mut(&mut stage[..PIECE_BYTES / size_of::<T>() * size_of::<T>()]);
        let next = || pieces.lock().unwrap_or_else(PoisonError::into_inner).next();
        std::iter::from_fn(next).try_for_each(|piece| copy(&own, stage, piece)).and(own.wait())
    })
}
