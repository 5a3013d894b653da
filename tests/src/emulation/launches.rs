//! Cuts a query into launches, as a GPU's lanes do.

use raykiln_kernels::batch::Batch;
use raykiln_kernels::field::{Needs, PerField};
use raykiln_loader::{Field, Kind, RaySource};
use rayon::prelude::*;

use crate::table::Table;

pub fn address<T>(elements: &[T]) -> u64 {
    if elements.is_empty() { 0 } else { elements.as_ptr().expose_provenance() as u64 }
}

/// As `host/kernels.cpp` takes it.
pub fn places(kind: Kind) -> i32 {
    match kind {
        Kind::Count | Kind::Transmittance => 0,
        Kind::First(count) => count as i32,
        _ => -1,
    }
}

/// Calls `launch` for nearest points and then for winding numbers, as far as each is wanted.
pub fn each_point_kernel(kind: Kind, mut batch: Batch, launch: impl Fn(Batch, bool)) {
    if kind == Kind::Nearest {
        launch(batch, false);
        batch.invalid_rays = 0;
    }
    if batch.wanted.needs(Needs::Windings) {
        launch(batch, true);
    }
}

/// Odd, so that launches begin anywhere in a broadcast.
pub const LAUNCH_RAYS: usize = 333;

/// What traces a batch, and the most rays that it takes.
type Launch<'a> = (&'a (dyn Fn(Kind, Batch) + Sync), usize);

/// Answers a query.
pub fn ask(launch: Launch, kind: Kind, rays: RaySource, fields: &[Field]) -> Table {
    if kind == Kind::All {
        return list_all(launch, rays, fields);
    }
    let (launch, most) = launch;
    let mut table = Table::unwritten(fields, rays.count() * kind.places());
    let columns =
        Vec::from_iter(table.each().map(|(field, array)| (field, array.as_mut_ptr().expose_provenance())));
    let trace = |first: usize| {
        let (run, mut own) = (first..rays.count().min(first + most), PerField::<u64>::default());
        for &(field, start) in &columns {
            own[field as usize] = (start + first * kind.places() * field.bytes()) as u64;
        }
        let (mut stage, mut invalid_rays) = (vec![0u128; rays.staged_bytes(run.len()) / 16], 0);
        let place = address(&stage);
        let (source, _) = rays.stage(run.clone(), bytemuck::cast_slice_mut(&mut stage), place);
        launch(
            kind,
            Batch::new(source, run, (&raw mut invalid_rays).expose_provenance() as u64).writing(own),
        );
        invalid_rays
    };
    table.invalid_rays = (0..rays.count()).into_par_iter().step_by(most).map(trace).sum::<u64>();
    table
}

/// One lane cannot sum counts as a warp does, so these are the first hits, less the misses.
fn list_all(launch: Launch, rays: RaySource, fields: &[Field]) -> Table {
    let counts: Vec<u32> = ask(launch, Kind::Count, rays, &[Field::Count]).get(Field::Count);
    let most = counts.iter().fold(1, |most, &count| count.max(most));
    let padded = ask(launch, Kind::First(most), rays, fields);
    let mut table = Table::unwritten(fields, counts.iter().sum::<u32>() as usize);
    for (field, array) in table.each() {
        let (all, size) = (padded.get::<u8>(field), field.bytes());
        let rows = all.chunks(most as usize * size).zip(&counts);
        array.copy_from_slice(&Vec::from_iter(
            rows.flat_map(|(row, &count)| &row[..count as usize * size]).copied(),
        ));
    }
    let ends =
        counts.iter().scan(0, |end, &count| Some(*end + u64::from(count)).inspect(|&next| *end = next));
    (table.splits, table.invalid_rays) = ([0].into_iter().chain(ends).collect(), padded.invalid_rays);
    table
}
