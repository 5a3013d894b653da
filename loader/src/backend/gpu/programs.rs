//! A bundle's programs on a GPU.

use bytemuck::Zeroable;
use raykiln_cache_format::parts::program::Compiled;
use raykiln_cache_format::parts::signature::Program;
use raykiln_kernels::cuda::Stream;
use raykiln_kernels::program::{LaunchConstant, Services};
use raykiln_kernels::ptx;

use super::engine::{Code, Engine};
use super::resident::Resident;
use crate::Error;
use crate::targets::PartFinder;

type Loaded = Result<Box<dyn Code>, Error>;

pub struct Programs {
    /// Each file with its code, or why that did not load.
    files: Vec<(Compiled, Loaded)>,
    services: Services,
    scene: Vec<u8>,
}

/// One program that is ready to run.
#[derive(Clone, Copy)]
pub struct Ready<'a> {
    pub program: &'a Program,
    pub is_debug: bool,
    code: &'a dyn Code,
    index: usize,
}

impl Programs {
    /// A program that does not load stops only its own launches.
    pub fn load(
        resident: &Resident,
        engine: &dyn Engine,
        finder: &mut PartFinder,
    ) -> Result<Programs, Error> {
        let mut programs =
            Programs { files: Vec::new(), services: Services::zeroed(), scene: engine.scene().into() };
        for compiled in Compiled::all_in(resident.bundle.entry())? {
            if ptx::uses_ids(&compiled.ptx) {
                programs.services.ids = resident.ids()?;
            }
            if ptx::uses_own_tree(&compiled.ptx) || programs.scene.is_empty() {
                programs.services.bvh = resident.tree()?.bvh;
            }
            let code = engine.load(&compiled, &resident.stream, finder);
            finder
                .report
                .notes
                .extend(code.as_ref().err().map(|error| format!("a program cannot be launched: {error}")));
            programs.files.push((compiled, code));
        }
        Ok(programs)
    }

    pub fn find(&self, name: &str) -> Result<Ready<'_>, Error> {
        for (compiled, code) in &self.files {
            let Some(index) = compiled.programs.iter().position(|program| program.name == name) else {
                continue;
            };
            let code = code.as_deref().map_err(again)?;
            return Ok(Ready {
                program: &compiled.programs[index],
                is_debug: compiled.settings.is_debug != 0,
                code,
                index,
            });
        }
        let names =
            Vec::from_iter(self.files.iter().flat_map(|(compiled, _)| &compiled.programs).map(|it| &it.name));
        Err(Error::BadLaunch(format!("the bundle has no program {name:?}; it has {names:?}")))
    }

    /// A launch's constant, with all that is known of the scene.
    pub fn blank_launch(&self) -> LaunchConstant {
        let mut launch = LaunchConstant { services: self.services, ..LaunchConstant::zeroed() };
        launch.scene[..self.scene.len()].copy_from_slice(&self.scene);
        launch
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

impl Ready<'_> {
    /// Queues one slice of a launch.
    ///
    /// # Safety
    /// The constant must come from [`Programs::blank_launch`], and its arguments be as the program needs them.
    pub unsafe fn enqueue(&self, stream: &Stream, constant: &LaunchConstant) -> Result<(), Error> {
        // SAFETY: as the caller promised.
        unsafe { self.code.enqueue(stream, self.index, constant) }
    }
}
