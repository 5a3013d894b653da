//! The `cuda` engine: our own kernels, on our own BVH.

use bytemuck::bytes_of;
use raykiln_cache_format::parts::program::{Compiled, KERNEL_PREFIX};
use raykiln_kernels::cuda::tiling::{Tiling, tile_shape};
use raykiln_kernels::cuda::trace::Order;
use raykiln_kernels::cuda::{self, Address, BLOCK_SIZE, Kernel, Module, Stream, Turnstile};
use raykiln_kernels::program::{self, LaunchConstant};
use raykiln_kernels::ptx::{LAUNCH_NAME, is_woven};
use raykiln_kernels::sieve::DeviceSieve;

use super::engine::Engine;
use super::resident::Resident;
use crate::backend::Code;
use crate::targets::{PartFinder, load_module};
use crate::{Bundle, Error};

pub struct CudaEngine;

impl CudaEngine {
    /// Makes ready what plain queries need.
    pub fn start(resident: &Resident) -> Result<CudaEngine, Error> {
        resident.tree()?;
        resident.plain.load()?;
        Ok(CudaEngine)
    }
}

impl Engine for CudaEngine {
    unsafe fn enqueue(&self, resident: &Resident, order: Order, sieve: DeviceSieve) -> Result<(), Error> {
        // SAFETY: the BVH was verified or vouched for, and the caller vouches for the rest.
        unsafe { resident.enqueue(order, sieve) }
    }

    fn load(
        &self,
        (file, bundle): (&Compiled, &Bundle),
        stream: &Stream,
        finder: &mut PartFinder,
    ) -> Result<Box<dyn Code>, Error> {
        let (module, _) =
            load_module(&program::cuda_ptx(file, bundle.has_holes()), stream.context(), finder)?;
        Ok(Box::new(Kernels::of(file, (&module, is_woven(&file.ptx)), stream)?))
    }

    fn scene(&self) -> &[u8] {
        &[]
    }
}

/// One file of programs, linked to our own kernels.
pub struct Kernels {
    /// Each with how many of its blocks fill the GPU, if it is woven.
    kernels: Vec<(Kernel, Option<u32>)>,
    constant: Address,
    turnstile: Turnstile,
}

impl Kernels {
    pub fn of(
        file: &Compiled,
        (module, is_woven): (&Module, bool),
        stream: &Stream,
    ) -> Result<Kernels, Error> {
        let kernels = file.programs.iter().map(|program| {
            let kernel = module.kernel(&format!("{KERNEL_PREFIX}{}", program.name))?;
            is_woven.then(|| kernel.resident_blocks(BLOCK_SIZE)).transpose().map(|blocks| (kernel, blocks))
        });
        Ok(Kernels {
            kernels: kernels.collect::<Result<_, _>>()?,
            constant: module.variable(LAUNCH_NAME, size_of::<LaunchConstant>())?,
            turnstile: Turnstile::new(stream.context())?,
        })
    }
}

impl Code for Kernels {
    fn wait(&self) -> Result<(), cuda::Error> {
        self.turnstile.drain()
    }

    unsafe fn enqueue(&self, stream: &Stream, index: usize, constant: &LaunchConstant) -> Result<(), Error> {
        let (extent, (kernel, resident_blocks)) =
            (constant.extent.map(|length| length as u32), &self.kernels[index]);
        // SAFETY: the constant has room, only a woven kernel has a parameter, and the caller vouches for the rest.
        unsafe {
            let run = || match resident_blocks.map(|blocks| Tiling::new(extent, blocks)) {
                Some((tiling, blocks)) => kernel.launch(stream, blocks, BLOCK_SIZE, tiling),
                None => {
                    let block = tile_shape(extent, BLOCK_SIZE);
                    kernel.launch_grid(
                        stream,
                        [0, 1, 2].map(|axis| extent[axis].div_ceil(block[axis])),
                        block,
                        (),
                    )
                }
            };
            Ok(self.turnstile.pass_with(stream, (self.constant, bytes_of(constant)), run)?)
        }
    }
}
