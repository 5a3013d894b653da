//! Queries and launches, on host arrays and on a GPU's.

use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::{process, ptr};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use raykiln_loader::{Backend, Cache, DeviceQuery, Field, Hit, Query, Ray, Ray64, RaySource, Sight};

use crate::buffer::Buffer;
use crate::bundle::Bundle;
use crate::dlpack::DeviceArray;
use crate::error::{Error, from_loader};
use crate::threads::{brief, interruptible};

/// The process in which a tracer first started on a GPU.
static GPU_OWNER: OnceLock<u32> = OnceLock::new();

fn check_fork(backend: Backend) -> PyResult<()> {
    let is_forked = || GPU_OWNER.get().is_some_and(|&owner| owner != process::id());
    if matches!(backend, Backend::Cuda | Backend::Optix) && is_forked() {
        return Err(Error::new_err(
            "CUDA cannot be used after a fork; start workers with the 'spawn' or 'forkserver' method, or trace on 'cpu'",
        ));
    }
    Ok(())
}

pub fn usable_backend(name: &str) -> PyResult<Backend> {
    let all = [Backend::Auto, Backend::Cpu, Backend::Cuda, Backend::Optix];
    let unknown =
        || PyValueError::new_err(format!("backend is 'auto', 'cpu', 'cuda' or 'optix', not {name:?}"));
    let backend = all.into_iter().find(|backend| backend.to_string() == name).ok_or_else(unknown)?;
    check_fork(backend).map(|()| backend)
}

/// The fields of a [`Sight`], in their order.
type SightFields = (u32, [f64; 2], f32, f32, [f64; 3], Option<f32>);

fn sight_of(fields: SightFields) -> Sight {
    let mut it = Sight::new(0);
    (it.directions, it.elevations, it.range, it.height, it.up, it.tmin) = fields;
    it
}

#[pyclass(frozen, module = "raykiln._native")]
pub struct Tracer {
    tracer: ManuallyDrop<Arc<raykiln_loader::Tracer>>,
    device: u32,
}

impl Tracer {
    fn usable(&self) -> PyResult<&Arc<raykiln_loader::Tracer>> {
        check_fork(self.tracer.backend()).map(|()| &*self.tracer)
    }
}

impl Drop for Tracer {
    fn drop(&mut self) {
        // Freeing calls the driver, which a fork cannot do, and waits for all work on the GPU.
        if self.usable().is_ok() {
            // SAFETY: this is its last use.
            let tracer = unsafe { ManuallyDrop::take(&mut self.tracer) };
            Python::try_attach(|py| py.detach(|| drop(tracer)));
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
    ) -> PyResult<Self> {
        let builder = raykiln_loader::Tracer::builder().backend(usable_backend(backend)?).device(device);
        let builder = cache.into_iter().fold(builder, |builder, folder| builder.cache(Cache::open(folder)));
        let bundle = bundle.0.clone();
        let tracer = interruptible(py, move |_| builder.build(&bundle).map_err(from_loader))?;
        if tracer.backend() != Backend::Cpu {
            GPU_OWNER.get_or_init(process::id);
        }
        Ok(Tracer { tracer: ManuallyDrop::new(Arc::new(tracer)), device })
    }

    fn backend(&self) -> String {
        self.tracer.backend().to_string()
    }

    fn notes(&self) -> Vec<String> {
        self.tracer.report().notes.clone()
    }

    /// `results` are hits if it `wants_hits`, else flags, which must start as zeros.
    fn trace(
        &self,
        py: Python,
        wants_hits: bool,
        rays: Buffer,
        mut results: Buffer,
        mut normals: Option<Buffer>,
    ) -> PyResult<()> {
        let tracer = self.usable()?;
        let rays = match rays.is_f64() {
            true => RaySource::Rays64(rays.elements()?),
            false => RaySource::Rays(rays.elements()?),
        };
        let mut query = if wants_hits {
            Query::closest(rays).field(Field::Hit, results.elements_mut::<Hit>()?)
        } else {
            Query::any(rays, results.elements_mut()?)
        };
        if let Some(normals) = &mut normals {
            query = query.normals(normals.elements_mut()?);
        }
        brief(py, || tracer.trace(query).map(drop).map_err(from_loader))
    }

    /// The same, queued on a stream of the primary context.
    fn enqueue_trace(
        &self,
        py: Python,
        stream: usize,
        wants_hits: bool,
        rays: DeviceArray,
        results: DeviceArray,
        normals: Option<DeviceArray>,
    ) -> PyResult<()> {
        let is_f64 = rays.is_f64;
        let ray_bytes = if is_f64 { size_of::<Ray64>() } else { size_of::<Ray>() };
        let (tracer, count) = (self.usable()?, rays.bytes / ray_bytes);
        let address = |array: &DeviceArray, each: usize| {
            if array.bytes != count * each {
                return Err(PyValueError::new_err("the rays and their results differ in number"));
            }
            array.address_on(self.device)
        };
        let rays = address(&rays, ray_bytes)?;
        let mut query = if wants_hits {
            DeviceQuery::closest_hits(rays, address(&results, size_of::<Hit>())?, count)
        } else {
            DeviceQuery::occlusion(rays, address(&results, 1)?, count)
        };
        if is_f64 {
            query = query.in_f64();
        }
        if let Some(normals) = &normals {
            query = query.normals(address(normals, size_of::<[f32; 3]>())?);
        }
        // SAFETY: the arrays are on this GPU and of these sizes, and their library frees them in the stream's order.
        py.detach(|| unsafe { tracer.enqueue(query, ptr::with_exposed_provenance_mut(stream)) })
            .map_err(from_loader)
    }

    fn sight(
        &self,
        py: Python,
        fields: SightFields,
        observers: Buffer,
        mut distances: Buffer,
        mut blockers: Buffer,
    ) -> PyResult<()> {
        let (tracer, sight) = (self.usable()?, sight_of(fields));
        let (distances, blockers) = (distances.elements_mut()?, Some(blockers.elements_mut()?));
        brief(py, || {
            match observers.is_f64() {
                true => tracer.sight64(&sight, observers.elements()?, distances, blockers),
                false => tracer.sight(&sight, observers.elements()?, distances, blockers),
            }
            .map_err(from_loader)
        })
    }

    /// Fills in each direction's azimuth and elevation.
    #[staticmethod]
    fn angles(fields: SightFields, mut angles: Buffer) -> PyResult<()> {
        let sight = sight_of(fields);
        (0..).zip(angles.elements_mut()?).for_each(|(direction, pair)| *pair = sight.angles(direction));
        Ok(())
    }

    /// Each array has its parameter's name, and whether it is an output.
    fn launch(
        &self,
        py: Python,
        program: String,
        dimensions: Vec<u64>,
        values: Vec<(String, Vec<u8>)>,
        mut arrays: Vec<(String, bool, Buffer)>,
    ) -> PyResult<()> {
        // An interrupted launch outlives this call by a moment, so it works on copies.
        let copy = |(name, is_output, array): &(String, bool, Buffer)| {
            Ok((name.clone(), *is_output, array.elements::<u8>()?.to_vec()))
        };
        let (tracer, mut copies) =
            (self.usable()?.clone(), arrays.iter().map(copy).collect::<PyResult<Vec<_>>>()?);
        let copies = interruptible(py, move |interruption| {
            let mut launch = tracer.launch(&program, &dimensions).map_err(from_loader)?;
            launch = values.iter().fold(launch, |launch, (name, bytes)| launch.value_bytes(name, bytes));
            for (name, is_output, bytes) in &mut copies {
                launch = if *is_output { launch.in_out(name, bytes) } else { launch.input(name, bytes) };
            }
            launch.on_progress(|_, _| interruption.flow()).run().map_err(from_loader)?;
            Ok(copies)
        })?;
        for ((.., array), (.., bytes)) in
            arrays.iter_mut().zip(copies).filter(|((_, is_output, _), _)| *is_output)
        {
            array.elements_mut()?.copy_from_slice(&bytes);
        }
        Ok(())
    }

    fn enqueue_launch(
        &self,
        py: Python,
        stream: usize,
        program: &str,
        dimensions: Vec<u64>,
        values: Vec<(String, Vec<u8>)>,
        arrays: Vec<(String, DeviceArray)>,
    ) -> PyResult<()> {
        let tracer = self.usable()?;
        py.detach(|| {
            let mut launch = tracer.launch(program, &dimensions).map_err(from_loader)?;
            launch = values.iter().fold(launch, |launch, (name, bytes)| launch.value_bytes(name, bytes));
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
