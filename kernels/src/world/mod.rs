//! Whole bundles under poses, and a small tree over them that is built again when they move.

mod change;
mod extent;
mod posed;
mod records;
mod trees;
mod view;

pub use change::Change;
pub use extent::Extent;
pub use records::{Kin, MAX_BODIES, OWN_TIER, Posed, Seat, Standing, tier_and_slot};
pub use trees::Trees;
pub use view::{Tier, World};
