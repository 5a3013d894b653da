//! Answers a query, in host or in GPU memory.

use std::ffi::c_void;

use raykiln_loader::{DeviceQuery, Kind, Query, RaySource, Tracer};

use crate::arguments::{self, add, array, array_mut, borrow, optional_mut};
use crate::output::Column;
use crate::query::RaykilnQuery;
use crate::status::{Failure, RaykilnStatus, guard};
use crate::tracer::RaykilnTracer;

/// Answers a query whose arrays are in host memory, on any back end, and waits for that.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_trace(
    tracer: *const RaykilnTracer,
    query: *const RaykilnQuery,
) -> RaykilnStatus {
    // SAFETY: the caller keeps the header's rules, and the rays' layouts are the same.
    guard(|| unsafe {
        let (tracer, given) = (&borrow(tracer, "tracer")?.0, arguments::read(query, "query")?);
        let (kind, apart) = (given.kind()?, given.rays_apart()?);
        let rays = match &apart {
            Some(arrays) => RaySource::Arrays(arrays),
            None if given.is_f64() => RaySource::Rays64(array(given.rays64.cast(), given.count, "rays64")?),
            None => RaySource::Rays(array(given.rays.cast(), given.count, "rays")?),
        };
        let columns = given.columns(kind)?;
        if kind == Kind::All {
            return list_on_host(tracer, &given, rays, &columns);
        }
        let counter = optional_mut(given.invalid_rays, "invalid_rays")?;
        let mut query = Query::new(kind, rays);
        for column in columns {
            query = query.field(column.field, column.on_host(given.elements(kind))?);
        }
        add(counter, tracer.trace(query)?.invalid_rays);
        Ok(())
    })
}

unsafe fn list_on_host(
    tracer: &Tracer,
    given: &RaykilnQuery,
    rays: RaySource,
    columns: &[Column],
) -> Result<(), Failure> {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        let splits = array_mut(given.splits, given.count.saturating_add(1), "splits")?;
        let counter = optional_mut(given.invalid_rays, "invalid_rays")?;
        let hits = tracer.all_hits(rays, &Vec::from_iter(columns.iter().map(|column| column.field)))?;
        splits.copy_from_slice(hits.splits());
        add(counter, hits.invalid_rays());
        tell_hit_count(given, columns, hits.len())?;
        for column in columns {
            column.on_host(hits.len())?.copy_from_slice(hits.field(column.field).expect("it was asked for"));
        }
    }
    Ok(())
}

/// Fails if the columns have no room for that many.
unsafe fn tell_hit_count(given: &RaykilnQuery, columns: &[Column], hits: usize) -> Result<(), Failure> {
    // SAFETY: the caller keeps the header's rules.
    unsafe { optional_mut(given.hit_count, "hit_count") }?.into_iter().for_each(|count| *count = hits);
    if hits > given.room && !columns.is_empty() { Err(Failure::no_room(hits, given.room)) } else { Ok(()) }
}

/// Queues a query on `stream`, and returns without waiting, unless it is for all hits. Its arrays, its `splits` and its
/// counter are in GPU memory of the tracer's context, and must last until the stream has done the work. The list of
/// `outputs`, their names and `hit_count` are in host memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_trace_device(
    tracer: *const RaykilnTracer,
    query: *const RaykilnQuery,
    stream: *mut c_void,
) -> RaykilnStatus {
    // SAFETY: the caller keeps the header's rules.
    guard(|| unsafe {
        let (tracer, given) = (&borrow(tracer, "tracer")?.0, arguments::read(query, "query")?);
        let kind = given.kind()?;
        let query = match given.rays_apart()? {
            Some(arrays) => DeviceQuery::of_arrays(kind, arrays),
            None if given.is_f64() => DeviceQuery::new(kind, given.rays64 as u64, given.count).in_f64(),
            None => DeviceQuery::new(kind, given.rays as u64, given.count),
        };
        let (query, columns) = (query.count_invalid_rays(given.invalid_rays as u64), given.columns(kind)?);
        let addresses = columns.iter().map(|column| (column.field, column.array as u64));
        if kind != Kind::All {
            let query = addresses.fold(query, |query, (field, address)| query.field(field, address));
            return Ok(tracer.enqueue(query, stream)?);
        }
        let room = |hits| if hits <= given.room { addresses.collect() } else { Vec::new() };
        tell_hit_count(&given, &columns, tracer.all_hits_on_gpu(query, given.splits as u64, stream, room)?)
    })
}
