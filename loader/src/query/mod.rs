//! What can be asked: a kind, a source of rays, a filter, and the fields to write.

mod all_hits;
mod compass;
mod cull;
#[cfg(feature = "cuda")]
mod device;
mod fields;
mod filter;
mod host;
mod pattern;
mod points;
mod recipe;
mod sight;

pub use all_hits::AllHits;
pub use cull::Cull;
#[cfg(feature = "cuda")]
pub use device::DeviceQuery;
pub use fields::field_named;
pub(crate) use fields::{check_fields, check_source};
pub(crate) use filter::Scope;
pub use filter::{Filter, FilterBuilder};
pub use host::{Outcome, Query};
pub use pattern::Pattern;
pub use points::{ClosestPoint, Grid, Points};
pub(crate) use recipe::{Recipe, sieve_of};
pub use sight::{Sight, SightRays};
