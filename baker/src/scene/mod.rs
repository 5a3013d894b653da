//! Plain meshes and instances: what the importer makes and the builder takes.

mod centring;
mod draft;
mod image;
mod key;
mod look;
mod nodes;
mod outline;
mod renumbering;
mod shading;

use std::collections::BTreeMap;

use glam::{DAffine3, DVec3, Vec3A};
use raykiln_cache_format::parts::tree::TriangleTag;
use raykiln_loader::Camera;
use rayon::prelude::*;

pub(crate) use self::draft::{Draft, FirstIds};
pub(crate) use self::image::Header;
pub use self::image::Image;
pub use self::look::{AlphaMode, Look, Map, Wrap};
pub use self::nodes::Node;
pub(crate) use self::outline::Outline;
pub(crate) use self::renumbering::renumbered;
pub use self::shading::Shading;
pub(crate) use self::shading::linear;
use crate::Error;

/// A larger coordinate counts as infinite: a few hundred times a scene's size must not overflow.
pub(crate) const MAX_COORDINATE: f32 = 1e34;

pub(crate) fn is_finite(position: [f32; 3]) -> bool {
    Vec3A::from(position).abs().cmple(Vec3A::splat(MAX_COORDINATE)).all()
}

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
    pub origin: [f64; 3],
    /// The cameras, in the order of their nodes in a depth-first walk.
    pub cameras: Vec<Camera>,
    /// The source's nodes, also those that place no mesh, each after its parent; or none.
    pub nodes: Vec<Node>,
    /// The names of the nodes that have one, by node index.
    pub node_names: BTreeMap<u32, String>,
    /// The source's materials, or none. A primitive's `material` is an index into this.
    pub materials: Vec<Material>,
    /// What the user should know about the result. They are stored in the bundle, so they name no path.
    pub warnings: Vec<String>,
    /// Whether the bundle is to give shading normals, texture coordinates and colours.
    pub keeps_attributes: bool,
    /// Whether its colours would be wrong, as their images were not read.
    pub(crate) lacks_color_maps: bool,
}

impl Scene {
    /// Meshes and their placements, and nothing else.
    pub fn new(meshes: Vec<Mesh>, instances: Vec<Instance>) -> Scene {
        Scene { meshes, instances, ..Scene::default() }
    }

    /// From the vertices of an instance's mesh, as they are stored, to the scene.
    pub(crate) fn placement(&self, instance: &Instance) -> DAffine3 {
        let centre = DVec3::from(self.meshes[instance.mesh as usize].centre);
        DAffine3 { translation: instance.transform.transform_point3(centre), ..instance.transform }
    }

    pub(crate) fn translate(&mut self, offset: DVec3) {
        for instance in &mut self.instances {
            instance.transform.translation += offset;
        }
        for camera in &mut self.cameras {
            camera.eye = (DVec3::from(camera.eye) + offset).into();
        }
    }

    /// Fails on an index of a mesh that is out of range.
    pub(crate) fn check_meshes(&self) -> Result<(), Error> {
        for (number, mesh) in self.meshes.iter().enumerate() {
            if mesh.triangles.len() >= TriangleTag::LIMIT {
                return Err(Error::TooLarge { what: "triangles in one mesh", limit: TriangleTag::LIMIT - 1 });
            }
            let runs = mesh.triangles.as_flattened().par_chunks(1 << 16);
            let highest = runs.map(|run| run.iter().fold(0, |highest, &index| index.max(highest))).max();
            let count = mesh.vertices.len();
            let starts = Vec::from_iter(mesh.primitives.iter().map(|run| run.first_triangle as usize));
            let is_divided = starts.first().is_none_or(|&first| first == 0)
                && starts.iter().chain([&mesh.triangles.len()]).is_sorted_by(|a, b| a < b);
            return Err(Error::BadScene(match highest.filter(|&index| index as usize >= count) {
                Some(index) => format!("mesh {number} uses vertex {index}, but has only {count}"),
                None if mesh.shading.lengths().iter().any(|&own| own != 0 && own != count) => {
                    format!("the shading of mesh {number} is not for its {count} vertices")
                }
                None if ![0, mesh.triangles.len()].contains(&mesh.polygons.len()) => {
                    format!("the polygons of mesh {number} are not one for each triangle")
                }
                None if !mesh.centre.iter().all(|x| x.is_finite()) => {
                    format!("the centre of mesh {number} is not finite")
                }
                None if is_divided => continue,
                None => format!("the primitives of mesh {number} do not divide its triangles"),
            }));
        }
        self.check_materials()
    }

    /// Fails on an index or a transform of an instance or a node that is out of range.
    pub(crate) fn check_instances(&self) -> Result<(), Error> {
        if !self.origin.iter().all(|x| x.is_finite()) {
            return Err(Error::BadScene("the origin is not finite".into()));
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
        nodes::check(&self.nodes, self.instances.iter().map(|instance| instance.source_node))
    }

    /// Fails where a triangle has no place, for a tree that must hold every one. Its indices have been checked.
    pub(crate) fn check_is_finite(&self) -> Result<(), Error> {
        for (number, Mesh { vertices, triangles, .. }) in self.meshes.iter().enumerate() {
            let used = triangles.as_flattened().par_iter();
            if let Some(vertex) = used.find_first(|&&index| !is_finite(vertices[index as usize])) {
                return Err(Error::BadScene(format!(
                    "vertex {vertex} of mesh {number} is not finite, and a deformable bundle needs each one's place at rest"
                )));
            }
        }
        Ok(())
    }

    fn check_materials(&self) -> Result<(), Error> {
        if let Some(index) = self.materials.iter().position(|material| !material.look.is_finite()) {
            return Err(Error::BadScene(format!("material {index} has a number that is not finite")));
        }
        let used = self.meshes.iter().flat_map(|mesh| &mesh.primitives).filter_map(|run| run.material);
        match (used.max(), self.materials.len()) {
            (Some(index), count @ 1..) if index as usize >= count => Err(Error::BadScene(format!(
                "a primitive uses material {index}, but the scene has only {count}"
            ))),
            _ => Ok(()),
        }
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
    /// The source's mesh that it came from. Several share one where nodes pose it differently.
    pub source_mesh: Option<u32>,
    /// The source's primitives that gave it at least one triangle, in order; or none.
    pub primitives: Vec<Primitive>,
    /// For each triangle, the source's polygon that it is a part of; or none, where that is the triangle's own number.
    pub polygons: Vec<u32>,
    /// What its vertices have besides.
    pub shading: Shading,
}

impl Mesh {
    /// A mesh with no name, that came from no file.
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

/// The run of a mesh's triangles that came from one primitive of the source. It ends where the next begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Primitive {
    /// Where the run begins.
    pub first_triangle: u32,
    /// The primitive's index in the source's mesh.
    pub source_primitive: u32,
    /// The source's material.
    pub material: Option<u32>,
}

impl Primitive {
    /// The run that begins at `first_triangle`.
    pub fn new(first_triangle: u32, source_primitive: u32, material: Option<u32>) -> Primitive {
        Primitive { first_triangle, source_primitive, material }
    }
}

/// One of the source's materials.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Material {
    /// Its name, or empty.
    pub name: String,
    /// Whether a viewer shows its back faces too.
    pub double_sided: bool,
    /// An import gives only as much of it as the bake needs.
    pub look: Look,
}

impl Material {
    /// A white and opaque one with this name, which may be empty.
    pub fn new(name: &str, double_sided: bool) -> Material {
        Material { name: name.to_owned(), double_sided, look: Look::PLAIN }
    }
}

/// One placement of a mesh.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Instance {
    /// An index into [`Scene::meshes`].
    pub mesh: u32,
    /// From the mesh's space to the scene's. It may mirror, shear or flatten.
    pub(crate) transform: DAffine3,
    /// The source's node that places it.
    pub source_node: Option<u32>,
}

impl Instance {
    /// Places a mesh by the top three rows of a matrix, whose last column is the translation.
    pub fn new(mesh: u32, rows: [[f64; 4]; 3]) -> Instance {
        let columns = [0, 1, 2, 3].map(|column| rows.map(|row| row[column]));
        Instance { mesh, transform: DAffine3::from_cols_array_2d(&columns), source_node: None }
    }

    /// Its matrix, as [`Instance::new`] takes it.
    pub fn rows(&self) -> [[f64; 4]; 3] {
        [0, 1, 2].map(|row| self.transform.to_cols_array_2d().map(|column| column[row]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn primitives_must_divide_their_mesh() {
        let is_accepted = |starts: &[u32]| {
            let primitives = starts.iter().map(|&start| Primitive::new(start, 0, None)).collect();
            let mesh = Mesh { primitives, ..Mesh::new(vec![[0.0; 3]], vec![[0; 3]; 3]) };
            Scene::new(vec![mesh], Vec::new()).check_meshes().is_ok()
        };
        assert_eq!([&[][..], &[0], &[0, 2]].map(is_accepted), [true; 3]);
        assert_eq!([&[1][..], &[0, 0], &[0, 2, 1], &[0, 3]].map(is_accepted), [false; 4]);
    }

    #[test]
    fn materials_are_all_listed_or_none() {
        let is_accepted = |count| {
            let primitives = vec![Primitive::new(0, 0, Some(1))];
            let mesh = Mesh { primitives, ..Mesh::new(vec![[0.0; 3]], vec![[0; 3]]) };
            let materials = vec![Material::default(); count];
            Scene { materials, ..Scene::new(vec![mesh], Vec::new()) }.check_meshes().is_ok()
        };
        assert_eq!([0, 1, 2].map(is_accepted), [true, false, true]);
    }
}
