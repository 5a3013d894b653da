//! The records of each kind of part, with the code that writes and reads them. `docs/format.md` describes them.

pub mod alpha;
pub mod attributes;
pub mod cuda_pipeline;
mod deformable;
mod mapped_bvh;
pub mod optix_accel;
pub mod optix_modules;
pub mod optix_options;
pub mod packs;
pub mod polygons;
pub mod program;
pub mod scene;
mod scene_view;
pub mod signature;
mod soundness;
pub mod surfaces;
pub mod texture;
pub mod tree;
mod triangles;

pub use deformable::{Deformable, VertexRun};
pub use mapped_bvh::{Checking, MappedBvh};
pub use scene_view::SceneView;
pub use triangles::{Traced, Triangles};

/// The GPU and driver that a part is tied to, in words. A cache knows a target part by this section or by
/// [`cuda_pipeline::ARCHITECTURE`], and keeps it although no entry lists it.
pub const MACHINE: crate::SectionFormat<u8> = crate::SectionFormat::optional("machine", 1);
