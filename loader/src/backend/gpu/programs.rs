//! A bundle's programs on a GPU.

use std::sync::Arc;

use bytemuck::{Zeroable, bytes_of};
use raykiln_cache_format::parts::program::Compiled;
use raykiln_kernels::cuda;
use raykiln_kernels::field::FieldSet;
use raykiln_kernels::program::OwnTree;
use raykiln_kernels::ptx;

use super::cuda::CudaEngine;
use super::engine::Engine;
use super::resident::Resident;
use crate::backend::{Code, Ready};
use crate::targets::PartFinder;
use crate::{Backend, Error};

type Loaded = Result<Arc<dyn Code>, Error>;

pub struct Programs {
    /// Each file with its fields, and its code or why that did not load.
    files: Vec<(Compiled, FieldSet, Loaded)>,
    /// What its launches are told of our own tree, and of the engine's scene.
    own: OwnTree,
    of_engine: Vec<u8>,
}

impl Programs {
    /// A program that does not load stops only its own launches. Under `Auto`, our own kernels take what the engine cannot.
    pub fn load(
        resident: &Resident,
        (engine, asked): (&dyn Engine, Backend),
        finder: &mut PartFinder,
    ) -> Result<Programs, Error> {
        let (mut files, mut own) = (Vec::new(), OwnTree::zeroed());
        for compiled in Compiled::all_in(resident.bundle.entry())? {
            if ptx::uses_ids(&compiled.ptx) || resident.bundle.has_holes() {
                own.sieve.ids = resident.ids()?;
            }
            if ptx::uses_own_tree(&compiled.ptx) || engine.walks_own_tree() {
                own.bvh = resident.tree()?.bvh;
            }
            let mut load = || {
                resident.provide(Ready::fields_at_start(&compiled), None)?;
                let file = (&compiled, &resident.bundle);
                if asked != Backend::Auto || engine.walks_own_tree() {
                    return engine.load(file, &resident.stream, finder);
                }
                let attempt =
                    ptx::suits_optix(&compiled.ptx).then(|| engine.load(file, &resident.stream, finder));
                if let Some(code) =
                    asked.or_do("a program runs on cuda", &mut finder.report.notes, attempt.transpose())?
                {
                    return Ok(code);
                }
                own.bvh = resident.tree()?.bvh;
                CudaEngine.load(file, &resident.stream, finder)
            };
            let code = load().map(Arc::from);
            finder
                .report
                .notes
                .extend(code.as_ref().err().map(|error| format!("a program cannot be launched: {error}")));
            let fields = Ready::fields_of(&compiled);
            files.push((compiled, fields, code));
        }
        Ok(Programs { files, own, of_engine: engine.scene().into() })
    }

    /// What its launches are told, where the rules of the holes are at this address.
    pub fn scene(&self, rules: cuda::Address) -> Vec<u8> {
        let mut own = self.own;
        own.sieve.rules = rules;
        [bytes_of(&own), &self.of_engine].concat()
    }

    pub fn find(&self, name: &str) -> Result<Ready, Error> {
        let mut files = self.files.iter();
        let Some((file, fields, code)) = files.find(|(file, ..)| Ready::index_in(file, name).is_some())
        else {
            return Err(Ready::unknown("bundle", name, self.files.iter().map(|(file, ..)| file)));
        };
        Ok(Ready::new((file, *fields), name, code.as_ref().map_err(again)?.clone()))
    }

    pub fn wait(&self) -> Result<(), cuda::Error> {
        self.files.iter().flat_map(|(.., code)| code).try_for_each(|code| code.wait())
    }
}

/// The error that stopped a program from loading, for each attempt to launch it.
fn again(error: &Error) -> Error {
    match error {
        Error::Cuda(error) => Error::Cuda(error.clone()),
        #[cfg(feature = "optix")]
        Error::Optix(error) => Error::Optix(error.clone()),
        other => Error::BadLaunch(other.to_string()),
    }
}
