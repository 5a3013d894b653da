//! What crosses the bus: a large bundle, and rays from and to host memory.

use std::time::Instant;

use raykiln_baker::bench::{RayKind, Spread, Workload, rate_from_host};
use raykiln_kernels::cuda::{Buffer, Context, PinnedBuffer, Stream, wait_for_retired};
use raykiln_loader::{Backend, Bundle, Ray};

use crate::settings::Settings;
use crate::table::{Cell, Table};

const RAYS: usize = 1 << 24;

pub fn measure(settings: &Settings) -> anyhow::Result<Vec<Table>> {
    let bus = bus_rate(settings.gpu()?, settings.runs)?;
    let mut table = Table::new("To the GPU, GB/s", ["what", "GB/s", "÷ the bus"]);
    table.row("the bus, from page-locked memory", [bus.into(), Cell::Empty]);

    let case = &settings.scenes.fifty_million;
    let path = case.bake(Backend::Cuda)?.path;
    let gigabytes = Bundle::open(&path)?.scene().size() as f64 / 1e9;
    let upload = Spread::measure(settings.runs, || -> anyhow::Result<f64> {
        // A process that starts has no earlier tracer that is still being freed.
        wait_for_retired();
        let start = Instant::now();
        let _tracer = case.tracer(&Bundle::open(&path)?, Backend::Cuda)?;
        Ok(gigabytes / start.elapsed().as_secs_f64())
    })?;
    let name = format!("a bundle of {gigabytes:.1} GB, opened, verified and uploaded");
    table.row(name, [upload.into(), Cell::ratio(upload, bus)]);

    // Rays are larger than hits, and the bus carries both ways at once, so the rays are what limits.
    for case in &settings.scenes.given {
        let bundle = case.bake(Backend::Cuda)?.bundle;
        let tracer = case.tracer(&bundle, Backend::Cuda)?;
        let workload = Workload::new(&bundle, &tracer, RayKind::Camera, RAYS)?;
        let rate = rate_from_host(&tracer, &workload, settings.runs)?.scaled(size_of::<Ray>() as f64 / 1e3);
        table.row(
            format!("camera rays of {}, with hits coming back", case.name),
            [rate.into(), Cell::ratio(rate, bus)],
        );
    }
    Ok(vec![table])
}

fn bus_rate(context: &Context, runs: usize) -> anyhow::Result<Spread> {
    const BYTES: usize = 1 << 28;
    let (stream, source) = (Stream::new(context)?, PinnedBuffer::new(context, BYTES)?);
    let destination = Buffer::new(context, BYTES)?;
    Spread::measure(runs, || {
        let start = Instant::now();
        destination.write(&stream, 0, &source)?;
        Ok(BYTES as f64 / 1e9 / start.elapsed().as_secs_f64())
    })
}
