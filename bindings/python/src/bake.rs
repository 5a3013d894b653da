//! Baking a file or arrays.

use std::path::PathBuf;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use raykiln_baker::import::{ImportOptions, Origin};
use raykiln_baker::scene::{Instance, Mesh, Scene};
use raykiln_baker::{Baked, Baker, ProgramOptions};
use raykiln_loader::Cache;

use crate::buffer::Buffer;
use crate::bundle::Bundle;
use crate::error::from_baker;
use crate::threads::interruptible;
use crate::tracer::usable_backend;

#[derive(FromPyObject)]
pub enum BakeInput {
    /// The file, its scene, the origin and the root.
    Gltf(PathBuf, Option<String>, Option<String>, Option<PathBuf>),
    /// Vertices and triangles, then each instance's mesh and each one's transform.
    Arrays(Vec<(Buffer, Buffer)>, Buffer, Buffer),
}

/// The bake of a [`BakeInput`], which no longer needs Python.
type Job = Box<dyn FnOnce(Baker) -> Result<Baked, raykiln_baker::Error> + Send>;

impl BakeInput {
    fn into_job(self) -> PyResult<Job> {
        match self {
            BakeInput::Gltf(path, scene, origin, root) => {
                let origin = origin.map_or(Ok(Origin::Source), |text| text.parse());
                let origin = origin.map_err(|error| PyValueError::new_err(format!("origin: {error}")))?;
                let mut options = ImportOptions::default();
                (options.scene, options.origin, options.root) = (scene, origin, root);
                Ok(Box::new(move |baker| baker.bake_gltf(path, &options)))
            }
            BakeInput::Arrays(meshes, placed, transforms) => {
                let mesh = |(vertices, triangles): &(Buffer, Buffer)| {
                    let triangles = triangles.elements()?.to_vec();
                    match vertices.is_f64() {
                        true => Mesh::from_f64(vertices.elements()?, triangles).map_err(from_baker),
                        false => Ok(Mesh::new(vertices.elements()?.to_vec(), triangles)),
                    }
                };
                let instances = placed.elements()?.iter().zip(transforms.elements()?);
                let instances = instances.map(|(&mesh, &rows)| Instance::new(mesh, rows)).collect();
                let scene = Scene::new(meshes.iter().map(mesh).collect::<PyResult<_>>()?, instances);
                Ok(Box::new(move |baker| baker.bake_scene(&scene)))
            }
        }
    }
}

/// Returns the bundle, its entry's path and the warnings.
#[pyfunction]
pub fn bake(
    py: Python,
    source: BakeInput,
    backend: &str,
    programs: Vec<PathBuf>,
    nvrtc: Option<PathBuf>,
    cache: PathBuf,
) -> PyResult<(Bundle, PathBuf, Vec<String>)> {
    let (job, baker) = (source.into_job()?, Baker::new(Cache::open(cache)).backend(usable_backend(backend)?));
    let baker =
        programs.into_iter().fold(baker, |baker, path| baker.program(path, ProgramOptions::default()));
    let baker = nvrtc.into_iter().fold(baker, Baker::nvrtc);
    interruptible(py, move |interruption| {
        let baked = job(baker.on_progress(move |_| interruption.flow())).map_err(from_baker)?;
        let files = baked.files.iter().flat_map(std::path::absolute).collect();
        Ok((Bundle(baked.bundle, files), baked.path, baked.warnings))
    })
}
