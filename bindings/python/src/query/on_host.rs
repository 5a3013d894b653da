//! Answers for rays in host memory, in batches between which signals are seen.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use raykiln_loader::{Backend, Error, Field, Kind, Query, Ray, Ray64, RaySource, Scalar, Tracer};

use super::pace::{BatchRays, Pace};
use super::question::{Column, dtype_of};
use super::strides::Batch;
use super::view::{Output, host_memory};
use super::{Answer, Question, Rays};
use crate::error::from_loader;
use crate::threads::{brief, instant};

/// One query, on its way through its batches.
struct Asking<'a, 'py> {
    py: Python<'py>,
    tracer: &'a Tracer,
    rays: &'a Rays<'py>,
    columns: &'a [Column],
    pace: Pace,
    are_few: bool,
}

pub fn answer_on_host<'py>(
    py: Python<'py>,
    tracer: &Tracer,
    question: &Question,
    rays: &Rays<'py>,
    limits: BatchRays,
) -> PyResult<Answer<'py>> {
    // Steps are the one field that depends on the back end.
    let are_few = rays.count() <= limits.few && !question.has(Field::Steps);
    let on_cpu = (are_few && tracer.backend() != Backend::Cpu).then(|| tracer.on_cpu());
    let tracer = on_cpu.as_ref().unwrap_or(tracer);
    let pace = Pace::new(limits, tracer.backend(), question.kind.places());
    let asking = Asking { py, tracer, rays, columns: question.columns(rays.is_f64), pace, are_few };
    match question.kind {
        Kind::All => asking.all_hits(),
        kind => asking.for_each_ray(kind, &question.shape(&rays.shape)),
    }
}

impl<'py> Asking<'_, 'py> {
    fn for_each_ray(&self, kind: Kind, shape: &[usize]) -> PyResult<Answer<'py>> {
        let (mut outputs, mut invalid_rays) = (self.outputs(shape)?, 0);
        self.in_batches(|batch, source| {
            let places = batch.first * kind.places()..(batch.first + batch.count) * kind.places();
            let mut query = Query::new(kind, source);
            for (&Column { field, .. }, output) in self.columns.iter().zip(&mut outputs) {
                query = query.field(field, &mut output.bytes()[bytes_of(field, &places)]);
            }
            invalid_rays += self.run(|tracer| tracer.trace(query))?.invalid_rays;
            self.count_rays_on(batch.first, &mut outputs, &places);
            Ok(())
        })?;
        self.answer(outputs, shape, None, invalid_rays)
    }

    fn all_hits(&self) -> PyResult<Answer<'py>> {
        let fields = Vec::from_iter(self.columns.iter().map(|column| column.field));
        let mut splits = Output::new(&[self.rays.count() + 1], &dtype_of(self.py, Scalar::Long)?)?;
        let (mut lists, mut total) = (Vec::new(), 0);
        self.in_batches(|batch, source| {
            let hits = self.run(|tracer| tracer.all_hits(source, &fields))?;
            let shared = &mut cast_slice_mut::<_, u64>(splits.bytes())[batch.first..];
            shared.iter_mut().zip(hits.splits()).for_each(|(split, own)| *split = total as u64 + own);
            let places = total..total + hits.len();
            total = places.end;
            lists.push((batch.first, places, hits));
            Ok(())
        })?;

        let (mut outputs, mut invalid_rays) = (self.outputs(&[total])?, 0);
        for (first_ray, places, hits) in lists {
            for (&field, output) in fields.iter().zip(&mut outputs) {
                let own = hits.field(field).expect("it was asked for");
                output.bytes()[bytes_of(field, &places)].copy_from_slice(own);
            }
            self.count_rays_on(first_ray, &mut outputs, &places);
            invalid_rays += hits.invalid_rays();
            self.py.check_signals()?;
        }
        self.answer(outputs, &[total], Some(splits.array), invalid_rays)
    }

    /// There is at least one, so that the loader checks even an empty query.
    fn in_batches(&self, mut trace: impl FnMut(&Batch, RaySource) -> PyResult<()>) -> PyResult<()> {
        // SAFETY: these bytes lie within one array, which the rays hold.
        let memory = |address, bytes| unsafe { host_memory(address, bytes) };
        let (mut first, mut pace) = (0, self.pace);
        loop {
            let batch = Batch::at(&self.rays.shape, first, pace.rays);
            match (self.rays.whole_rays(&batch), self.rays.is_f64) {
                (Some(address), false) => trace(
                    &batch,
                    RaySource::Rays(cast_slice(memory(address, batch.count * size_of::<Ray>()))),
                ),
                (Some(address), true) => trace(
                    &batch,
                    RaySource::Rays64(cast_slice(memory(address, batch.count * size_of::<Ray64>()))),
                ),
                (None, _) => trace(&batch, RaySource::Arrays(&self.rays.arrays(&batch, memory))),
            }?;
            first += batch.count;
            if first == self.rays.count() {
                return Ok(());
            }
            pace.pause(self.py, batch.count)?;
        }
    }

    fn run<T: Send>(&self, work: impl FnOnce(&Tracer) -> Result<T, Error> + Send) -> PyResult<T> {
        let tracer = self.tracer;
        let work = || work(tracer).map_err(from_loader);
        if self.are_few { instant(self.py, work) } else { brief(self.py, work) }
    }

    /// The loader counts each batch's rays from 0.
    fn count_rays_on(&self, first_ray: usize, outputs: &mut [Output], places: &Range<usize>) {
        for (_, output) in self.columns.iter().zip(outputs).filter(|(column, _)| column.field == Field::Ray) {
            let rays = &mut cast_slice_mut::<_, u64>(output.bytes())[places.clone()];
            rays.iter_mut().for_each(|ray| *ray += first_ray as u64);
        }
    }

    fn outputs(&self, shape: &[usize]) -> PyResult<Vec<Output<'py>>> {
        self.columns
            .iter()
            .map(|column| Output::new(&column.shape(shape), column.dtype.bind(self.py)))
            .collect()
    }

    fn answer(
        &self,
        outputs: Vec<Output<'py>>,
        shape: &[usize],
        splits: Option<Bound<'py, PyAny>>,
        invalid_rays: u64,
    ) -> PyResult<Answer<'py>> {
        let arrays = PyDict::new(self.py);
        self.columns
            .iter()
            .zip(outputs)
            .try_for_each(|(it, output)| arrays.set_item(&it.name, output.array))?;
        Ok(Answer(arrays, PyTuple::new(self.py, shape)?, splits, invalid_rays))
    }
}

fn bytes_of(field: Field, places: &Range<usize>) -> Range<usize> {
    places.start * field.bytes()..places.end * field.bytes()
}
