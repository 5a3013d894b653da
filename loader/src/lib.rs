//! Maps a baked bundle and traces rays through it at once.
//!
//! ```
//! use raykiln_loader::{Bundle, Ray, Tracer};
//!
//! # std::env::set_current_dir("../tests/golden/0.1").unwrap();
//! let bundle = Bundle::open("cube.rkb")?;
//! let tracer = Tracer::new(&bundle)?;
//! let hits = tracer.closest_hits(&[Ray::new([0.5, 5.0, 0.0], [0.0, -1.0, 0.0])])?;
//! assert_eq!(hits[0].t, 4.0);
//! # Ok::<(), raykiln_loader::Error>(())
//! ```

mod backend;
mod bundle;
mod cache;
mod catalog;
mod cpu;
#[cfg(feature = "cust")]
mod cust;
mod error;
#[doc(hidden)]
pub mod format;
mod geometry;
#[cfg(feature = "cuda")]
#[doc(hidden)]
pub mod gpu;
mod mapped_bvh;
mod metadata;
#[cfg(feature = "optix")]
pub mod optix;
#[cfg(feature = "cuda")]
pub mod program;
mod query;
mod report;
mod sight;
mod start;
mod tracer;

pub use backend::Backend;
pub use bundle::Bundle;
pub use cache::Cache;
pub use catalog::{Catalog, InstanceInfo, MeshInfo};
pub use error::Error;
pub use geometry::Triangles;
#[cfg(feature = "cuda")]
pub use gpu::DeviceQuery;
#[doc(hidden)]
pub use mapped_bvh::MappedBvh;
pub use metadata::{Camera, GltfIds, Projection};
pub use query::{Outcome, Query};
pub use raykiln_cache_format::{Error as FileError, Fault, Key};
#[cfg(feature = "cuda")]
pub use raykiln_kernels::cuda::Error as CudaError;
pub use raykiln_kernels::field::{Field, Scalar};
pub use raykiln_kernels::source::RaySource;
pub use raykiln_kernels::{Hit, Kind, Ray, Ray64};
pub use report::{Counters, PartOrigin, PartReport, Phases, Report};
pub use sight::Sight;
pub use start::TracerBuilder;
pub use tracer::Tracer;
