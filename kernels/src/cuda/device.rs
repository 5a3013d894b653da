//! Finding a GPU. Nothing here creates a context.

use std::ffi::CStr;

use super::Error;
use super::driver::{self, driver};

/// The architecture that the PTX is generated for.
pub const LEAST_ARCHITECTURE: u32 = 70;

/// A GPU that can run the kernels.
#[derive(Clone, Debug)]
pub struct Device {
    pub(super) handle: i32,
    /// What the driver calls it.
    pub name: String,
    /// Ten times its major compute capability, plus the minor: 90 for `sm_90`.
    pub architecture: u32,
    /// How many streaming multiprocessors it has.
    pub multiprocessors: u32,
    /// The newest CUDA that its driver supports.
    pub cuda_version: (u32, u32),
    /// Whether it drives a display, and so kills a kernel that runs for seconds.
    pub has_watchdog: bool,
}

impl Device {
    /// Starts the driver, and describes the GPU with this number.
    pub fn open(ordinal: u32) -> Result<Device, Error> {
        start_driver()?;
        let (mut count, mut handle) = (0, 0);
        // SAFETY: the driver has started, and writes one integer in each call.
        unsafe {
            driver!(cuDeviceGetCount(&mut count))?;
            if ordinal >= count as u32 {
                return Err(Error::NoDevice(ordinal));
            }
            driver!(cuDeviceGet(&mut handle, ordinal as i32))?;
        }
        Device::describe(handle)
    }

    /// The driver must have started.
    pub(super) fn describe(handle: i32) -> Result<Device, Error> {
        let attribute = |attribute| {
            let mut value = 0;
            // SAFETY: the driver checks the handle, and writes one integer.
            unsafe { driver!(cuDeviceGetAttribute(&mut value, attribute, handle)) }.map(|()| value as u32)
        };
        let mut name = [0u8; 256];
        // SAFETY: the driver writes no more than the length given.
        unsafe { driver!(cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32, handle))? };
        let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned();

        let architecture =
            10 * attribute(driver::DEVICE_MAJOR_CAPABILITY)? + attribute(driver::DEVICE_MINOR_CAPABILITY)?;
        if architecture < LEAST_ARCHITECTURE {
            return Err(Error::OldDevice { name, architecture });
        }
        let multiprocessors = attribute(driver::DEVICE_MULTIPROCESSORS)?;
        let has_watchdog =
            attribute(driver::DEVICE_HAS_WATCHDOG)? != 0 || raykiln_cache_format::pretends("watchdog");
        Ok(Device {
            handle,
            name,
            architecture,
            multiprocessors,
            cuda_version: driver::table()?.version,
            has_watchdog,
        })
    }
}

pub(super) fn start_driver() -> Result<(), Error> {
    // SAFETY: this may be called any number of times, from any thread.
    unsafe { driver!(cuInit(0)) }
}
