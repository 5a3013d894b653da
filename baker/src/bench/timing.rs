//! Repeated timings.

use std::fmt;
use std::time::{Duration, Instant};

use raykiln_kernels::cuda::{Buffer, Context, Device, Event, Stream};
use raykiln_loader::{Backend, DeviceQuery, Error, Hit, Query, Tracer};
use serde::Serialize;

use super::{RayKind, Workload};

/// The median of some measurements, and their range.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Spread {
    /// The middle one.
    pub median: f64,
    /// The least.
    pub min: f64,
    /// The greatest.
    pub max: f64,
}

impl Spread {
    /// Measures `runs` times, at least once, after one more to warm up.
    pub fn measure<E>(runs: usize, mut measure: impl FnMut() -> Result<f64, E>) -> Result<Spread, E> {
        measure()?;
        Ok(Spread::of((0..runs.max(1)).map(|_| measure()).collect::<Result<_, E>>()?))
    }

    /// Of one or more values.
    pub fn of(mut values: Vec<f64>) -> Spread {
        values.sort_by(f64::total_cmp);
        Spread { median: values[values.len() / 2], min: values[0], max: values[values.len() - 1] }
    }

    /// In another unit.
    #[must_use]
    pub fn scaled(self, factor: f64) -> Spread {
        Spread { median: self.median * factor, min: self.min * factor, max: self.max * factor }
    }
}

impl fmt::Display for Spread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimals = usize::from(self.median < 100.0) + usize::from(self.median < 10.0);
        f.pad(&format!("{:.decimals$} ±{:.0}%", self.median, 50.0 * (self.max - self.min) / self.median))
    }
}

impl Workload {
    /// Millions of its rays a second, had they taken this long.
    pub fn rate(&self, time: Duration) -> f64 {
        self.rays.len() as f64 / time.as_secs_f64() / 1e6
    }

    /// The same for `work` that traces them and waits for that.
    pub fn time<E>(&self, runs: usize, mut work: impl FnMut() -> Result<(), E>) -> Result<Spread, E> {
        Spread::measure(runs, || {
            let start = Instant::now();
            work().map(|()| self.rate(start.elapsed()))
        })
    }
}

/// Millions of rays a second, from and to host memory.
pub fn rate_from_host(tracer: &Tracer, workload: &Workload, runs: usize) -> Result<Spread, Error> {
    let rays = &workload.rays;
    let (mut hits, mut occluded) = (vec![Hit::MISS; rays.len()], vec![true; rays.len()]);
    workload.time(runs, || {
        let query = match workload.kind {
            RayKind::Occlusion => Query::occlusion(rays, &mut occluded),
            _ => Query::closest_hits(rays, &mut hits),
        };
        tracer.trace(query).map(drop)
    })
}

/// Millions of rays a second, with rays and results in the memory of what traces them.
/// A GPU tracer must be on GPU 0's primary context.
pub fn rate_in_place(tracer: &Tracer, workload: &Workload, runs: usize) -> Result<Spread, Error> {
    if tracer.backend() == Backend::Cpu {
        return rate_from_host(tracer, workload, runs);
    }
    let context = Context::primary(Device::open(0)?)?;
    let (stream, count) = (Stream::new(&context)?, workload.rays.len());
    let (rays, results) =
        (Buffer::from_slice(&stream, &workload.rays)?, Buffer::<Hit>::new(&context, count)?);
    let query = match workload.kind {
        RayKind::Occlusion => DeviceQuery::occlusion(rays.address(), results.address(), count),
        _ => DeviceQuery::closest_hits(rays.address(), results.address(), count),
    };
    let (start, end) = (Event::new(&context)?, Event::new(&context)?);
    Spread::measure(runs, || {
        start.record(&stream)?;
        // SAFETY: the buffers and the stream are of the tracer's context, and outlast the wait.
        unsafe { tracer.enqueue(query, stream.handle())? };
        end.record(&stream)?;
        stream.wait()?;
        Ok(workload.rate(end.since(&start)?))
    })
}
