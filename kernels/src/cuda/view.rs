//! The launches of `cuda/trace.cu` that make the rays of pictures and of observers.

use bytemuck::{Pod, Zeroable};

use super::{Address, BLOCK_SIZE, Error, Kernel, Module, Stream};
use crate::view::Lens;

/// A run of a picture's pixels, and where their rays go.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Band {
    /// The whole picture's.
    pub lens: Lens,
    /// Room for the rays.
    pub rays: Address,
    /// For ambient rays, what each pixel sees.
    pub hits: Address,
    /// For ambient rays, the normal that each pixel sees.
    pub normals: Address,
    /// Where the run begins in the picture.
    pub first_pixel: u32,
    /// Its length.
    pub pixels: u32,
    /// How many ambient rays each pixel gets.
    pub rays_per_pixel: u32,
    /// How far they reach.
    pub range: f32,
}

/// A run of the rays from every observer in every direction, and where their results go.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Fan {
    /// Three floats each.
    pub observers: Address,
    /// Three floats each.
    pub directions: Address,
    /// Room for the run's rays.
    pub rays: Address,
    /// What they hit.
    pub hits: Address,
    /// Room for each hit's `t`.
    pub distances: Address,
    /// Room for each hit's instance, or null.
    pub instances: Address,
    /// Where the run begins among all rays, in which directions count fastest.
    pub first_ray: u64,
    /// How many directions there are.
    pub direction_count: u32,
    /// The run's length.
    pub ray_count: u32,
    /// The `tmin` and `tmax` of every ray.
    pub range: [f32; 2],
}

const _: () = assert!(size_of::<Band>() == 120 && size_of::<Fan>() == 72);

/// The kernels that make rays.
pub struct ViewKernels {
    camera_rays: Kernel,
    ambient_rays: Kernel,
    fan_rays: Kernel,
    fan_results: Kernel,
}

impl ViewKernels {
    /// Finds them in the module of [`crate::ptx::TRACE`].
    pub fn new(module: &Module) -> Result<ViewKernels, Error> {
        Ok(ViewKernels {
            camera_rays: module.kernel("camera_rays")?,
            ambient_rays: module.kernel("ambient_rays")?,
            fan_rays: module.kernel("fan_rays")?,
            fan_results: module.kernel("fan_results")?,
        })
    }

    /// Queues [`Lens::camera_ray`] for each pixel.
    ///
    /// # Safety
    /// The band's memory must be as it describes until the work has run.
    pub unsafe fn camera_rays(&self, stream: &Stream, band: Band) -> Result<(), Error> {
        // SAFETY: `Band` is the kernel's parameter, and the caller vouches for its memory.
        unsafe { self.camera_rays.launch(stream, band.pixels.div_ceil(BLOCK_SIZE), BLOCK_SIZE, band) }
    }

    /// Queues [`Lens::ambient_ray`] for each sample of each pixel.
    ///
    /// # Safety
    /// As for [`ViewKernels::camera_rays`].
    pub unsafe fn ambient_rays(&self, stream: &Stream, band: Band) -> Result<(), Error> {
        let blocks = (band.pixels * band.rays_per_pixel).div_ceil(BLOCK_SIZE);
        // SAFETY: `Band` is the kernel's parameter, and the caller vouches for its memory.
        unsafe { self.ambient_rays.launch(stream, blocks, BLOCK_SIZE, band) }
    }

    /// Queues the making of a fan's rays, then what `trace` queues, then the taking of their results.
    ///
    /// # Safety
    /// The fan's memory must be as it describes until the work has run.
    pub unsafe fn fan<E: From<Error>>(
        &self,
        stream: &Stream,
        fan: Fan,
        trace: impl FnOnce() -> Result<(), E>,
    ) -> Result<(), E> {
        // SAFETY: `Fan` is the kernels' parameter, and the caller vouches for its memory.
        let launch = |kernel: &Kernel| unsafe {
            kernel.launch(stream, fan.ray_count.div_ceil(BLOCK_SIZE), BLOCK_SIZE, fan)
        };
        launch(&self.fan_rays)?;
        trace()?;
        Ok(launch(&self.fan_results)?)
    }
}
