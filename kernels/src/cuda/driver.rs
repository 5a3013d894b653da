//! The CUDA driver's functions and constants that raykiln uses, and finding them.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::LazyLock;

use super::Error;

/// The bare `libcuda.so` may be a toolkit's stub.
const LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
/// The CUDA version that the PTX is generated with.
const LEAST_VERSION: (u32, u32) = (12, 2);

/// A `CUdeviceptr`. Zero is null.
pub type Address = u64;
/// A `CUresult`. It is no enum, as each new driver has more of them.
pub type Status = u32;
/// A context, a module, a kernel, a stream, an event, a pool or a link.
pub type Handle = *mut c_void;

pub const DEVICE_MULTIPROCESSORS: u32 = 16;
pub const DEVICE_HAS_WATCHDOG: u32 = 17;
pub const DEVICE_MAJOR_CAPABILITY: u32 = 75;
pub const DEVICE_MINOR_CAPABILITY: u32 = 76;

pub const KERNEL_SHARED_BYTES: u32 = 1;
pub const KERNEL_LOCAL_BYTES: u32 = 3;
pub const KERNEL_REGISTERS: u32 = 4;

pub const JIT_MAX_REGISTERS: u32 = 0;
pub const JIT_ERROR_LOG: u32 = 5;
pub const JIT_ERROR_LOG_BYTES: u32 = 6;
pub const JIT_INPUT_PTX: u32 = 1;

pub const NOT_CAPTURING: u32 = 0;
pub const RELAXED_CAPTURE: u32 = 2;
pub const NON_BLOCKING_STREAM: u32 = 1;
/// Recording an event, or waiting for it, is a node of the graph that is being captured.
pub const EXTERNAL_EVENT: u32 = 1;
pub const POOL_RELEASE_THRESHOLD: u32 = 4;

/// A `CUmemPoolProps`.
#[repr(C)]
pub struct PoolProperties {
    allocation_kind: u32,
    shared_as: u32,
    location_kind: u32,
    device: c_int,
    defaults: [u64; 9],
}

impl PoolProperties {
    pub fn on_device(device: c_int) -> Self {
        const PINNED: u32 = 1;
        const DEVICE: u32 = 1;
        PoolProperties {
            allocation_kind: PINNED,
            shared_as: 0,
            location_kind: DEVICE,
            device,
            defaults: [0; 9],
        }
    }
}

macro_rules! functions {
    ($($name:ident($($parameter:ty),*);)*) => {
        #[allow(non_snake_case, clippy::type_complexity, reason = "they are the driver's")]
        pub struct Table {
            /// The newest CUDA that the driver supports.
            pub version: (u32, u32),
            $(pub $name: unsafe extern "C" fn($($parameter),*) -> Status,)*
        }

        /// # Safety
        /// The library must be the driver's.
        unsafe fn look_up(library: &'static libloading::Library, version: (u32, u32)) -> Option<Table> {
            // SAFETY: each symbol has the type that is declared for it.
            Some(Table { version, $($name: *unsafe { library.get(stringify!($name)) }.ok()?,)* })
        }
    };
}

functions! {
    cuInit(u32);
    cuGetErrorName(Status, *mut *const c_char);
    cuGetErrorString(Status, *mut *const c_char);
    cuDeviceGetCount(*mut c_int);
    cuDeviceGet(*mut c_int, c_int);
    cuDeviceGetName(*mut c_char, c_int, c_int);
    cuDeviceGetAttribute(*mut c_int, u32, c_int);
    cuDevicePrimaryCtxRetain(*mut Handle, c_int);
    cuDevicePrimaryCtxRelease_v2(c_int);
    cuCtxGetDevice(*mut c_int);
    cuCtxPushCurrent_v2(Handle);
    cuCtxPopCurrent_v2(*mut Handle);

    cuLinkCreate_v2(u32, *mut u32, *mut *mut c_void, *mut Handle);
    cuLinkAddData_v2(Handle, u32, *mut c_void, usize, *const c_char, u32, *mut u32, *mut *mut c_void);
    cuLinkComplete(Handle, *mut *mut c_void, *mut usize);
    cuLinkDestroy(Handle);
    cuModuleLoadData(*mut Handle, *const c_void);
    cuModuleUnload(Handle);
    cuModuleGetGlobal_v2(*mut Address, *mut usize, Handle, *const c_char);
    cuModuleGetFunction(*mut Handle, Handle, *const c_char);
    cuFuncGetAttribute(*mut c_int, u32, Handle);
    cuOccupancyMaxActiveBlocksPerMultiprocessor(*mut c_int, Handle, c_int, usize);
    cuLaunchKernel(Handle, u32, u32, u32, u32, u32, u32, u32, Handle, *mut *mut c_void, *mut *mut c_void);
    cuLaunchCooperativeKernel(Handle, u32, u32, u32, u32, u32, u32, u32, Handle, *mut *mut c_void);

    cuMemGetInfo_v2(*mut usize, *mut usize);
    cuMemAlloc_v2(*mut Address, usize);
    cuMemFree_v2(Address);
    cuMemHostAlloc(*mut *mut c_void, usize, u32);
    cuMemFreeHost(*mut c_void);
    cuMemcpyHtoDAsync_v2(Address, *const c_void, usize, Handle);
    cuMemcpyDtoHAsync_v2(*mut c_void, Address, usize, Handle);
    cuMemcpyDtoDAsync_v2(Address, Address, usize, Handle);
    cuMemsetD8Async(Address, u8, usize, Handle);
    cuMemsetD32Async(Address, u32, usize, Handle);
    cuMemPoolCreate(*mut Handle, *const PoolProperties);
    cuMemPoolSetAttribute(Handle, u32, *mut c_void);
    cuMemPoolDestroy(Handle);
    cuMemAllocFromPoolAsync(*mut Address, usize, Handle, Handle);
    cuMemFreeAsync(Address, Handle);

    cuStreamCreate(*mut Handle, u32);
    cuStreamDestroy_v2(Handle);
    cuStreamSynchronize(Handle);
    cuStreamWaitEvent(Handle, Handle, u32);
    cuStreamIsCapturing(Handle, *mut u32);
    cuThreadExchangeStreamCaptureMode(*mut u32);
    cuEventCreate(*mut Handle, u32);
    cuEventDestroy_v2(Handle);
    cuEventRecordWithFlags(Handle, Handle, u32);
    cuEventSynchronize(Handle);
    cuEventElapsedTime(*mut f32, Handle, Handle);
}

/// Loads the driver's library, once.
pub fn table() -> Result<&'static Table, Error> {
    static TABLE: LazyLock<Result<Table, Error>> = LazyLock::new(load);
    TABLE.as_ref().map_err(Clone::clone)
}

fn load() -> Result<Table, Error> {
    // SAFETY: loading runs only the library's own initialisers, and it is never unloaded. The function has this type,
    // and writes one integer.
    unsafe {
        let library = Box::leak(Box::new(libloading::Library::new(LIBRARY).or(Err(Error::NoDriver))?));
        let tell_version = library.get::<unsafe extern "C" fn(*mut u32) -> Status>("cuDriverGetVersion");
        let mut number = 0;
        if !tell_version.is_ok_and(|tell| tell(&mut number) == 0) {
            return Err(Error::NoDriver);
        }
        let version @ (major, minor) = (number / 1000, number % 1000 / 10);
        look_up(library, version).filter(|_| version >= LEAST_VERSION).ok_or(Error::OldDriver(major, minor))
    }
}

pub fn check(table: &Table, call: &'static str, status: Status) -> Result<(), Error> {
    const OUT_OF_MEMORY: Status = 2;
    const NO_DEVICE: Status = 100;
    match status {
        0 => Ok(()),
        OUT_OF_MEMORY => Err(Error::OutOfMemory),
        NO_DEVICE => Err(Error::NoDevice(0)),
        _ => Err(Error::Driver { call, cause: describe(table, status) }),
    }
}

fn describe(table: &Table, status: Status) -> String {
    let [words, name] = [table.cuGetErrorString, table.cuGetErrorName].map(|tell| {
        let mut text = std::ptr::null();
        // SAFETY: where the driver knows the status, it writes a pointer to a constant string.
        unsafe { (tell(status, &mut text) == 0).then(|| CStr::from_ptr(text).to_string_lossy()) }
    });
    let known = words.zip(name).map(|(words, name)| format!("{words} ({name})"));
    // A fault in a kernel or the hardware, or the watchdog's timeout.
    let ends_context = matches!(status, 214 | 220 | 226 | 700 | 702 | 710 | 714..=719 | 721);
    let consequence = "; that has ended the CUDA context, so the process must start again";
    known.unwrap_or_else(|| format!("error {status}")) + if ends_context { consequence } else { "" }
}

/// Calls a function of the driver, naming it in any error.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        match $crate::cuda::driver::table() {
            Ok(table) => $crate::cuda::driver::check(table, stringify!($function), (table.$function)($($argument),*)),
            Err(error) => Err(error),
        }
    };
}
pub(super) use call as driver;
