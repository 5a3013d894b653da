//! What can be asked: a kind, a source of rays, a filter, and the fields to write.

mod all_hits;
mod compass;
#[cfg(feature = "cuda")]
mod device;
mod fields;
mod filter;
mod host;
mod pattern;
mod sight;

pub use all_hits::AllHits;
#[cfg(feature = "cuda")]
pub use device::DeviceQuery;
pub(crate) use fields::check_fields;
pub use fields::field_named;
pub use filter::{Cull, Filter, FilterBuilder};
pub use host::{Outcome, Query};
pub use pattern::Pattern;
pub use sight::Sight;
