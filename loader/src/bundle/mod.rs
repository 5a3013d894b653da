//! A baked scene: where it is kept, how it is mapped, and what it remembers of its source.

mod cache;
mod catalog;
mod globs;
mod mapped;
mod materials;
mod metadata;
mod nodes;
mod sampling;
mod selector;
#[cfg(test)]
mod tests;
mod watch;

pub use cache::Cache;
pub use catalog::{Catalog, InstanceInfo, MeshInfo};
pub use mapped::Bundle;
pub use materials::MaterialInfo;
pub use metadata::{Camera, GltfIds, Projection};
pub use nodes::NodeInfo;
pub use sampling::Sample;
pub use selector::Selector;
