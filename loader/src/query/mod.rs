//! What can be asked: a kind, a source of rays, and the fields to write.

#[cfg(feature = "cuda")]
mod device;
mod host;
mod sight;

#[cfg(feature = "cuda")]
pub use device::DeviceQuery;
pub use host::{Outcome, Query};
pub use sight::Sight;
