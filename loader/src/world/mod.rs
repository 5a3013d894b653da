//! Baked bundles under poses, which move with nothing baked again.

mod bodies;
mod new_body;
mod start;

pub use bodies::World;
pub use new_body::NewBody;
