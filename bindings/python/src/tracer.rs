//! Queries and launches, on host arrays and on a GPU's.

use std::path::PathBuf;
use std::ptr;
use std::sync::Arc;

use pyo3::prelude::*;
use raykiln_loader::program::Launch;
use raykiln_loader::{Cache, Cull, Field, Query, Sight, TracerBuilder};

use crate::buffer::Buffer;
use crate::bundle::{Bundle, Signature, signature};
use crate::dlpack::DeviceArray;
use crate::error::from_loader;
use crate::filter::Filter;
use crate::forks::{Started, usable_backend};
use crate::query::{
    Answer, Batch, BatchRays, Given, Library, Pace, Question, Rays, answer_on_gpu, answer_on_host,
};
use crate::selectors::{IndexOrPattern, selectors};
use crate::threads::{brief, interruptible};

pub fn builder(backend: &str, device: u32, cache: Option<PathBuf>) -> PyResult<TracerBuilder> {
    let builder = raykiln_loader::Tracer::builder().backend(usable_backend(backend)?).device(device);
    Ok(cache.into_iter().fold(builder, |builder, folder| builder.cache(Cache::open(folder))))
}

/// The fields of a [`Sight`], in their order.
type SightFields = (u32, [f64; 2], f32, f32, [f64; 3], Option<f32>, Option<u32>, Option<u32>);

fn sight_of(fields: SightFields) -> Sight {
    let mut it = Sight::new(0);
    (it.directions, it.elevations, it.range, it.height, it.up, it.tmin, it.environment, it.ignore_body) =
        fields;
    it
}

/// A program, its dimensions, and its values and filters by their parameters' names.
#[derive(FromPyObject)]
struct Call(String, Vec<u64>, Vec<(String, Vec<u8>)>, Vec<(String, Filter)>);

impl Call {
    fn launch<'a>(&'a self, tracer: &'a raykiln_loader::Tracer) -> PyResult<Launch<'a>> {
        let Call(program, dimensions, values, filters) = self;
        let launch = tracer.launch(program, dimensions).map_err(from_loader)?;
        let launch = values.iter().fold(launch, |launch, (name, bytes)| launch.value_bytes(name, bytes));
        Ok(filters.iter().fold(launch, |launch, (name, Filter(filter))| launch.filter(name, filter)))
    }
}

#[pyclass(frozen, module = "raykiln._native")]
pub struct Tracer {
    tracer: Started<raykiln_loader::Tracer>,
    device: u32,
    batch_rays: BatchRays,
}

impl Tracer {
    pub fn of(tracer: raykiln_loader::Tracer, device: u32, batch_rays: BatchRays) -> Tracer {
        Tracer { tracer: Started::new(tracer.backend(), tracer), device, batch_rays }
    }

    /// The tracer that obeys a filter.
    fn through(&self, filter: Option<&Filter>) -> PyResult<Arc<raykiln_loader::Tracer>> {
        let tracer = self.tracer.usable()?;
        match filter {
            Some(Filter(filter)) => tracer.filtered(filter).map(Arc::new).map_err(from_loader),
            None => Ok(tracer.clone()),
        }
    }
}

#[pymethods]
impl Tracer {
    #[new]
    fn new(
        py: Python,
        bundle: &Bundle,
        backend: &str,
        device: u32,
        cache: Option<PathBuf>,
        batch_rays: BatchRays,
    ) -> PyResult<Self> {
        let (builder, bundle) = (builder(backend, device, cache)?, bundle.0.clone());
        let tracer = interruptible(py, move |_| builder.build(&bundle).map_err(from_loader))?;
        Ok(Tracer::of(tracer, device, batch_rays))
    }

    fn backend(&self) -> String {
        self.tracer.backend.to_string()
    }

    fn notes(&self) -> Vec<String> {
        self.tracer.on_host().report().notes.clone()
    }

    fn filter(
        &self,
        py: Python,
        nodes: Vec<IndexOrPattern>,
        materials: Vec<IndexOrPattern>,
        instances: Vec<u32>,
        cull: Option<&str>,
        min_alpha: f32,
    ) -> PyResult<Filter> {
        let cull: Option<Cull> = cull.map(str::parse).transpose().map_err(from_loader)?;
        brief(py, || {
            let builder = self
                .tracer
                .on_host()
                .filter()
                .ignore_nodes(selectors(nodes))
                .ignore_materials(selectors(materials));
            builder
                .ignore_instances(instances)
                .cull(cull)
                .min_alpha(min_alpha)
                .build()
                .map(Filter)
                .map_err(from_loader)
        })
    }

    fn prepare(&self, py: Python, filter: Option<&Filter>) -> PyResult<()> {
        let tracer = self.through(filter)?;
        interruptible(py, move |_| tracer.prepare().map_err(from_loader))
    }

    /// Answers a question about rays in host memory.
    fn ask<'py>(
        &self,
        library: Bound<'py, PyAny>,
        question: &Question,
        rays: Given<'py>,
        filter: Option<&Filter>,
    ) -> PyResult<Answer<'py>> {
        let (py, tracer) = (library.py(), self.through(filter)?);
        let rays = Rays::new(&Library { object: library, device: None }, rays, question)?;
        answer_on_host(py, &tracer, question, &rays, self.batch_rays)
    }

    /// The same for rays on the GPU, queued on a stream of the primary context. Invalid ones are added to the `u64`
    /// at `counter`, unless that is null.
    fn enqueue<'py>(
        &self,
        library: Bound<'py, PyAny>,
        question: &Question,
        rays: Given<'py>,
        filter: Option<&Filter>,
        stream: usize,
        counter: u64,
    ) -> PyResult<Answer<'py>> {
        let (library, tracer) =
            (Library { object: library, device: Some(self.device) }, self.through(filter)?);
        let rays = Rays::new(&library, rays, question)?;
        answer_on_gpu(&library, &tracer, question, &rays, (stream, counter))
    }

    /// Returns how many rays were invalid.
    fn sight(
        &self,
        py: Python,
        fields: SightFields,
        observers: Buffer,
        results: (Buffer, Buffer, Option<Buffer>),
        filter: Option<&Filter>,
    ) -> PyResult<u64> {
        let (mut distances, mut instances, mut bodies) = results;
        let (tracer, mut sight) = (self.through(filter)?, sight_of(fields));
        let (distances, instances) = (distances.elements_mut::<f32>()?, instances.elements_mut::<u32>()?);
        let mut bodies = bodies.as_mut().map(Buffer::elements_mut::<u32>).transpose()?;
        let (directions, mut pace) =
            (sight.directions as usize, Pace::new(self.batch_rays, tracer.backend(), 1));
        let (mut first, mut invalid_rays) = (0, 0);
        loop {
            // Whole rows, or a run of one row.
            let count = Batch::at(&[distances.len() / directions, directions], first, pace.rays).count;
            let (rays, start) = (first..first + count, (first % directions) as u32);
            let eyes = first / directions..rays.end.div_ceil(directions);
            sight.only = Some(start..start + count.clamp(1, directions) as u32);
            let (found, ids) = (&mut distances[rays.clone()], &mut instances[rays.clone()]);
            let bodies = bodies.as_mut().map(|all| &mut all[rays]);
            invalid_rays += brief(py, || {
                let rays = match observers.is_f64() {
                    true => sight.rays64(&observers.elements()?[eyes]),
                    false => sight.rays(&observers.elements()?[eyes]),
                }
                .map_err(from_loader)?;
                let rays = rays.arrays();
                let query = Query::closest(&rays).field(Field::T, found).field(Field::Instance, ids);
                let query = bodies.into_iter().fold(query, |query, ids| query.field(Field::Body, ids));
                Ok(tracer.trace(query).map_err(from_loader)?.invalid_rays)
            })?;
            first += count;
            if first == distances.len() {
                return Ok(invalid_rays);
            }
            pace.pause(py, count)?;
        }
    }

    /// Fills in each direction's azimuth and elevation.
    #[staticmethod]
    fn angles(py: Python, fields: SightFields, mut angles: Buffer) -> PyResult<()> {
        let sight = sight_of(fields);
        (0..).zip(angles.elements_mut()?).try_for_each(|(direction, pair)| {
            *pair = sight.angles(direction);
            if direction % (1 << 16) == 0 { py.check_signals() } else { Ok(()) }
        })
    }

    fn signature(&self, py: Python, program: String) -> PyResult<Signature> {
        let tracer = self.through(None)?;
        brief(py, || Ok(signature(tracer.launch(&program, &[0]).map_err(from_loader)?.program())))
    }

    /// Each array has its parameter's name, and whether it is an output. Returns how many rays were invalid.
    fn launch(
        &self,
        py: Python,
        call: Call,
        mut arrays: Vec<(String, bool, Buffer)>,
        filter: Option<&Filter>,
    ) -> PyResult<u64> {
        // An interrupted launch outlives this call by a moment, so it works on copies.
        let copy = |(name, is_output, array): &(String, bool, Buffer)| {
            Ok((name.clone(), *is_output, array.elements::<u8>()?.to_vec()))
        };
        let (tracer, mut copies) =
            (self.through(filter)?, arrays.iter().map(copy).collect::<PyResult<Vec<_>>>()?);
        let (copies, outcome) = interruptible(py, move |interruption| {
            let mut launch = call.launch(&tracer)?;
            for (name, is_output, bytes) in &mut copies {
                launch = if *is_output { launch.in_out(name, bytes) } else { launch.input(name, bytes) };
            }
            let outcome = launch.on_progress(|_, _| interruption.flow()).run().map_err(from_loader)?;
            Ok((copies, outcome))
        })?;
        for ((.., array), (.., bytes)) in
            arrays.iter_mut().zip(copies).filter(|((_, is_output, _), _)| *is_output)
        {
            array.elements_mut()?.copy_from_slice(&bytes);
        }
        Ok(outcome.invalid_rays)
    }

    fn enqueue_launch(
        &self,
        py: Python,
        stream: usize,
        call: Call,
        arrays: Vec<(String, DeviceArray)>,
        filter: Option<&Filter>,
    ) -> PyResult<()> {
        let tracer = self.through(filter)?;
        py.detach(|| {
            let mut launch = call.launch(&tracer)?;
            // SAFETY: the arrays are on this GPU, and their library frees them in the stream's order. As with any
            // kernel, it is for the user to keep the program within them.
            unsafe {
                for (name, array) in &arrays {
                    launch = launch.address(name, array.address_on(self.device)?);
                }
                launch.enqueue(ptr::with_exposed_provenance_mut(stream)).map_err(from_loader)
            }
        })
    }
}
