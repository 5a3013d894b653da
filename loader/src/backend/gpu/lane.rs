//! A stream with room for one chunk of a query from host memory.

use std::ops::Range;

use raykiln_kernels::batch::Batch;
use raykiln_kernels::cuda::trace::Order;
use raykiln_kernels::cuda::{Address, Buffer, Context, PinnedBuffer, Stream};
use raykiln_kernels::field::{FieldSet, PerField};

use super::target::Target;
use crate::{Error, Kind, Query, RaySource};

/// The most that a chunk sends, and about what it gets back.
pub const CHUNK_BYTES: usize = 2 << 20;
/// The most rays that a chunk has of which all hits are listed.
pub const LISTED_RAYS: usize = 1 << 15;
/// Each column starts on a cache line.
const ALIGNMENT: usize = 128;

/// All hits of a chunk's rays.
#[derive(Clone, Default)]
pub struct ListedChunk {
    pub splits: Vec<u64>,
    /// For each wanted field.
    pub arrays: Vec<Vec<u8>>,
}

pub struct Lane {
    stream: Stream,
    /// A chunk's rays, and then a launch's scratch or the splits of all its hits.
    rays: Buffer<u8>,
    results: Results,
    stage: Option<PinnedBuffer>,
    /// How many invalid rays the GPU has counted since the lane was made, and how many of those were reported.
    invalid_rays: (Buffer<u64>, u64),
}

/// It grows where a chunk has many hits.
struct Results(Buffer<u8>);

impl Results {
    /// Makes room for this many of each field.
    fn lay_out(
        &mut self,
        context: &Context,
        fields: FieldSet,
        count: usize,
    ) -> Result<PerField<Address>, Error> {
        let room = |bytes: usize| (count * bytes).next_multiple_of(ALIGNMENT);
        let needed = fields.iter().map(|field| room(field.bytes())).sum();
        if self.0.capacity() < needed {
            self.0 = Buffer::new(context, needed + needed / 4)?;
        }
        let (mut columns, mut end) = (PerField::default(), 0);
        for field in fields.iter() {
            columns[field as usize] = self.0.address_of(end);
            end += room(field.bytes());
        }
        Ok(columns)
    }
}

impl Lane {
    pub fn new(context: &Context) -> Result<Lane, Error> {
        let stream = Stream::new(context)?;
        let invalid_rays = (Buffer::from_slice(&stream, &[0])?, 0);
        let rays = Buffer::new(context, CHUNK_BYTES + size_of::<[u64; LISTED_RAYS + 1]>())?;
        let results = Results(Buffer::new(context, CHUNK_BYTES + size_of::<PerField<[u8; ALIGNMENT]>>())?);
        Ok(Lane { stream, rays, results, stage: None, invalid_rays })
    }

    /// Makes its copies pass through page-locked memory from now on.
    pub fn pin_stage(&mut self) -> Result<(), Error> {
        if self.stage.is_none() {
            self.stage = Some(PinnedBuffer::new(self.stream.context(), CHUNK_BYTES)?);
        }
        Ok(())
    }

    pub fn new_invalid_rays(&mut self) -> Result<u64, Error> {
        let (counted, reported) = &mut self.invalid_rays;
        let total = counted.read_vec(&self.stream, 1)?[0];
        Ok(total - std::mem::replace(reported, total))
    }

    pub fn trace(&mut self, target: &dyn Target, mut chunk: Query) -> Result<(), Error> {
        let (kind, count) = (chunk.kind, chunk.run.len() * chunk.kind.places());
        let columns = self.results.lay_out(self.stream.context(), chunk.columns.wanted(), count)?;
        let batch = self.send(&chunk.source, chunk.run)?.writing(columns);
        let order = Order { stream: &self.stream, scratch: self.rays.address_of(CHUNK_BYTES), kind, batch };
        // SAFETY: the lane has room for the whole chunk, and is waited for before it is used again.
        unsafe { target.enqueue(order)? };
        chunk.columns.each().try_for_each(|(field, array)| self.receive(columns[field as usize], array))
    }

    pub fn list_all(
        &mut self,
        target: &dyn Target,
        (source, run): (&RaySource, Range<usize>),
        fields: FieldSet,
    ) -> Result<ListedChunk, Error> {
        let (batch, mut columns) = (self.send(source, run.clone())?, PerField::default());
        let Lane { stream, results, rays, .. } = self;
        let order = Order { stream, scratch: 0, kind: Kind::All, batch };
        let room = |total| results.lay_out(stream.context(), fields, total).inspect(|&all| columns = all);
        // SAFETY: the lane has room for the rays, their splits and their hits, and this waits.
        let total = unsafe { target.list_all(order, rays.address_of(CHUNK_BYTES), Box::new(room))? };
        let mut splits = vec![0; run.len() + 1];
        rays.read(stream, CHUNK_BYTES, bytemuck::cast_slice_mut(&mut splits))?;
        let mut arrays = Vec::from_iter(fields.iter().map(|field| vec![0; total * field.bytes()]));
        fields
            .iter()
            .zip(&mut arrays)
            .try_for_each(|(field, array)| self.receive(columns[field as usize], array))?;
        Ok(ListedChunk { splits, arrays })
    }

    fn send(&mut self, source: &RaySource, run: Range<usize>) -> Result<Batch, Error> {
        let mut pageable =
            if self.stage.is_none() { vec![0; source.staged_bytes(run.len())] } else { Vec::new() };
        let stage = self.stage.as_deref_mut().unwrap_or(&mut pageable);
        let (staged, bytes) = source.stage(run.clone(), stage, self.rays.address());
        self.rays.write(&self.stream, 0, &stage[..bytes])?;
        Ok(Batch::new(staged, run, self.invalid_rays.0.address()))
    }

    fn receive(&mut self, address: Address, output: &mut [u8]) -> Result<(), Error> {
        let (results, first) = (&self.results.0, (address - self.results.0.address()) as usize);
        let Some(stage) = &mut self.stage else { return Ok(results.read(&self.stream, first, output)?) };
        for (first, piece) in (first..).step_by(CHUNK_BYTES).zip(output.chunks_mut(CHUNK_BYTES)) {
            results.read(&self.stream, first, &mut stage[..piece.len()])?;
            piece.copy_from_slice(&stage[..piece.len()]);
        }
        Ok(())
    }
}
