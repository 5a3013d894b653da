//! A catalog's lists as C reads them, with the memory that they point into.

use std::ffi::{CString, c_char};
use std::sync::{Arc, OnceLock};

use raykiln_cache_format::parts::scene::NONE;
use raykiln_loader::{Bundle, Catalog, Error, Triangles};

/// One node of the scene.
#[repr(C)]
pub struct RaykilnNode {
    /// What patterns match: its name; else that of the mesh it places; else empty.
    pub name: *const c_char,
    /// Its index in the source.
    pub index: u32,
    /// Its parent's index, or `RAYKILN_NO_ID`.
    pub parent: u32,
    /// How many ancestors it has.
    pub depth: u32,
    /// How many instances it places itself.
    pub instances: u32,
}

/// One material of the source.
#[repr(C)]
pub struct RaykilnMaterial {
    /// Its name, or empty.
    pub name: *const c_char,
    /// 1 where it is `doubleSided`, else 0.
    pub double_sided: u32,
}

/// One placement of a mesh.
#[repr(C)]
pub struct RaykilnInstance {
    /// The rows of the matrix from the mesh's space to the scene's, less the origin.
    pub transform: [[f64; 4]; 3],
    /// An index into what `raykiln_bundle_meshes` gives.
    pub mesh: u32,
    /// The node that places it, or `RAYKILN_NO_ID`.
    pub node: u32,
}

/// A mesh's triangles, in the source's order. Their corners are exactly the source's; vertices are numbered anew.
#[repr(C)]
pub struct RaykilnMesh {
    /// Its name, or empty.
    pub name: *const c_char,
    /// Three coordinates for each vertex.
    pub vertices: *const f32,
    /// How many vertices there are.
    pub vertex_count: usize,
    /// Three vertices for each triangle.
    pub triangles: *const u32,
    /// How many triangles there are.
    pub triangle_count: usize,
}

/// Each is made when first asked for.
#[derive(Default)]
pub struct Listings {
    nodes: OnceLock<(Vec<RaykilnNode>, Pointees)>,
    materials: OnceLock<(Vec<RaykilnMaterial>, Pointees)>,
    instances: OnceLock<(Vec<RaykilnInstance>, Pointees)>,
    meshes: OnceLock<(Vec<RaykilnMesh>, Pointees)>,
}

#[derive(Default)]
struct Pointees {
    names: Vec<CString>,
    triangles: Vec<Arc<Triangles>>,
}

impl Pointees {
    /// A zero within a name would end it. As `?` it still matches.
    fn name(&mut self, name: &str) -> *const c_char {
        self.names.push_mut(CString::new(name.replace('\0', "?")).unwrap_or_default()).as_ptr()
    }
}

fn listed<'a, T>(
    slot: &'a OnceLock<(Vec<T>, Pointees)>,
    bundle: &Bundle,
    list: impl FnOnce(&Catalog, &mut Pointees) -> Result<Vec<T>, Error>,
) -> Result<&'a [T], Error> {
    if let Some((records, _)) = slot.get() {
        return Ok(records);
    }
    let mut pointees = Pointees::default();
    let records = list(&bundle.catalog()?, &mut pointees)?;
    bundle.check_unchanged()?;
    Ok(&slot.get_or_init(|| (records, pointees)).0)
}

impl Listings {
    pub fn nodes(&self, bundle: &Bundle) -> Result<&[RaykilnNode], Error> {
        listed(&self.nodes, bundle, |catalog, pointees| {
            let records = catalog.nodes()?.into_iter().map(|node| RaykilnNode {
                name: pointees.name(node.name),
                index: node.index,
                parent: node.parent.unwrap_or(NONE),
                depth: node.depth,
                instances: node.instances,
            });
            Ok(records.collect())
        })
    }

    pub fn materials(&self, bundle: &Bundle) -> Result<&[RaykilnMaterial], Error> {
        listed(&self.materials, bundle, |catalog, pointees| {
            let records = catalog.materials()?.into_iter().map(|material| RaykilnMaterial {
                name: pointees.name(material.name),
                double_sided: material.double_sided.into(),
            });
            Ok(records.collect())
        })
    }

    pub fn instances(&self, bundle: &Bundle) -> Result<&[RaykilnInstance], Error> {
        listed(&self.instances, bundle, |catalog, _| {
            let records = (0..).map_while(|index| catalog.instance(index)).map(|instance| RaykilnInstance {
                transform: instance.transform,
                mesh: instance.mesh,
                node: instance.gltf_node.unwrap_or(NONE),
            });
            Ok(records.collect())
        })
    }

    pub fn meshes(&self, bundle: &Bundle) -> Result<&[RaykilnMesh], Error> {
        listed(&self.meshes, bundle, |catalog, pointees| {
            let all = bundle.mesh_triangles()?;
            let records =
                (0..).map_while(|index| catalog.mesh(index)).zip(&all).map(|(mesh, own)| RaykilnMesh {
                    name: pointees.name(mesh.name),
                    vertices: own.vertices.as_ptr().cast(),
                    vertex_count: own.vertices.len(),
                    triangles: own.indices.as_ptr().cast(),
                    triangle_count: own.indices.len(),
                });
            let records = records.collect();
            pointees.triangles = all;
            Ok(records)
        })
    }
}
