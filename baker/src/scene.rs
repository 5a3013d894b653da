//! Plain meshes and instances: what the importer makes and the builder takes.

use std::collections::BTreeMap;

use bytemuck::cast_slice;
use glam::{DAffine3, DVec3};
use raykiln_cache_format::KeyBuilder;
use raykiln_kernels::layout::TriangleTag;
use raykiln_loader::{Camera, Key};
use rayon::prelude::*;

use crate::{Error, centring};

/// A larger coordinate counts as infinite: a few hundred times a scene's size must not overflow.
pub(crate) const MAX_COORDINATE: f32 = 1e34;

/// Everything that is baked.
///
/// ```
/// use raykiln_baker::Baker;
/// use raykiln_baker::scene::{Instance, Mesh, Scene};
/// use raykiln_loader::{Cache, Ray, Tracer};
///
/// let mesh = Mesh::new(vec![[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]], vec![[0, 1, 2]]);
/// let lowered = [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, -2.0]];
/// let scene = Scene::new(vec![mesh], vec![Instance::new(0, lowered)]);
///
/// # let folder = tempfile::tempdir()?;
/// let baked = Baker::new(Cache::open(folder.path())).bake_scene(&scene)?;
/// let hit = Tracer::new(&baked.bundle)?.closest_hit(&Ray::new([0.25, 0.25, 1.0], [0.0, 0.0, -1.0]));
/// assert_eq!(hit.t, 3.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Scene {
    /// The meshes that instances place.
    pub meshes: Vec<Mesh>,
    /// The placements. A hit's `instance` is an index into this.
    pub instances: Vec<Instance>,
    /// The point of the source that has been moved to zero. Instances and cameras are already less this.
    #[doc(hidden)]
    pub origin: DVec3,
    /// The cameras, in the order of their nodes in a depth-first walk.
    #[doc(hidden)]
    pub cameras: Vec<Camera>,
    /// The names of the glTF nodes that place a mesh, by node index.
    #[doc(hidden)]
    pub node_names: BTreeMap<u32, String>,
    /// What the user should know about the result. They are stored in the bundle, so they name no path.
    #[doc(hidden)]
    pub warnings: Vec<String>,
}

impl Scene {
    /// Meshes and their placements, and nothing else.
    pub fn new(meshes: Vec<Mesh>, instances: Vec<Instance>) -> Scene {
        Scene { meshes, instances, ..Scene::default() }
    }

    /// A hash of all that it holds.
    pub(crate) fn key(&self) -> Key {
        let Scene { meshes, instances, origin, cameras, node_names, warnings } = self;
        // `Debug` prints floats exactly and strings unambiguously.
        let key = Key::builder("raykiln plain scene")
            .input(format!("{:?}", (origin, cameras, node_names, warnings)));
        let words = |&Instance { mesh, transform, gltf_node }| {
            let ids = [u64::from(mesh), gltf_node.map_or(u64::MAX, u64::from)];
            transform.to_cols_array().map(f64::to_bits).into_iter().chain(ids)
        };
        let key = key.input(cast_slice(&Vec::from_iter(instances.iter().flat_map(words))));
        let add_mesh =
            |key: KeyBuilder, Mesh { name, vertices, centre, triangles, gltf_mesh, primitives }: &Mesh| {
                let key = if *centre == [0.0; 3] { key } else { key.input(cast_slice(centre)) };
                key.input(format!("{:?}", (name, gltf_mesh, primitives)))
                    .input(cast_slice(vertices))
                    .input(cast_slice(triangles))
            };
        meshes.iter().fold(key, add_mesh).finish()
    }

    /// From the vertices of an instance's mesh, as they are stored, to the scene.
    pub fn placement(&self, instance: &Instance) -> DAffine3 {
        let centre = DVec3::from(self.meshes[instance.mesh as usize].centre);
        DAffine3 { translation: instance.transform.transform_point3(centre), ..instance.transform }
    }

    /// Fails on an index or a transform that is out of range.
    pub(crate) fn check(&self) -> Result<(), Error> {
        for (number, mesh) in self.meshes.iter().enumerate() {
            if mesh.triangles.len() >= TriangleTag::LIMIT {
                return Err(Error::TooLarge { what: "triangles in one mesh", limit: TriangleTag::LIMIT - 1 });
            }
            let runs = mesh.triangles.as_flattened().par_chunks(1 << 16);
            let highest = runs.map(|run| run.iter().fold(0, |highest, &index| index.max(highest))).max();
            let count = mesh.vertices.len();
            if let Some(index) = highest.filter(|&index| index as usize >= count) {
                return Err(Error::BadScene(format!(
                    "mesh {number} uses vertex {index}, but has only {count}"
                )));
            }
        }
        for (number, instance) in self.instances.iter().enumerate() {
            let fault = if instance.mesh as usize >= self.meshes.len() {
                "places a mesh that the scene does not have"
            } else if !instance.transform.to_cols_array().iter().all(|x| x.abs() <= MAX_COORDINATE.into()) {
                "has a transform that is NaN or beyond ±1e34"
            } else {
                continue;
            };
            return Err(Error::BadScene(format!("instance {number} {fault}")));
        }
        Ok(())
    }
}

/// A list of triangles, posed and in its own space.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Mesh {
    /// Its name, or empty.
    pub name: String,
    /// Positions, less `centre`. Triangles with a non-finite one keep their number and are never hit.
    pub vertices: Vec<[f32; 3]>,
    /// Where `vertices` are measured from. [`Mesh::from_f64`] sets it, and otherwise it is zero.
    pub centre: [f64; 3],
    /// Indices into `vertices`, counter-clockwise seen from the front. A hit's `triangle` is an index into this.
    pub triangles: Vec<[u32; 3]>,
    /// The glTF mesh that it came from. Several share one where nodes pose it differently.
    #[doc(hidden)]
    pub gltf_mesh: Option<u32>,
    /// The glTF primitives that gave it at least one triangle, in order.
    #[doc(hidden)]
    pub primitives: Vec<Primitive>,
}

impl Mesh {
    /// A mesh with no name, that did not come from glTF.
    pub fn new(vertices: Vec<[f32; 3]>, triangles: Vec<[u32; 3]>) -> Mesh {
        Mesh { vertices, triangles, ..Mesh::default() }
    }

    /// The same from vertices in `f64`, which keep their precision however far from zero they lie. It fails where the
    /// mesh itself is too wide for its triangles.
    pub fn from_f64(vertices: &[[f64; 3]], triangles: Vec<[u32; 3]>) -> Result<Mesh, Error> {
        let (centre, rounded) = centring::centred(vertices);
        centring::check_resolved(vertices, centre, &triangles)?;
        Ok(Mesh { centre: centre.into(), ..Mesh::new(rounded, triangles) })
    }
}

/// The run of a mesh's triangles that came from one glTF primitive. It ends where the next begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub struct Primitive {
    /// Where the run begins.
    pub first_triangle: u32,
    /// The primitive's index in its glTF mesh.
    pub gltf_primitive: u32,
    /// Its glTF material.
    pub material: Option<u32>,
}

/// One placement of a mesh.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Instance {
    /// An index into [`Scene::meshes`].
    pub mesh: u32,
    /// From the mesh's space to the scene's. It may mirror, shear or flatten.
    #[doc(hidden)]
    pub transform: DAffine3,
    /// The glTF node that places it.
    #[doc(hidden)]
    pub gltf_node: Option<u32>,
}

impl Instance {
    /// Places a mesh by the top three rows of a matrix, whose last column is the translation.
    pub fn new(mesh: u32, rows: [[f64; 4]; 3]) -> Instance {
        let columns = [0, 1, 2, 3].map(|column| rows.map(|row| row[column]));
        Instance { mesh, transform: DAffine3::from_cols_array_2d(&columns), gltf_node: None }
    }
}
