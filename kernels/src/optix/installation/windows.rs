//! The driver as Windows has it: OptiX lies beside its OpenGL library, in a folder that only the registry names.

use std::path::{Path, PathBuf};

use windows_registry::LOCAL_MACHINE;

const LIBRARY: &str = "nvoptix.dll";
const DISPLAY_ADAPTERS: &str =
    r"SYSTEM\CurrentControlSet\Control\Class\{4d36e968-e325-11ce-bfc1-08002be10318}";

/// The version and the library of the newest driver that has one. A card that was taken out leaves its own behind.
fn newest() -> Option<(String, PathBuf)> {
    let adapters = LOCAL_MACHINE.open(DISPLAY_ADAPTERS).ok()?;
    let installed = |name: String| {
        let adapter = adapters.open(name).ok()?;
        let open_gl = adapter.get_multi_string("OpenGLDriverName").ok()?;
        let library = Path::new(open_gl.first()?).with_file_name(LIBRARY);
        (library.is_absolute() && library.is_file())
            .then_some((adapter.get_string("DriverVersion").ok()?, library))
    };
    let numbers = |version: &str| Vec::from_iter(version.split('.').map(|number| number.parse::<u32>().ok()));
    adapters.keys().ok()?.filter_map(installed).max_by_key(|(version, _)| numbers(version))
}

pub fn library() -> PathBuf {
    newest().map_or(LIBRARY.into(), |(_, library)| library)
}

/// The driver's release, such as `32.0.15.8097`, which OptiX's compiled code is tied to. CUDA does not tell it.
pub fn driver_version() -> Option<String> {
    newest().map(|(version, _)| version)
}
