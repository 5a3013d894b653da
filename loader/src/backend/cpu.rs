//! The `cpu` back end: the mapped bundle in place, with batches spread over rayon's threads.

use std::ops::{Range, RangeInclusive};

use raykiln_cache_format::parts::MappedBvh;
use raykiln_kernels::cpu::{InstructionSet, Scene};
use raykiln_kernels::field::{FieldSet, Needs};
use rayon::prelude::*;

use super::seam::Answering;
use super::windings::windings_of;
use crate::{AllHits, Bundle, Cache, Error, Filter, Query, RaySource};

/// Enough rays to be worth another thread, and few enough that the threads finish together.
const CHUNK_RAYS: RangeInclusive<usize> = 256..=1024;

pub struct Cpu {
    pub bundle: Bundle,
    pub mapped: MappedBvh,
    pub instructions: InstructionSet,
    /// What a ray with no filter has.
    pub holes: Option<Filter>,
    pub cache: Option<Cache>,
}

impl Cpu {
    /// With no ids.
    #[inline]
    pub fn scene<'a>(&'a self, filter: Option<&'a Filter>) -> Scene<'a> {
        Scene {
            bvh: self.mapped.bvh(),
            sieve: filter.or(self.holes.as_ref()).and_then(Filter::sieve).map(|sieve| &**sieve),
            ..Scene::default()
        }
    }

    fn scene_for<'a>(&'a self, fields: FieldSet, filter: Option<&'a Filter>) -> Result<Scene<'a>, Error> {
        let ids = fields.needs(Needs::Ids).then(|| self.bundle.ids()).transpose()?;
        let scene = self.scene(filter);
        let windings = || windings_of(&self.bundle, scene.sieve, self.cache.as_ref());
        Ok(Scene {
            windings: fields.needs(Needs::Windings).then(windings).transpose()?,
            ids: ids.map(|ids| &**ids),
            attributes: self.bundle.attributes_for(fields)?,
            ..scene
        })
    }
}

/// How many of this many rays a thread takes at a time.
fn chunk_rays(count: usize) -> usize {
    let (least, most) = CHUNK_RAYS.into_inner();
    if count <= least {
        least
    } else {
        count.div_ceil(rayon::current_num_threads()).next_multiple_of(least).min(most)
    }
}

/// Calls `trace` for pieces of a query, and sums what it returns.
pub fn spread(query: Query, trace: &(impl Fn(Query) -> u64 + Sync)) -> u64 {
    in_halves(chunk_rays(query.run.len()), query, trace)
}

fn in_halves(chunk: usize, query: Query, trace: &(impl Fn(Query) -> u64 + Sync)) -> u64 {
    if query.run.len() <= chunk {
        return trace(query);
    }
    let half = query.run.len().div_ceil(2).next_multiple_of(chunk);
    let mut halves = query.chunks(half);
    let [first, second] =
        [halves.next(), halves.next()].map(|half| || half.map_or(0, |half| in_halves(chunk, half, trace)));
    let (first, second) = rayon::join(first, second);
    first + second
}

/// What `list` gives for each run of this many rays.
pub fn in_runs<T: Send>(count: usize, list: impl Fn(Range<usize>) -> T + Sync) -> Vec<T> {
    let chunk = chunk_rays(count);
    let run = |first: usize| list(first..count.min(first + chunk));
    if count <= chunk { vec![run(0)] } else { (0..count).into_par_iter().step_by(chunk).map(run).collect() }
}

impl Answering for Cpu {
    fn answer(&self, query: Query, filter: Option<&Filter>) -> Result<u64, Error> {
        let scene = self.scene_for(query.columns.wanted(), filter)?;
        Ok(spread(query, &|Query { kind, source, run, columns }| {
            self.instructions.trace(&scene, kind, (&source, run), columns)
        }))
    }

    fn list_all(
        &self,
        rays: &RaySource,
        fields: FieldSet,
        filter: Option<&Filter>,
    ) -> Result<AllHits, Error> {
        let scene = self.scene_for(fields, filter)?;
        let runs = in_runs(rays.count(), |run| self.instructions.list_all(&scene, (rays, run)));
        let invalid_rays = runs.iter().map(|run| run.invalid_rays).sum();
        Ok(AllHits::joined(
            (&runs, invalid_rays),
            fields,
            |run| &run.ends,
            |run, columns| run.resolve(&scene, rays, columns),
        ))
    }

    fn prepare(&self, filter: Option<&Filter>) -> Result<(), Error> {
        self.scene_for(self.bundle.fields_to_prepare(), filter).map(drop)
    }
}
