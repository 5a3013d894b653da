//! The GPU and driver that OptiX's parts are tied to.

use raykiln_cache_format::Section;
use raykiln_cache_format::parts::MACHINE;

use super::installation::driver_version;
use crate::cuda::Device;

/// A GPU and its driver, in words. It is in the key of every OptiX target part.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Machine(pub String);

impl Machine {
    /// This one. It needs no context.
    pub fn of(device: &Device) -> Machine {
        let (major, minor) = device.cuda_version;
        let driver = driver_version().unwrap_or_else(|| format!("for CUDA {major}.{minor}"));
        Machine(format!("{} (sm_{}), driver {driver}", device.name, device.architecture))
    }

    pub(super) fn section(&self) -> Section {
        Section::new(&MACHINE, self.0.clone().into_bytes())
    }
}
