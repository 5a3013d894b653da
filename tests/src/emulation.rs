//! The CUDA kernels, compiled for this machine.

use std::sync::Arc;

use raykiln_cache_format::parts::scene::Primitive;
use raykiln_cache_format::parts::{MappedBvh, SceneView};
use raykiln_kernels::batch::Batch;
use raykiln_kernels::field::PerField;
use raykiln_kernels::ids::{DeviceIds, Ids};
use raykiln_kernels::sieve::{DeviceSieve, Sieve};
use raykiln_kernels::source::Ball;
use raykiln_loader::{Bundle, Error, Field, Kind, RaySource};
use rayon::prelude::*;

use crate::table::Table;

/// Odd, so that launches begin anywhere in a broadcast.
const LAUNCH_RAYS: usize = 333;

unsafe extern "C" {
    fn launch_on_host(bvh: &[u64; 8], sieve: &DeviceSieve, batch: &Batch, is_plain: bool, places: i32);
}

fn address<T>(elements: &[T]) -> u64 {
    if elements.is_empty() { 0 } else { elements.as_ptr().expose_provenance() as u64 }
}

/// A bundle for them to trace.
pub struct Emulated {
    mapped: MappedBvh,
    view: SceneView,
    ids: Arc<Ids>,
    sieve: Option<Sieve>,
}

impl Emulated {
    /// Verifies the bundle.
    pub fn new(bundle: &Bundle) -> Result<Emulated, Error> {
        let (mapped, view) = (MappedBvh::verified(bundle.scene())?, SceneView::open(bundle.scene())?);
        Ok(Emulated { mapped, ids: Arc::new(Ids::of(&view)), view, sieve: None })
    }

    /// With a filter, as [`Sieve::new`] takes it.
    #[must_use]
    pub fn sifted(self, is_ignored: &[bool], rule_of: impl Fn(Option<&Primitive>) -> u8) -> Emulated {
        let sieve = Sieve::new((&self.view, &self.mapped.bvh(), self.ids.clone()), is_ignored, rule_of);
        Emulated { sieve: Some(sieve), ..self }
    }

    /// Answers a query.
    pub fn ask(&self, kind: Kind, rays: RaySource, fields: &[Field]) -> Table {
        if kind == Kind::All {
            return self.list_all(rays, fields);
        }
        let mut table = Table::unwritten(fields, rays.count() * kind.places());
        let columns = Vec::from_iter(
            table.each().map(|(field, array)| (field, array.as_mut_ptr().expose_provenance())),
        );
        let launch = |first: usize| {
            let (run, mut own) = (first..rays.count().min(first + LAUNCH_RAYS), PerField::<u64>::default());
            for &(field, start) in &columns {
                own[field as usize] = (start + first * kind.places() * field.bytes()) as u64;
            }
            let (mut stage, mut invalid_rays) = (vec![0u128; rays.staged_bytes(run.len()) / 16], 0);
            let place = address(&stage);
            let (source, _) = rays.stage(run.clone(), bytemuck::cast_slice_mut(&mut stage), place);
            self.launch(
                kind,
                Batch::new(source, run, (&raw mut invalid_rays).expose_provenance() as u64).writing(own),
            );
            invalid_rays
        };
        table.invalid_rays = (0..rays.count()).into_par_iter().step_by(LAUNCH_RAYS).map(launch).sum::<u64>();
        table
    }

    fn launch(&self, kind: Kind, mut batch: Batch) {
        let (bvh, Ids { instances, primitives }) = (self.mapped.bvh(), &*self.ids);
        batch.ball = Ball::around(bvh.ias);
        let raw = std::array::from_fn(|word| {
            bvh.arrays().get(word).map_or(bvh.placements.len() as u64, |it| address(it))
        });
        let instance_count = instances.len() as u32;
        let ids = DeviceIds {
            instances: address(instances),
            primitives: address(primitives),
            instance_count,
            unused: 0,
        };
        let sieve = DeviceSieve { rules: self.sieve.as_ref().map_or(0, |sieve| address(sieve.rules())), ids };
        let (is_plain, places) = match kind {
            Kind::Count => (batch.source.is_plain(), 0),
            Kind::First(count) => (batch.source.is_plain(), count as i32),
            _ => (batch.is_plain(), -1),
        };
        // SAFETY: the tree is sound, and the batch's arrays have room for its rays, which no other launch has.
        unsafe { launch_on_host(&raw, &sieve, &batch, is_plain, places) }
    }

    /// One lane cannot sum counts as a warp does, so these are the first hits, less the misses.
    fn list_all(&self, rays: RaySource, fields: &[Field]) -> Table {
        let counts: Vec<u32> = self.ask(Kind::Count, rays, &[Field::Count]).get(Field::Count);
        let most = counts.iter().fold(1, |most, &count| count.max(most));
        let padded = self.ask(Kind::First(most), rays, fields);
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
}
