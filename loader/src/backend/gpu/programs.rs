//! A bundle's programs on a GPU.

use bytemuck::Zeroable;
use raykiln_cache_format::parts::SceneView;
use raykiln_cache_format::parts::program::Compiled;
use raykiln_cache_format::parts::scene::{Instance, Primitive, Run};
use raykiln_cache_format::parts::signature::Program;
use raykiln_kernels::cuda::{Buffer, Stream};
use raykiln_kernels::program::{LaunchConstant, Services};
use raykiln_kernels::ptx;

use super::engine::{Code, Engine};
use crate::targets::PartFinder;
use crate::{Bundle, Error};

type Loaded = Result<Box<dyn Code>, Error>;

pub struct Programs {
    /// Each file with its code, or why that did not load.
    files: Vec<(Compiled, Loaded)>,
    /// Only where a program asks for glTF's ids.
    ids: Option<(Buffer<[u32; 4]>, Buffer<Primitive>)>,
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
        bundle: &Bundle,
        engine: &dyn Engine,
        stream: &Stream,
        finder: &mut PartFinder,
    ) -> Result<Programs, Error> {
        let mut programs = Programs { files: Vec::new(), ids: None, scene: engine.scene().into() };
        for compiled in Compiled::all_in(bundle.entry())? {
            if programs.ids.is_none() && ptx::uses_gltf_ids(&compiled.ptx) {
                programs.ids = Some(upload_ids(bundle, stream)?);
            }
            let code = engine.load(&compiled, stream, finder);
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
        let mut launch = LaunchConstant::zeroed();
        launch.scene[..self.scene.len()].copy_from_slice(&self.scene);
        if let Some((instances, primitives)) = &self.ids {
            let instance_count = instances.capacity() as u32;
            launch.services = Services {
                instances: instances.address(),
                primitives: primitives.address(),
                instance_count,
                ..launch.services
            };
        }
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

fn upload_ids(bundle: &Bundle, stream: &Stream) -> Result<(Buffer<[u32; 4]>, Buffer<Primitive>), Error> {
    let view = SceneView::open(bundle.scene())?;
    let ids = |instance: &Instance| {
        let mesh = &view.meshes[instance.mesh as usize];
        let Run { first, count } = view.primitives_of(mesh);
        [instance.gltf_node, mesh.gltf_mesh, first, count]
    };
    let instances = Vec::from_iter(view.instances.iter().map(ids));
    Ok((Buffer::from_slice(stream, &instances)?, Buffer::from_slice(stream, &view.primitives)?))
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
