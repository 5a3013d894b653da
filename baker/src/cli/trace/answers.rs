//! Answers one batch after another, and writes the rows.

use std::borrow::Cow;

use bytemuck::{Pod, bytes_of, cast_slice, cast_slice_mut, pod_read_unaligned};
use glam::DVec3;
use raykiln_loader::{Field, Hit, Kind, Query, Ray64, RayArrays, RaySource, Series, Tracer};

use super::question::Question;
use crate::tables::HitWriter;

/// About how many rows of results are in memory at a time.
const MOST_ROWS: usize = 1 << 18;

#[derive(Default)]
pub struct Tally {
    pub rays: u64,
    /// Crossings, where those are counted or listed; else the rays that meet anything.
    pub hits: u64,
    pub invalid_rays: u64,
}

pub struct Answers<'a> {
    pub tracer: &'a Tracer,
    pub question: &'a Question,
    /// What the reader has taken from each point.
    pub origin: DVec3,
    /// Whether the rays are traced in `f32`.
    pub is_f32: bool,
    pub writer: &'a mut HitWriter,
    pub tally: Tally,
}

impl Answers<'_> {
    pub fn of_rays(&mut self, rays: &[Ray64]) -> anyhow::Result<()> {
        match self.is_f32 {
            true => self.in_runs(&Vec::from_iter(rays.iter().map(Ray64::rounded))),
            false => self.in_runs(rays),
        }
    }

    /// Points in `f32` must stay so, since they lie on a surface only to within their rounding.
    pub fn of_pairs(&mut self, pairs: &[[f64; 6]]) -> anyhow::Result<()> {
        let rounded = self.is_f32.then(|| Vec::from_iter(pairs.iter().map(|pair| pair.map(|x| x as f32))));
        let bytes: &[u8] = rounded.as_deref().map_or(cast_slice(pairs), cast_slice);
        let stride = bytes.len() / pairs.len();
        let [points, others] = [0, stride / 2].map(|start| {
            let series = Series::new(&bytes[start..], pairs.len(), stride);
            if self.is_f32 { series } else { series.in_f64() }
        });
        self.in_places(RaySource::Arrays(&RayArrays::between(pairs.len(), points, others)))
    }

    /// Cuts the rays into runs of at most [`MOST_ROWS`] rows, or of one ray.
    fn in_runs<R>(&mut self, rays: &[R]) -> anyhow::Result<()>
    where
        for<'r> &'r [R]: Into<RaySource<'r>>,
    {
        if self.question.kind != Kind::All {
            let mut runs = rays.chunks((MOST_ROWS / self.question.kind.places()).max(1));
            return runs.try_for_each(|run| self.in_places(run.into()));
        }
        // Earlier rays say nothing of how many hits the next ones have, so only a count can bound them.
        let counts = self.tracer.count_hits(rays)?;
        let (mut start, mut rows) = (0, 0);
        for (index, count) in counts.into_iter().enumerate() {
            if rows > 0 && rows + count as usize > MOST_ROWS {
                self.listed(rays[start..index].into())?;
                (start, rows) = (index, 0);
            }
            rows += count as usize;
        }
        self.listed(rays[start..].into())
    }

    /// For a kind that has as many rows for each ray as for any other.
    fn in_places(&mut self, rays: RaySource) -> anyhow::Result<()> {
        let Question { kind, ref fields } = *self.question;
        let rows = rays.count() * kind.places();
        // The tally needs a field that tells hits from misses.
        let tells = [Field::Hit, Field::Instance, Field::Count, Field::Occluded, Field::Visible];
        let mut asked = fields.clone();
        let telling = fields.iter().position(|field| tells.contains(field)).unwrap_or_else(|| {
            asked.push(Field::Instance);
            fields.len()
        });
        // In words, so that each is aligned for its type.
        let mut room = Vec::from_iter(asked.iter().map(|it| vec![0u64; (rows * it.bytes()).div_ceil(8)]));
        let mut query = Query::new(kind, rays);
        for (&field, words) in asked.iter().zip(&mut room) {
            query = query.field(field, &mut cast_slice_mut::<u64, u8>(words)[..rows * field.bytes()]);
        }
        let invalid_rays = self.tracer.trace(query)?.invalid_rays;

        let array = |index: usize| &cast_slice::<u64, u8>(&room[index])[..rows * asked[index].bytes()];
        let hits = hits_in(asked[telling], array(telling), invalid_rays);
        self.write((0..fields.len()).map(array), Tally { rays: rays.count() as u64, hits, invalid_rays })
    }

    fn listed(&mut self, rays: RaySource) -> anyhow::Result<()> {
        let fields = &self.question.fields;
        let hits = self.tracer.all_hits(rays, fields)?;
        let arrays = fields.iter().map(|&field| hits.field(field).expect("it was asked for"));
        let (rays, invalid_rays) = (rays.count() as u64, hits.invalid_rays());
        self.write(arrays, Tally { rays, hits: hits.len() as u64, invalid_rays })
    }

    fn write<'b>(&mut self, arrays: impl Iterator<Item = &'b [u8]>, run: Tally) -> anyhow::Result<()> {
        let fields = self.question.fields.iter();
        let arrays = Vec::from_iter(fields.zip(arrays).map(|(&field, array)| self.as_in_file(field, array)));
        self.writer.write(&Vec::from_iter(arrays.iter().map(AsRef::as_ref)))?;
        self.tally.rays += run.rays;
        self.tally.hits += run.hits;
        self.tally.invalid_rays += run.invalid_rays;
        Ok(())
    }

    /// A query counts rays from its own first, and gives positions less the origin.
    fn as_in_file<'b>(&self, field: Field, array: &'b [u8]) -> Cow<'b, [u8]> {
        let is_moved = self.origin != DVec3::ZERO;
        match field {
            Field::Ray => changed(array, |ray: u64| self.tally.rays + ray),
            Field::Position64 if is_moved => {
                changed(array, |at: [f64; 3]| (self.origin + DVec3::from(at)).to_array())
            }
            Field::Offset if is_moved => {
                // Out there, a position and the origin that is spawned from it are each rounded by half a step.
                let rounding = (f64::EPSILON * self.origin.length()) as f32;
                changed(
                    array,
                    |offset: f32| if offset > 0.0 { (offset + rounding).next_up() } else { offset },
                )
            }
            _ => array.into(),
        }
    }
}

fn changed<T: Pod>(array: &[u8], change: impl Fn(T) -> T) -> Cow<'static, [u8]> {
    let mut copy = array.to_vec();
    for element in copy.chunks_exact_mut(size_of::<T>()) {
        element.copy_from_slice(bytes_of(&change(pod_read_unaligned(element))));
    }
    copy.into()
}

fn hits_in(field: Field, array: &[u8], invalid_rays: u64) -> u64 {
    let flagged = || array.iter().copied().map(u64::from).sum::<u64>();
    match field {
        Field::Hit => cast_slice::<u8, Hit>(array).iter().filter(|hit| hit.is_hit()).count() as u64,
        Field::Count => cast_slice::<u8, u32>(array).iter().copied().map(u64::from).sum(),
        Field::Occluded => flagged(),
        Field::Visible => array.len() as u64 - flagged() - invalid_rays,
        _ => cast_slice::<u8, u32>(array).iter().filter(|&&id| id != Hit::MISS.instance).count() as u64,
    }
}
