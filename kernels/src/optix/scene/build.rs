//! Builds and compacts many structures at once. The host waits only twice for each batch that fits the budget.

use std::ops::Range;

use crate::cuda::Buffer;
use crate::optix::{Blueprint, BuildSizes, Context, Error, Handle, Region};

use super::streams::{MAX_STREAMS, Streams};

/// How much of the GPU the builds may take at a time.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// How many builds run side by side.
    pub streams: usize,
    /// For scratch and for structures that are not yet compacted. One build may exceed it alone.
    pub bytes: usize,
}

impl Budget {
    /// It leaves most of the free memory to the results, and to others.
    pub fn for_gpu(context: &Context) -> Result<Budget, Error> {
        Ok(Budget { streams: MAX_STREAMS, bytes: (context.cuda().free_memory()? / 4).min(1 << 30) })
    }
}

/// Compacted structures on the GPU.
#[derive(Default)]
pub struct Structures {
    /// Holds them.
    pub memory: Vec<Buffer<u8>>,
    /// Each, with where it would lie if the memory were joined.
    pub list: Vec<(Handle, Range<usize>)>,
}

/// Returns the structures in the blueprints' order, ready for any stream.
///
/// # Safety
/// The blueprints' memory must be as they describe.
pub unsafe fn build(
    context: &Context,
    blueprints: &[Blueprint],
    budget: Budget,
) -> Result<Structures, Error> {
    let sizes: Vec<_> =
        blueprints.iter().map(|&blueprint| context.measure(blueprint)).collect::<Result<_, _>>()?;
    let builder =
        Builder { context, streams: Streams::new(context.cuda(), budget.streams.min(sizes.len()))? };
    let mut structures = Structures::default();
    for batch in batches(&sizes, budget) {
        // SAFETY: as the caller promised.
        unsafe { builder.add(&blueprints[batch.clone()], &sizes[batch], &mut structures)? };
    }
    Ok(structures)
}

/// Build `i` of a batch runs on stream `i % streams`, and reuses that stream's scratch.
fn batches(sizes: &[BuildSizes], budget: Budget) -> Vec<Range<usize>> {
    let mut batches = Vec::new();
    let (mut first, mut outputs, mut scratch) = (0, 0, vec![0; budget.streams]);
    for (index, size) in sizes.iter().enumerate() {
        let growth = size.output + size.scratch.saturating_sub(scratch[(index - first) % budget.streams]);
        if index > first && outputs + scratch.iter().sum::<usize>() + growth > budget.bytes {
            batches.push(first..index);
            (first, outputs, scratch) = (index, 0, vec![0; budget.streams]);
        }
        let own = &mut scratch[(index - first) % budget.streams];
        (outputs, *own) = (outputs + size.output, size.scratch.max(*own));
    }
    batches.extend(Some(first..sizes.len()).filter(|last| !last.is_empty()));
    batches
}

struct Builder<'a> {
    context: &'a Context,
    streams: Streams,
}

impl Builder<'_> {
    /// # Safety
    /// As for [`build`].
    unsafe fn add(
        &self,
        blueprints: &[Blueprint],
        sizes: &[BuildSizes],
        structures: &mut Structures,
    ) -> Result<(), Error> {
        let (count, lanes) = (blueprints.len(), self.streams.count());
        let most_scratch = |lane| sizes.iter().skip(lane).step_by(lanes).map(|size| size.scratch).max();
        let (_workspace, regions) = self.allocate(
            (sizes.iter().map(|size| size.output))
                .chain((0..lanes).map(|lane| most_scratch(lane).unwrap_or(0))),
        )?;
        let compacted_sizes = Buffer::<u64>::new(self.context.cuda(), count)?;
        let built = self.streams.run(count, |stream, index| {
            let memory = [regions[count + index % lanes], regions[index]];
            // SAFETY: the regions are as measured, and only this stream uses this scratch.
            unsafe {
                self.context.build(stream, blueprints[index], memory, compacted_sizes.address_of(index))
            }
        })?;

        let compacted_sizes = compacted_sizes.read_vec(self.streams.first(), count)?;
        let (memory, regions) = self.allocate(compacted_sizes.iter().map(|&size| size as usize))?;
        // SAFETY: each region has its structure's compacted size, and the workspace outlasts the wait.
        let compacted = self.streams.run(count, |stream, index| unsafe {
            self.context.compact(stream, built[index], regions[index])
        })?;

        let earlier: usize = structures.memory.iter().map(Buffer::capacity).sum();
        structures.list.extend(compacted.into_iter().zip(regions).map(|(handle, region)| {
            let start = earlier + (region.address - memory.address()) as usize;
            (handle, start..start + region.size)
        }));
        structures.memory.push(memory);
        Ok(())
    }

    /// One allocation, cut into aligned regions of these sizes.
    fn allocate(
        &self,
        sizes: impl Iterator<Item = usize> + Clone,
    ) -> Result<(Buffer<u8>, Vec<Region>), Error> {
        let room = |size: usize| size.next_multiple_of(Region::ALIGNMENT);
        let memory = Buffer::new(self.context.cuda(), sizes.clone().map(room).sum())?;
        let regions = sizes.scan(0, |offset, size| {
            let address = memory.address_of(*offset);
            *offset += room(size);
            Some(Region { address, size })
        });
        let regions = regions.collect();
        Ok((memory, regions))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cut(sizes: &[(usize, usize)], streams: usize, bytes: usize) -> Vec<Range<usize>> {
        let sizes: Vec<_> = sizes.iter().map(|&(output, scratch)| BuildSizes { output, scratch }).collect();
        batches(&sizes, Budget { streams, bytes })
    }

    #[test]
    fn a_batch_pays_for_every_output_and_for_one_scratch_a_stream() {
        assert_eq!(cut(&[(10, 30); 5], 2, 100), [0..4, 4..5]);
        assert_eq!(cut(&[(10, 30); 5], 4, 100), [0..2, 2..4, 4..5]);
    }

    #[test]
    fn a_build_beyond_the_budget_runs_alone() {
        assert_eq!(cut(&[(1, 1), (500, 500), (1, 1), (1, 1)], 2, 100), [0..1, 1..2, 2..4]);
        assert_eq!(cut(&[], 2, 100), []);
    }
}
