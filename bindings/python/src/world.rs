//! A world's bodies. Its queries are its tracer's. Each call lets go of the GIL before it takes the world's lock.

use std::path::PathBuf;
use std::ptr;

use pyo3::prelude::*;
use raykiln_loader::{Error, PoseForm, Poses, Series};

use crate::buffer::Buffer;
use crate::bundle::Bundle;
use crate::error::from_loader;
use crate::filter::Filter;
use crate::forks::Started;
use crate::query::{Argument, Batch, BatchRays, Library, host_memory, pose_form};
use crate::threads::{brief, instant, interruptible};
use crate::tracer::{Tracer, builder};

#[pyclass(frozen, module = "raykiln._native")]
pub struct World {
    world: Started<raykiln_loader::World>,
    device: u32,
}

impl World {
    fn call<T: Send>(
        &self,
        py: Python,
        call: impl FnOnce(&raykiln_loader::World) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        let world = self.world.usable()?;
        instant(py, || call(world).map_err(from_loader))
    }
}

fn poses<Memory>(series: Series<Memory>, form: PoseForm) -> Poses<Memory> {
    Poses { series, form }
}

#[pymethods]
impl World {
    #[new]
    fn new(
        py: Python,
        environments: u32,
        backend: &str,
        device: u32,
        cache: Option<PathBuf>,
    ) -> PyResult<Self> {
        let builder = builder(backend, device, cache)?;
        let world = interruptible(py, move |_| builder.build_world(environments).map_err(from_loader))?;
        Ok(World { world: Started::new(world.backend(), world), device })
    }

    fn tracer(&self, batch_rays: BatchRays) -> Tracer {
        Tracer::of(raykiln_loader::Tracer::clone(self.world.on_host()), self.device, batch_rays)
    }

    /// `pose` is one's numbers in `f64`, and whether the scalar is first.
    fn add(
        &self,
        py: Python,
        bundle: &Bundle,
        pose: (Vec<f64>, bool),
        is_shared: bool,
        part_of: Option<u32>,
        filter: Option<&Filter>,
    ) -> PyResult<u32> {
        let (world, (numbers, is_scalar_first)) = (self.world.usable()?, &pose);
        let pose = poses(
            Series::new(bytemuck::cast_slice(numbers), 1, 0).in_f64(),
            pose_form(numbers.len(), *is_scalar_first),
        );
        let body = world
            .body(&bundle.0)
            .pose(pose)
            .shared(is_shared)
            .part_of(part_of)
            .filter(filter.map(|it| &it.0));
        brief(py, || body.add().map_err(from_loader))
    }

    fn remove(&self, py: Python, body: u32) -> PyResult<()> {
        self.call(py, |world| world.remove(body))
    }

    fn bodies(&self, py: Python) -> PyResult<Vec<u32>> {
        self.call(py, |world| Ok(world.bodies()))
    }

    fn check_bodies(&self, py: Python, bodies: Vec<i64>) -> PyResult<()> {
        self.call(py, |world| bodies.into_iter().try_for_each(|body| world.check_body(body)))
    }

    fn broken_poses(&self, py: Python) -> PyResult<u64> {
        self.call(py, |world| world.broken_poses())
    }

    /// `vertices` have two axes. With a `stream`, they are on the GPU.
    fn set_vertices<'py>(
        &self,
        library: Bound<'py, PyAny>,
        body: u32,
        vertices: Bound<'py, PyAny>,
        stream: Option<usize>,
    ) -> PyResult<()> {
        let (py, library) = (library.py(), Library { object: library, device: stream.map(|_| self.device) });
        let mut argument =
            Argument::of_vectors("vertices", library.floats("vertices", &vertices, None)?, &[3])?;
        let shape = [argument.numbers.layout.shape()[0]];
        let operand = argument.operand(&library, &shape)?;
        self.call(py, |world| match stream.map(ptr::with_exposed_provenance_mut) {
            // SAFETY: the argument holds these bytes.
            None => world
                .set_vertices(body, operand.each(|address, bytes| unsafe { host_memory(address, bytes) })),
            // SAFETY: the array is on this GPU, and its library frees it in the stream's order.
            Some(stream) => unsafe {
                world.enqueue_vertices(body, operand.each(|address, _| address), stream)
            },
        })
    }

    /// `values` are flags, or else poses with the scalar first or not. They broadcast to the environments and the
    /// bodies. With a `stream`, they are on the GPU.
    fn change<'py>(
        &self,
        library: Bound<'py, PyAny>,
        bodies: Buffer,
        values: Bound<'py, PyAny>,
        is_scalar_first: Option<bool>,
        stream: Option<usize>,
    ) -> PyResult<()> {
        let (py, library) = (library.py(), Library { object: library, device: stream.map(|_| self.device) });
        let (ids, mut argument) = match is_scalar_first {
            Some(_) => (bodies.elements::<u32>()?, Argument::of_poses(&library, &values)?),
            None => (bodies.elements()?, Argument::of_ids(&library, "flags", &values)?),
        };
        let shape = [self.world.on_host().environments() as usize, ids.len()];
        let (operand, all) = (argument.operand(&library, &shape)?, Batch::whole(&shape));
        let form = is_scalar_first.map(|is_first| pose_form(operand.width, is_first));
        self.call(py, |world| {
            let Some(stream) = stream.map(ptr::with_exposed_provenance_mut) else {
                // SAFETY: the argument holds these bytes.
                let series = operand.series(&all, |address, bytes| unsafe { host_memory(address, bytes) });
                return form.map_or_else(
                    || world.set_visible_by(ids, series),
                    |form| world.set_poses(ids, poses(series, form)),
                );
            };
            let series = operand.series(&all, |address, _| address);
            // SAFETY: the array is on this GPU, and its library frees it in the stream's order.
            unsafe {
                match form {
                    Some(form) => world.enqueue_poses(ids, poses(series, form), stream),
                    None => world.enqueue_visible(ids, series, stream),
                }
            }
        })
    }
}
