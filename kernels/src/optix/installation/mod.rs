//! Where the driver keeps OptiX, and which release it is.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use unix::{driver_version, library};
#[cfg(windows)]
pub use windows::{driver_version, library};
