//! Whole bundles under poses, and a small tree over them that is built again when they move.

mod change;
mod extent;
mod posed;
mod records;
mod search;
mod tree;

pub use change::Change;
pub use extent::Extent;
pub(crate) use posed::{combined, inverse, sizes_times};
pub use records::{Fork, Kin, MAX_BODIES, OWN_TIER, Posed, Seat, Standing, Tier, World, tier_and_slot};
pub(crate) use search::Search;
pub use tree::plant;
