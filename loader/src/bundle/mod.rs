//! A baked scene: where it is kept, how it is mapped, and what it remembers of its source.

mod cache;
mod catalog;
mod mapped;
mod metadata;

pub use cache::Cache;
pub use catalog::{Catalog, InstanceInfo, MeshInfo};
pub use mapped::Bundle;
pub use metadata::{Camera, GltfIds, Projection};
