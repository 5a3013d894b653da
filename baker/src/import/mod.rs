//! Reading glTF, OBJ, PLY and STL: its options and its errors. `docs/gltf.md` and `docs/meshes.md` list what is supported.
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

mod baked_file;
mod companions;
mod confinement;
mod digests;
mod extent;
mod fault;
mod file;
mod files;
mod fingerprint;
mod format;
mod gltf;
mod limits;
mod mesh_file;
mod model;
mod obj;
mod options;
mod parallel;
mod ply;
mod polygons;
mod reading;
mod selection;
mod stl;
mod text;
mod warnings;

pub use self::baked_file::{SCENE_EXTENSIONS, is_bundle};
pub(crate) use self::digests::Memory;
pub(crate) use self::fingerprint::Fingerprint;
pub use self::format::is_no_scene;
pub use self::options::{ImportOptions, Origin, ParseOriginError};
pub use self::ply::PlyPoints;
pub(crate) use self::reading::Reading;
pub use self::reading::SceneFile;
pub use crate::error::{ErrorKind, ImportError};
