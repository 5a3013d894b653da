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
mod choice;
mod error;
mod lazy;
mod near_names;
#[cfg(feature = "optix")]
pub mod optix;
#[cfg(feature = "cuda")]
pub mod program;
mod query;
mod report;
#[cfg(feature = "cuda")]
pub mod targets;
mod tracer;
mod world;

pub use bundle::{
    Bundle, Cache, Camera, Catalog, GltfIds, InstanceInfo, MaterialInfo, MeshInfo, NodeInfo, Projection,
    Sample, Selector,
};
pub use choice::Backend;
pub use error::Error;
pub use query::{
    AllHits, ClosestPoint, Cull, Filter, FilterBuilder, Grid, Outcome, Pattern, Points, Query, Sight,
    SightRays, field_named,
};
pub use raykiln_cache_format::parts::Triangles;
pub use raykiln_cache_format::{Error as FileError, Fault, Key};
pub use raykiln_kernels::field::{Field, Scalar};
pub use raykiln_kernels::source::{PoseForm, Poses, RayArrays, RaySource, Series};
pub use raykiln_kernels::{Hit, Kind, Phases, Ray, Ray64, Surface};
pub use report::{Counters, PartOrigin, PartReport, Report};
pub use tracer::{Tracer, TracerBuilder};
pub use world::{NewBody, World};
#[cfg(feature = "cuda")]
pub use {query::DeviceQuery, raykiln_kernels::cuda::Error as CudaError};
