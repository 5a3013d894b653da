//! The `raykiln` command, which the wheel installs as a script.

use std::ffi::OsString;

use pyo3::prelude::*;

/// Only `raykiln_command` may call this.
#[pyfunction]
pub fn run_command(arguments: Vec<OsString>) -> u8 {
    // SAFETY: that script imports nothing that starts a thread.
    unsafe { raykiln_baker::cli::main(arguments) }
}
