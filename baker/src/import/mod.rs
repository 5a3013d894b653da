//! Reading glTF: its options and its errors. `docs/gltf.md` lists what is supported.
//!
//! ```
//! use raykiln_baker::Baker;
//! use raykiln_baker::import::{ImportOptions, Origin};
//!
//! # let (file, folder) = (raykiln_fixtures::path("cube.glb"), tempfile::tempdir()?);
//! # let baker = Baker::new(raykiln_loader::Cache::open(folder.path()));
//! let mut options = ImportOptions::default();
//! options.origin = Origin::At([10.0, 0.0, 0.0]);
//! let bundle = baker.bake_gltf(file, &options)?.bundle;
//! assert_eq!(bundle.bounds(), Some([[-11.0, -1.0, -1.0], [-9.0, 1.0, 1.0]]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod accessor;
mod assemble;
mod attributes;
mod buffers;
mod camera;
mod confinement;
mod container;
mod document;
mod draco;
mod error;
mod extensions;
mod extent;
mod files;
mod fingerprint;
mod header;
mod hierarchy;
mod json;
mod limits;
mod mesh;
mod meshopt;
mod objects;
mod options;
mod parallel;
mod pose;
mod primitive;
mod reader;
mod source;
mod topology;
mod transform;
mod warnings;

pub use error::{ErrorKind, ImportError};
pub(crate) use fingerprint::Fingerprint;
pub use options::{ImportOptions, Origin, ParseOriginError};
#[doc(hidden)]
pub use source::Source;
