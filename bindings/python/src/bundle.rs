//! A mapped bundle.

use std::collections::HashMap;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use raykiln_cache_format::Destination;
use raykiln_loader::program::{Number, Parameter, Program, Role};
use raykiln_loader::{GltfIds, Hit};

use crate::buffer::Buffer;
use crate::error::from_loader;
use crate::threads::{brief, interruptible};

/// By name: `value`, `filter`, `input` or `output`, numpy's code for its numbers, and the size of an element.
pub type Signature = HashMap<String, (&'static str, String, usize)>;

/// With the files that it was baked from, which its export must not replace.
#[pyclass(frozen, module = "raykiln._native")]
pub struct Bundle(pub raykiln_loader::Bundle, pub Vec<PathBuf>);

#[pymethods]
impl Bundle {
    #[new]
    fn new(py: Python, path: PathBuf) -> PyResult<Self> {
        brief(py, || raykiln_loader::Bundle::open(path).map_err(from_loader)).map(|it| Bundle(it, Vec::new()))
    }

    fn key(&self) -> String {
        self.0.key().to_string()
    }

    fn triangles(&self) -> u64 {
        self.0.triangle_count()
    }

    fn instances(&self) -> u64 {
        self.0.instance_count()
    }

    fn origin(&self) -> [f64; 3] {
        self.0.origin()
    }

    fn bounds(&self) -> Option<[[f64; 3]; 2]> {
        self.0.bounds()
    }

    fn has_attributes(&self) -> bool {
        self.0.has_attributes()
    }

    fn is_deformable(&self) -> bool {
        self.0.is_deformable()
    }

    fn vertices<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyByteArray>> {
        crate::buffer::bytes(py, &brief(py, || self.0.vertices().map_err(from_loader))?)
    }

    fn export(&self, py: Python, path: PathBuf) -> PyResult<()> {
        Destination::check_for_bundle(&path, &self.1).map_err(from_loader)?;
        let bundle = self.0.clone();
        interruptible(py, move |_| bundle.export(&path).map(drop).map_err(from_loader))
    }

    fn gltf_ids(&self, py: Python, pairs: Buffer, mut ids: Buffer) -> PyResult<()> {
        const NONE: u32 = u32::MAX;
        let row = |GltfIds { node, mesh, primitive, material, primitive_triangle, .. }| {
            [node, mesh, primitive, material.unwrap_or(NONE), primitive_triangle]
        };
        let (pairs, ids) = (pairs.elements::<[u32; 2]>()?, ids.elements_mut::<[u32; 5]>()?);
        brief(py, || {
            let catalog = self.0.catalog().map_err(from_loader)?;
            for (&[instance, triangle], ids) in pairs.iter().zip(ids) {
                *ids = catalog.gltf_ids(&Hit { instance, triangle, ..Hit::MISS }).map_or([NONE; 5], row);
            }
            self.0.check_unchanged().map_err(from_loader)
        })
    }

    fn signatures(&self, py: Python) -> PyResult<HashMap<String, Signature>> {
        let programs = brief(py, || self.0.programs().map_err(from_loader))?;
        Ok(programs.iter().map(|it| (it.name.clone(), signature(it))).collect())
    }
}

pub fn signature(program: &Program) -> Signature {
    let describe = |Parameter { name, role, element, .. }: &Parameter| {
        let role = match role {
            Role::Value if element.number == Number::Filter => "filter",
            Role::Value => "value",
            Role::Input => "input",
            Role::Output => "output",
        };
        (name.clone(), (role, element.numpy_code(), element.bytes()))
    };
    program.parameters.iter().map(describe).collect()
}
