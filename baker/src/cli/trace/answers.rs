//! Answers one batch after another, and writes the rows.

use std::borrow::Cow;
use std::ops::Range;

use bytemuck::{Pod, bytes_of, cast_slice, cast_slice_mut, pod_read_unaligned};
use glam::DVec3;
use raykiln_loader::{
    Bundle, Field, Hit, Kind, Pattern, Poses, Query, Ray64, RayArrays, RaySource, Series, Tracer,
};

use super::question::Question;
use crate::cli::tables::{HitFile, HitWriter};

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
    tracer: &'a Tracer,
    pub question: Question,
    /// What the reader has taken from each point.
    origin: DVec3,
    /// Whether the rays are traced in `f32`.
    is_f32: bool,
    writer: HitWriter,
    tally: Tally,
}

impl<'a> Answers<'a> {
    /// Begins the file. `is_f32` is whether the input's numbers are.
    pub fn begin(
        (bundle, tracer): (&Bundle, &'a Tracer),
        question: Question,
        file: HitFile,
        is_f32: bool,
    ) -> anyhow::Result<Self> {
        let (file, origin) = (file.for_scene(bundle), DVec3::from(bundle.origin()));
        let is_f32 = is_f32 && !file.is_far && origin == DVec3::ZERO;
        let question = if is_f32 { question.in_f32() } else { question };
        let writer = file.begin(&question.fields)?;
        Ok(Answers { tracer, question, origin, is_f32, writer, tally: Tally::default() })
    }

    /// Puts the file in place, unless the bundle has changed meanwhile.
    pub fn finish(self, bundle: &Bundle) -> anyhow::Result<Tally> {
        bundle.check_unchanged()?;
        self.writer.finish()?;
        Ok(self.tally)
    }

    pub fn of_rays(&mut self, rays: &[Ray64]) -> anyhow::Result<()> {
        if self.is_f32 {
            let rounded = Vec::from_iter(rays.iter().map(Ray64::rounded));
            return self.in_runs(rays.len(), |run, answer| answer(rounded[run].into()));
        }
        self.in_runs(rays.len(), |run, answer| answer(rays[run].into()))
    }

    /// How many poses [`Answers::of_scan`] takes at a time. It cuts runs of rows only within one pose.
    pub fn poses_at_once(&self, pattern: &Pattern) -> usize {
        match self.question.kind {
            Kind::All => 1,
            kind => (MOST_ROWS / kind.places() / pattern.directions.len()).max(1),
        }
    }

    pub fn of_scan(
        &mut self,
        pattern: &Pattern,
        poses: &[[f64; 7]],
        [tmin, tmax]: [f32; 2],
    ) -> anyhow::Result<()> {
        let rounded = self.is_f32.then(|| Vec::from_iter(poses.iter().map(|pose| pose.map(|x| x as f32))));
        let poses = rounded.as_ref().map_or(poses.into(), Poses::from);
        if poses.series.count() > 1 {
            return self.in_places((&pattern.under(poses).within(tmin, tmax)).into());
        }
        self.in_runs(pattern.directions.len(), |run, answer| {
            let origins = pattern.origins.as_ref().map(|origins| origins[run.clone()].into());
            let rays = RayArrays::posed(run.len(), poses, origins, &pattern.directions[run]);
            answer((&rays.within(tmin, tmax)).into())
        })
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

    pub fn of_points(&mut self, points: &[[f64; 3]], max_distance: f32) -> anyhow::Result<()> {
        let rounded = self.is_f32.then(|| Vec::from_iter(points.iter().map(|point| point.map(|x| x as f32))));
        let series = rounded.as_deref().map_or(points.into(), Series::from);
        self.in_places((&RayArrays::points(points.len(), series).within(0.0, max_distance)).into())
    }

    /// Cuts this many rays into runs of at most [`MOST_ROWS`] rows, or of one ray. `with_rays` hands on those of a run.
    fn in_runs(
        &mut self,
        count: usize,
        with_rays: impl Fn(Range<usize>, &mut dyn FnMut(RaySource) -> anyhow::Result<()>) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        if self.question.kind != Kind::All {
            let most = (MOST_ROWS / self.question.kind.places()).max(1);
            let mut runs = (0..count).step_by(most).map(|start| start..count.min(start + most));
            return runs.try_for_each(|run| with_rays(run, &mut |rays| self.in_places(rays)));
        }
        // Earlier rays say nothing of how many hits the next ones have, so only a count can bound them.
        let mut counts = Vec::new();
        with_rays(0..count, &mut |rays| Ok(self.tracer.count_hits(rays).map(|own| counts = own)?))?;
        let (mut start, mut rows) = (0, 0);
        for (index, hits) in counts.into_iter().enumerate() {
            if (rows > 0 && rows + hits as usize > MOST_ROWS) || index - start == MOST_ROWS {
                with_rays(start..index, &mut |rays| self.listed(rays))?;
                (start, rows) = (index, 0);
            }
            rows += hits as usize;
        }
        with_rays(start..count, &mut |rays| self.listed(rays))
    }

    /// For a kind that has as many rows for each ray as for any other.
    fn in_places(&mut self, rays: RaySource) -> anyhow::Result<()> {
        let Question { kind, fields } = self.question.clone();
        let rows = rays.count() * kind.places();
        // The tally needs a field that tells hits from misses.
        let tells = [
            Field::Hit,
            Field::Instance,
            Field::Count,
            Field::Occluded,
            Field::Visible,
            Field::Transmittance,
        ];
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
        let fields = &self.question.fields.clone();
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
        Field::Transmittance => {
            cast_slice::<u8, f32>(array).iter().filter(|&&it| it < 1.0).count() as u64 - invalid_rays
        }
        _ => cast_slice::<u8, u32>(array).iter().filter(|&&id| id != Hit::MISS.instance).count() as u64,
    }
}
