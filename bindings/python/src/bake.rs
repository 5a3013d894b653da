//! Baking a file, a bundle or arrays.

use std::path::PathBuf;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use raykiln_baker::import::{ImportOptions, Origin, is_bundle};
use raykiln_baker::scene::{Instance, Mesh, Scene};
use raykiln_baker::{Baked, Baker, depfile};
use raykiln_cache_format::{Destination, PendingFile};

use crate::bake_options::Options;
use crate::buffer::Buffer;
use crate::bundle::Bundle;
use crate::error::from_baker;
use crate::forks::usable_backend;
use crate::selectors::{IndexOrPattern, selectors};
use crate::threads::interruptible;

#[derive(FromPyObject)]
pub enum BakeInput<'py> {
    /// A bundle that is open, and its file.
    Baked(PyRef<'py, Bundle>, Option<PathBuf>),
    /// The files to merge, and how to read them.
    Files(Vec<PathBuf>, Reading),
    /// Vertices and triangles, then each instance's mesh and each one's transform, and whether to keep attributes.
    Arrays(Vec<(Buffer, Buffer)>, Buffer, Buffer, bool),
}

/// From a dictionary.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Reading {
    scene: Option<String>,
    origin: Option<String>,
    nodes: Vec<IndexOrPattern>,
    ignore_nodes: Vec<IndexOrPattern>,
    ignore_extensions: Vec<String>,
    opaque: bool,
    attributes: bool,
    root: Option<PathBuf>,
}

/// The bake of a [`BakeInput`], which no longer needs Python.
type Job = Box<dyn FnOnce(Baker) -> Result<Baked, raykiln_baker::Error> + Send>;

impl BakeInput<'_> {
    fn bundle_file(&self) -> Option<PathBuf> {
        if let BakeInput::Baked(_, file) = self { file.clone() } else { None }
    }

    fn into_job(self) -> PyResult<Job> {
        match self {
            BakeInput::Baked(bundle, _) => {
                let bundle = bundle.0.clone();
                Ok(Box::new(move |baker| baker.bake_bundle(&bundle)))
            }
            BakeInput::Files(
                paths,
                Reading { scene, origin, nodes, ignore_nodes, ignore_extensions, opaque, attributes, root },
            ) => {
                let origin = origin.map_or(Ok(Origin::Source), |text| text.parse());
                let origin = origin.map_err(|error| PyValueError::new_err(format!("origin: {error}")))?;
                let mut options = ImportOptions::default();
                (options.scene, options.origin, options.root) = (scene, origin, root);
                (options.nodes, options.ignored_nodes) = (selectors(nodes), selectors(ignore_nodes));
                (options.ignored_extensions, options.opaque, options.attributes) =
                    (ignore_extensions, opaque, attributes);
                Ok(Box::new(move |baker| baker.bake_merged(&paths, &options)))
            }
            BakeInput::Arrays(meshes, placed, transforms, keeps_attributes) => {
                let mesh = |(vertices, triangles): &(Buffer, Buffer)| {
                    let triangles = triangles.elements()?.to_vec();
                    match vertices.is_f64() {
                        true => Mesh::from_f64(vertices.elements()?, triangles).map_err(from_baker),
                        false => Ok(Mesh::new(vertices.elements()?.to_vec(), triangles)),
                    }
                };
                let instances = placed.elements()?.iter().zip(transforms.elements()?);
                let instances = instances.map(|(&mesh, &rows)| Instance::new(mesh, rows)).collect();
                let mut scene = Scene::new(meshes.iter().map(mesh).collect::<PyResult<_>>()?, instances);
                scene.keeps_attributes = keeps_attributes;
                Ok(Box::new(move |baker| baker.bake_scene(&scene)))
            }
        }
    }
}

#[pyfunction]
pub fn is_baked(path: PathBuf) -> bool {
    is_bundle(&path)
}

/// The fields of `raykiln.BakeReport`.
type Report = (String, Vec<String>, u64, Vec<(u32, String, u32, String)>, usize);

fn report_of(Baked { outcome, reasons, work, .. }: &Baked) -> Report {
    let meshes = work.meshes.iter().map(|it| (it.index, it.name.clone(), it.triangles, it.cause.to_string()));
    let reasons = reasons.iter().map(ToString::to_string).collect();
    (outcome.to_string(), reasons, work.triangles, meshes.collect(), work.reused_meshes)
}

/// Returns the bundle, its entry's path, the warnings and the report.
#[pyfunction]
pub fn bake(
    py: Python,
    source: BakeInput,
    options: Options,
) -> PyResult<(Bundle, PathBuf, Vec<String>, Report)> {
    let (bundle_file, backend) = (source.bundle_file(), usable_backend(&options.backend)?);
    let job = source.into_job()?;
    interruptible(py, move |interruption| {
        let baker = options.baker()?.backend(backend);
        let baker = options.of_bake()?.apply(baker).map_err(from_baker)?;
        let baked = job(baker.on_progress(move |_| interruption.flow())).map_err(from_baker)?;
        write_outputs(&baked, bundle_file, &options).map_err(from_baker)?;
        let files = baked.files.iter().flat_map(std::path::absolute).collect();
        let report = report_of(&baked);
        Ok((Bundle(baked.bundle, files), baked.path, baked.warnings, report))
    })
}

fn write_outputs(
    baked: &Baked,
    bundle_file: Option<PathBuf>,
    options: &Options,
) -> Result<(), raykiln_baker::Error> {
    options.output.as_ref().map(|output| baked.export(output)).transpose()?;
    let Some(path) = &options.depfile else { return Ok(()) };
    let files = Vec::from_iter(bundle_file.into_iter().chain(baked.files.iter().cloned()));
    Destination::check(path, &files)?;
    let rule = depfile::rule(options.output.as_ref().unwrap_or(&baked.path), &files)?;
    Ok(PendingFile::create(path)?.publish_bytes(&rule)?)
}
