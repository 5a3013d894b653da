//! What batches on a GPU are traced through: a bundle or a world, under a query's filter.

use bytemuck::Zeroable;
use raykiln_kernels::batch::{Batch, MAX_RAYS_PER_LAUNCH};
use raykiln_kernels::cuda::trace::Order;
use raykiln_kernels::cuda::{Address, Stream};
use raykiln_kernels::field::{FieldSet, PerField};

use crate::backend::Room;
use crate::{DeviceQuery, Error, Kind};

/// A small GPU signs so many points, the slowest query, well within a watchdog's two seconds.
const WATCHED_RAYS: usize = 1 << 20;

/// Is given the number of all hits, and gives the address of each field's array.
pub type Columns<'a> = Box<dyn FnOnce(usize) -> Result<PerField<Address>, Error> + 'a>;

pub trait Target: Sync {
    /// Its own.
    fn stream(&self) -> &Stream;

    /// Uploads the attributes and the windings, if these fields need them.
    fn provide(&self, fields: FieldSet) -> Result<(), Error>;

    /// Queues any order but one for all hits. One of no rays only makes ready what others of its sort need.
    ///
    /// # Safety
    /// Until the work has run, the order's memory must be as it describes.
    unsafe fn enqueue(&self, order: Order) -> Result<(), Error>;

    /// # Safety
    /// As for [`Crossings::list_all`](raykiln_kernels::cuda::crossings::Crossings::list_all).
    unsafe fn list_all(&self, order: Order, splits: Address, columns: Columns) -> Result<usize, Error>;

    /// Queues a query of GPU memory.
    ///
    /// # Safety
    /// As for [`Tracer::enqueue`](crate::Tracer::enqueue), and no other stream's work may use the scratch meanwhile.
    unsafe fn enqueue_query(
        &self,
        query: DeviceQuery,
        stream: &Stream,
        scratch: Address,
    ) -> Result<(), Error> {
        self.provide(query.wanted())?;
        let most_rays =
            if stream.context().device().has_watchdog { WATCHED_RAYS } else { MAX_RAYS_PER_LAUNCH };
        // SAFETY: as the caller promised.
        query
            .launches_of(most_rays)
            .try_for_each(|batch| unsafe { self.enqueue(Order { stream, scratch, kind: query.kind, batch }) })
    }

    /// # Safety
    /// As for [`Tracer::all_hits_on_gpu`](crate::Tracer::all_hits_on_gpu).
    unsafe fn list_query(
        &self,
        (query, splits): (DeviceQuery, u64),
        stream: &Stream,
        room: Room,
    ) -> Result<usize, Error> {
        if stream.is_captured() {
            let fault =
                "a CUDA graph cannot capture all hits, whose number must be known; ask for the first hits";
            return Err(Error::BadQuery(fault.into()));
        }
        let columns = Box::new(|total| {
            let whole =
                room(total).into_iter().fold(query, |query, (field, array)| query.field(field, array));
            whole.check().and_then(|()| self.provide(whole.wanted())).map(|()| whole.columns())
        });
        let batch = query.launches().next().unwrap_or(Batch::zeroed());
        // SAFETY: as the caller promised.
        unsafe { self.list_all(Order { stream, scratch: 0, kind: Kind::All, batch }, splits, columns) }
    }
}
