//! Tracing a scene on a GPU.

use std::ffi::c_void;

use raykiln_kernels::cuda::trace::Order;
use raykiln_kernels::cuda::{Address, Context, Stream};
use raykiln_kernels::field::{FieldSet, Needs};
use raykiln_kernels::sieve::DeviceSieve;

use super::scene::{Gpu, GpuScene};
use super::target::{Columns, Target};
use crate::backend::{Answering, Launching, Queueing, Ready, Room};
use crate::{AllHits, Counters, DeviceQuery, Error, Filter, Query, RaySource};

impl GpuScene {
    fn through<'a>(&'a self, filter: Option<&'a Filter>, needs_ids: bool) -> Result<Sifted<'a>, Error> {
        Ok(Sifted { gpu: self, filter, sieve: self.resident.sieve(filter, needs_ids)? })
    }
}

/// The scene under a filter.
struct Sifted<'a> {
    gpu: &'a GpuScene,
    filter: Option<&'a Filter>,
    sieve: DeviceSieve,
}

impl Target for Sifted<'_> {
    fn stream(&self) -> &Stream {
        &self.gpu.resident.stream
    }

    fn provide(&self, fields: FieldSet) -> Result<(), Error> {
        self.gpu.resident.provide(fields, self.filter)
    }

    unsafe fn enqueue(&self, order: Order) -> Result<(), Error> {
        // SAFETY: as the caller promised.
        unsafe { self.gpu.engine.enqueue(&self.gpu.resident, order, self.sieve) }
    }

    unsafe fn list_all(&self, order: Order, splits: Address, columns: Columns) -> Result<usize, Error> {
        let (crossings, tree) = (self.gpu.resident.crossings()?, self.gpu.resident.tree()?);
        // SAFETY: the BVH was verified or vouched for, and the caller vouches for the rest.
        unsafe { crossings.list_all(|order| tree.work(self.sieve, order), order, splits, columns) }
    }
}

impl Queueing for Gpu {
    fn context(&self) -> &Context {
        self.resident.stream.context()
    }

    fn program(&self, name: &str, is_captured: bool) -> Result<Ready, Error> {
        self.programs(is_captured)?.find(name)
    }

    fn with_scene(
        &self,
        stream: &Stream,
        (filters, fields): (&[&Filter], FieldSet),
        launch: Launching,
    ) -> Result<(), Error> {
        filters.iter().try_for_each(|&filter| self.resident.note(stream, Some(filter)))?;
        filters
            .iter()
            .copied()
            .map(Some)
            .chain([None])
            .try_for_each(|filter| self.resident.provide(fields, filter))?;
        let rules = filters.iter().map(|&filter| self.resident.rules(Some(filter)));
        launch(
            &self.programs(stream.is_captured())?.scene(self.resident.rules(None)?),
            &rules.collect::<Result<Vec<_>, _>>()?,
        )
    }

    unsafe fn enqueue(
        &self,
        query: DeviceQuery,
        filter: Option<&Filter>,
        stream: *mut c_void,
    ) -> Result<(), Error> {
        // SAFETY: the scratch is this stream's, and the caller vouches for the rest.
        unsafe {
            let stream = self.resident.borrow_stream(stream, filter)?;
            let target = self.through(filter, query.wanted().needs(Needs::Ids))?;
            self.scratches.lend(&stream, |scratch| target.enqueue_query(query, &stream, scratch))
        }
    }

    unsafe fn list_all_in_place(
        &self,
        query: (DeviceQuery, u64),
        filter: Option<&Filter>,
        stream: *mut c_void,
        room: Room,
    ) -> Result<usize, Error> {
        // SAFETY: as the caller promised.
        unsafe {
            let stream = self.resident.borrow_stream(stream, filter)?;
            self.through(filter, true)?.list_query(query, &stream, room)
        }
    }
}

impl Answering for Gpu {
    fn answer(&self, query: Query, filter: Option<&Filter>) -> Result<u64, Error> {
        self.lanes.trace(&self.through(filter, query.columns.wanted().needs(Needs::Ids))?, query)
    }

    fn list_all(
        &self,
        rays: &RaySource,
        fields: FieldSet,
        filter: Option<&Filter>,
    ) -> Result<AllHits, Error> {
        Ok(self.lanes.list_all(&self.through(filter, fields.needs(Needs::Ids))?, rays, fields)?.joined())
    }

    fn queueing(&self) -> Option<&dyn Queueing> {
        Some(self)
    }

    fn prepare(&self, filter: Option<&Filter>) -> Result<(), Error> {
        self.programs(true)?;
        self.resident.prepare(filter)
    }

    fn cut_out(&self, holes: &Filter) -> Result<(), Error> {
        self.resident.cut_out(holes)
    }

    fn counters(&self) -> Counters {
        let Counters { compilations, builds } = self.engine.counters();
        Counters { compilations: compilations + Queueing::context(self).compilations(), builds }
    }
}
