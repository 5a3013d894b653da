//! What can be asked: a kind, a source of rays, a filter, and the fields to write.

mod all_hits;
#[cfg(feature = "cuda")]
mod device;
mod fields;
mod filter;
mod host;
mod sight;

pub use all_hits::AllHits;
#[cfg(feature = "cuda")]
pub use device::DeviceQuery;
pub(crate) use fields::check_fields;
pub use fields::field_named;
pub use filter::{Cull, Filter, FilterBuilder};
pub use host::{Outcome, Query};
pub use sight::Sight;
