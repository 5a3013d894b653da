//! Target parts: what one GPU and driver make of a bundle's portable parts. They are only shortcuts.
//!
//! A tracer finds or makes its own as it starts. A baker lists them with [`wanted`], and makes them ahead.

pub(crate) mod cuda;
mod finder;
#[cfg(feature = "optix")]
pub(crate) mod optix;
mod wanted;
#[cfg(feature = "optix")]
mod workshop;

pub use cuda::load_module;
pub use finder::PartFinder;
pub use wanted::{TargetPart, wanted, wanted_for_cuda};
