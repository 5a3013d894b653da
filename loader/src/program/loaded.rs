//! A bundle's programs on a GPU.

use bytemuck::{Zeroable, bytes_of};
use raykiln_kernels::cuda::{Address, BLOCK_SIZE, Buffer, Kernel, Stream, Turnstile};
use raykiln_kernels::program::{Launch, Services};
use raykiln_kernels::ptx::{self, KERNEL_PREFIX, LAUNCH_NAME};

use super::Program;
use super::compiled::Compiled;
use crate::format::{self, NONE, Primitive, Run};
use crate::gpu::Engine;
use crate::gpu::pipeline::Pipeline;
use crate::gpu::target::Sources;
use crate::{Bundle, Error, Report};

#[derive(Default)]
pub struct Programs {
    /// Each file with its code, or why that did not load.
    files: Vec<(Compiled, Result<Code, Error>)>,
    /// Only where a program asks for glTF's ids.
    ids: Option<(Buffer<[u32; 4]>, Buffer<Primitive>)>,
    scene: Vec<u8>,
}

enum Code {
    Cuda {
        kernels: Vec<Kernel>,
        constant: Address,
        turnstile: Turnstile,
    },
    #[cfg(feature = "optix")]
    Optix(raykiln_kernels::optix::Pipeline, raykiln_kernels::optix::BindingTable),
}

/// One program that is ready to run.
#[derive(Clone, Copy)]
pub struct Ready<'a> {
    pub program: &'a Program,
    pub is_debug: bool,
    code: &'a Code,
    index: usize,
}

impl Programs {
    /// A program that does not load stops only its own launches.
    pub(crate) fn load(
        bundle: &Bundle,
        engine: &Engine,
        stream: &Stream,
        sources: Sources,
        report: &mut Report,
    ) -> Result<Programs, Error> {
        let mut programs = Programs::default();
        for compiled in Compiled::all_in(bundle)? {
            if programs.ids.is_none() && ptx::uses_gltf_ids(&compiled.ptx) {
                programs.ids = Some(upload_ids(bundle, stream)?);
            }
            let code = Code::load(&compiled, engine, stream, sources, report);
            report
                .notes
                .extend(code.as_ref().err().map(|error| format!("a program cannot be launched: {error}")));
            programs.files.push((compiled, code));
        }
        programs.scene = match engine {
            Engine::Cuda(traversal) => bytes_of(&traversal.bvh).into(),
            #[cfg(feature = "optix")]
            Engine::Optix(engine) => bytes_of(&engine.scene).into(),
        };
        Ok(programs)
    }

    pub fn find(&self, name: &str) -> Result<Ready<'_>, Error> {
        for (compiled, code) in &self.files {
            let Some(index) = compiled.programs.iter().position(|program| program.name == name) else {
                continue;
            };
            let code = code.as_ref().map_err(again)?;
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
    pub fn blank_launch(&self) -> Launch {
        let mut launch = Launch::zeroed();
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
    let scene = bundle.scene();
    let (meshes, primitives) = (scene.records(&format::MESHES)?, scene.records(&format::PRIMITIVES)?);
    let ids = |instance: &format::Instance| {
        let mesh = meshes.get(instance.mesh as usize);
        let own = mesh.map(|mesh| mesh.primitives).filter(|run| run.range().end <= primitives.len());
        let Run { first, count } = own.unwrap_or_default();
        [instance.gltf_node, mesh.map_or(NONE, |mesh| mesh.gltf_mesh), first, count]
    };
    let instances = Vec::from_iter(scene.records(&format::INSTANCES)?.iter().map(ids));
    Ok((Buffer::from_slice(stream, &instances)?, Buffer::from_slice(stream, &primitives)?))
}

impl Code {
    fn load(
        compiled: &Compiled,
        engine: &Engine,
        stream: &Stream,
        sources: Sources,
        report: &mut Report,
    ) -> Result<Code, Error> {
        match engine {
            Engine::Cuda(_) => {
                let (module, _) =
                    Pipeline { ptx: &compiled.cuda_ptx() }.load(stream.context(), sources, report)?;
                let kernels =
                    compiled.programs.iter().map(|it| module.kernel(&format!("{KERNEL_PREFIX}{}", it.name)));
                Ok(Code::Cuda {
                    kernels: kernels.collect::<Result<_, _>>()?,
                    constant: module.variable(LAUNCH_NAME, size_of::<Launch>())?,
                    turnstile: Turnstile::new(stream.context())?,
                })
            }
            #[cfg(feature = "optix")]
            Engine::Optix(engine) => {
                let (pipeline, records) =
                    compiled.for_optix(|programs| engine.load(programs, stream, sources, report))?;
                Ok(Code::Optix(pipeline, records))
            }
        }
    }
}

impl Ready<'_> {
    /// Queues one of the launch's [slices](super::slices).
    ///
    /// # Safety
    /// The launch must come from [`Programs::blank_launch`], and its arguments be as the program needs them.
    pub unsafe fn enqueue(&self, stream: &Stream, launch: &Launch) -> Result<(), Error> {
        let extent = launch.extent.map(|length| length as u32);
        match self.code {
            Code::Cuda { kernels, constant, turnstile } => {
                let block = block_shape(extent);
                let grid = [0, 1, 2].map(|axis| extent[axis].div_ceil(block[axis]));
                // SAFETY: the constant has room, the kernel has no parameter, and the caller vouches for the rest.
                unsafe {
                    let run = || kernels[self.index].launch_grid(stream, grid, block, ());
                    Ok(turnstile.pass(stream, (*constant, bytes_of(launch)), run)?)
                }
            }
            #[cfg(feature = "optix")]
            Code::Optix(pipeline, records) => {
                // SAFETY: `Launch` is the programs' parameter, and the caller vouches for its memory.
                unsafe { pipeline.launch(stream, (records, self.index), extent, *launch) }
                    .map_err(Error::from)
            }
        }
    }
}

/// Where it can be, a warp is a tile of 8 by 4 indices, whose rays tend to take the same way.
fn block_shape(extent: [u32; 3]) -> [u32; 3] {
    let [x, y, z] = extent.map(u32::next_power_of_two);
    let height = y.min(BLOCK_SIZE / x.min(8));
    let width = x.min(BLOCK_SIZE / height);
    // CUDA allows no more along z.
    [width, height, z.min(BLOCK_SIZE / (width * height)).min(64)]
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_block_is_full_wherever_the_launch_is_long_enough() {
        let extents = [[1000, 1, 1], [512, 512, 512], [1000, 2, 1], [1, 1000, 1], [3, 3, 1000], [1, 1, 1000]];
        assert_eq!(
            extents.map(super::block_shape),
            [[128, 1, 1], [8, 16, 1], [64, 2, 1], [1, 128, 1], [4, 4, 8], [1, 1, 64]]
        );
    }
}
