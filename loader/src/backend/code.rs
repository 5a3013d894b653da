//! Users' programs, once a GPU has loaded them.

use std::sync::Arc;

use raykiln_cache_format::parts::program::Compiled;
use raykiln_cache_format::parts::signature::Program;
use raykiln_kernels::cuda::{self, Stream};
use raykiln_kernels::field::{Field, FieldSet};
use raykiln_kernels::program::LaunchConstant;
use raykiln_kernels::ptx;

use crate::Error;

/// One file of programs, loaded.
pub trait Code: Send + Sync {
    /// Queues the slice that `constant` names, of the program with this index.
    ///
    /// # Safety
    /// The constant must hold its engine's scene, and arguments as the program needs them.
    unsafe fn enqueue(&self, stream: &Stream, index: usize, constant: &LaunchConstant) -> Result<(), Error>;

    /// Waits for its launches.
    fn wait(&self) -> Result<(), cuda::Error>;
}

/// One program that is ready to run.
pub struct Ready {
    pub program: Program,
    pub is_debug: bool,
    /// Those that need what its file does.
    pub fields: FieldSet,
    code: Arc<dyn Code>,
    index: usize,
}

impl Ready {
    pub fn index_in(file: &Compiled, name: &str) -> Option<usize> {
        file.programs.iter().position(|program| program.name == name)
    }

    /// The file has a program of this name, and these are its [fields](Ready::fields_of).
    pub fn new((file, fields): (&Compiled, FieldSet), name: &str, code: Arc<dyn Code>) -> Ready {
        let index = Ready::index_in(file, name).expect("the program has been found");
        Ready {
            program: file.programs[index].clone(),
            is_debug: file.settings.is_debug != 0,
            fields,
            code,
            index,
        }
    }

    /// Those that need what a file does. It reads all of its text.
    pub fn fields_of(file: &Compiled) -> FieldSet {
        Ready::fields_at_start(file)
            .iter()
            .chain(ptx::uses_windings(&file.ptx).then_some(Field::Inside))
            .collect()
    }

    /// Those of its fields that a bundle may lack.
    pub fn fields_at_start(file: &Compiled) -> FieldSet {
        ptx::uses_attributes(&file.ptx).then_some(Field::Color).into_iter().collect()
    }

    /// The error for a name that none of these files has.
    pub fn unknown<'a>(owner: &str, name: &str, files: impl Iterator<Item = &'a Compiled>) -> Error {
        let names = Vec::from_iter(files.flat_map(|file| &file.programs).map(|it| &it.name));
        Error::BadLaunch(format!("the {owner} has no program {name:?}; it has {names:?}"))
    }

    /// Queues one slice of a launch.
    ///
    /// # Safety
    /// The constant must hold the scene that it was found in, and arguments as the program needs them.
    pub unsafe fn enqueue(&self, stream: &Stream, constant: &LaunchConstant) -> Result<(), Error> {
        // SAFETY: as the caller promised.
        unsafe { self.code.enqueue(stream, self.index, constant) }
    }
}
