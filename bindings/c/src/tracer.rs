//! Starting a tracer, and launching its programs.

use std::ffi::{c_char, c_void};

use raykiln_loader::{Backend, Filter, Tracer, TracerBuilder};

use crate::arguments::{self, Growing, array, array_mut, borrow, create, text};
use crate::bundle::RaykilnBundle;
use crate::status::{Failure, RaykilnStatus, guard};

/// Traces rays through one bundle, or through a world.
pub struct RaykilnTracer(pub(crate) Tracer, pub(crate) Option<Filter>);

/// What traces the rays. Only `AUTO` ever falls back on another.
#[repr(u32)]
#[derive(Clone, Copy)]
pub enum RaykilnBackend {
    /// The best that works on this machine.
    Auto = 0,
    /// The processor.
    Cpu = 1,
    /// An NVIDIA GPU, with raykiln's own kernels.
    Cuda = 2,
    /// An NVIDIA GPU, with OptiX.
    Optix = 3,
}

const BACKENDS: [(RaykilnBackend, Backend); 4] = [
    (RaykilnBackend::Auto, Backend::Auto),
    (RaykilnBackend::Cpu, Backend::Cpu),
    (RaykilnBackend::Cuda, Backend::Cuda),
    (RaykilnBackend::Optix, Backend::Optix),
];

/// How to start a tracer. Zero is the default of each member but `size`.
#[repr(C)]
pub struct RaykilnTracerOptions {
    /// Set it to `sizeof(RaykilnTracerOptions)`.
    pub size: usize,
    /// A `RaykilnBackend`.
    pub backend: u32,
    /// The GPU whose primary context is used, as the CUDA runtime does.
    pub device: u32,
    /// A `CUcontext` to use instead, which must outlive the tracer.
    pub cuda_context: *mut c_void,
    /// The folder in which to seek and keep the parts for this GPU that the bundle lacks.
    pub cache: *const c_char,
}

// SAFETY: it begins with its size, and has only numbers and pointers.
unsafe impl Growing for RaykilnTracerOptions {
    const FIRST_SIZE: usize = 32;
}

/// # Safety
/// `options` must be null, or as the header describes it.
pub unsafe fn builder(options: *const RaykilnTracerOptions) -> Result<TracerBuilder, Failure> {
    // SAFETY: as the caller promised.
    unsafe {
        let mut builder = Tracer::builder();
        if !options.is_null() {
            let options = arguments::read(options, "options")?;
            let Some(&(_, backend)) = BACKENDS.iter().find(|(id, _)| *id as u32 == options.backend) else {
                return Err(Failure::argument(format!("there is no back end {}", options.backend)));
            };
            builder = builder.backend(backend).device(options.device);
            if !options.cuda_context.is_null() {
                builder = builder.context(options.cuda_context);
            }
            if !options.cache.is_null() {
                builder = builder.cache(arguments::cache(options.cache)?);
            }
        }
        Ok(builder)
    }
}

/// Verifies the bundle and starts a tracer, after which closest hits and occlusion have nothing left to compile
/// or build. `options` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_tracer_create(
    bundle: *const RaykilnBundle,
    options: *const RaykilnTracerOptions,
    tracer: *mut *mut RaykilnTracer,
) -> RaykilnStatus {
    // SAFETY: the caller keeps the header's rules.
    let start =
        || unsafe { Ok(RaykilnTracer(builder(options)?.build(&borrow(bundle, "bundle")?.bundle)?, None)) };
    // SAFETY: as above.
    unsafe { create(tracer, "tracer", start) }
}

/// Does now what other queries, filters and fields would do when first used: a GPU loads their kernels and tables, and
/// this tracer's filter. Call it before a frame loop.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_tracer_prepare(tracer: *const RaykilnTracer) -> RaykilnStatus {
    // SAFETY: the caller keeps the header's rules.
    guard(|| Ok(unsafe { borrow(tracer, "tracer") }?.0.prepare()?))
}

/// Tells which back end is in use, which is never `AUTO`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_tracer_backend(
    tracer: *const RaykilnTracer,
    backend: *mut RaykilnBackend,
) -> RaykilnStatus {
    guard(|| {
        // SAFETY: the caller keeps the header's rules. What is there need not be a back end yet.
        let (tracer, slot) = unsafe { (borrow(tracer, "tracer")?, array_mut(backend.cast(), 1, "backend")?) };
        let found = BACKENDS.iter().find(|(_, known)| *known == tracer.0.backend());
        slot[0] = found.expect("each back end has an id").0 as u32;
        Ok(())
    })
}

/// Queues a baked program on `stream`, once for each index of `x` by `y` by `z`, and returns without waiting.
///
/// `parameters` is a struct in host memory whose members are the program's parameters, in their order. It is
/// copied, and its size is checked. The pointers in it are to GPU memory of the tracer's context. A
/// `raykiln::Filter` takes the room of a pointer, which is not read: the program gets the tracer's filter.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_launch(
    tracer: *const RaykilnTracer,
    program: *const c_char,
    x: u64,
    y: u64,
    z: u64,
    parameters: *const c_void,
    parameters_size: usize,
    stream: *mut c_void,
) -> RaykilnStatus {
    // SAFETY: the caller keeps the header's rules.
    guard(|| unsafe {
        let parameters = array(parameters.cast(), parameters_size, "parameters")?;
        let launch = borrow(tracer, "tracer")?.0.launch(text(program, "program")?, &[x, y, z])?;
        Ok(launch.parameter_bytes(parameters).enqueue(stream)?)
    })
}

/// Frees a tracer. On a GPU, the last of those that share a back end first waits for its own work, and in a context
/// of yours for all the rest.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_tracer_free(tracer: *mut RaykilnTracer) {
    // SAFETY: the caller keeps the header's rules.
    unsafe { arguments::free(tracer) }
}
