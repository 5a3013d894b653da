//! Scene parts.

#![allow(missing_docs, reason = "docs/format.md describes each field")]

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::tree::{Node, Pair, Placement, Remainder, TriangleTag, Vertex};
use crate::SectionFormat;

/// The kind of the part.
pub const SCENE: &str = "scene";

/// Stands for an id that is absent.
pub const NONE: u32 = u32::MAX;

pub const SUMMARY: SectionFormat<Summary> = SectionFormat::required("summary", 1);

// What traversal reads: the arrays of a `Bvh`.
pub const IAS: SectionFormat<Node> = SectionFormat::required("ias", 1);
pub const PLACEMENTS: SectionFormat<Placement> = SectionFormat::required("placements", 1);
pub const NODES: SectionFormat<Node> = SectionFormat::required("nodes", 1);
pub const PAIRS: SectionFormat<Pair> = SectionFormat::required("pairs", 1);
pub const TAGS: SectionFormat<[TriangleTag; 2]> = SectionFormat::required("tags", 1);
pub const VERTICES: SectionFormat<Vertex> = SectionFormat::required("vertices", 1);
/// Absent where no placement needs one.
pub const REMAINDERS: SectionFormat<Remainder> = SectionFormat::required("remainders", 1);

/// Likewise.
pub const MEMBERS: SectionFormat<u32> = SectionFormat::required("members", 1);
/// How many instances have been opened. Absent where none has.
pub const OPENED: SectionFormat<u64> = SectionFormat::required("opened", 1);

// How those arrays relate to the source's meshes and instances.
pub const GASES: SectionFormat<Gas> = SectionFormat::required("gases", 1);
pub const GEOMETRIES: SectionFormat<Geometry> = SectionFormat::required("geometries", 1);
pub const MESHES: SectionFormat<Mesh> = SectionFormat::required("meshes", 1);
pub const INSTANCES: SectionFormat<Instance> = SectionFormat::required("instances", 1);
pub const SUBSTITUTES: SectionFormat<Substitute> = SectionFormat::required("substitutes", 1);

// Only a deformable scene has these.
/// Its `PAIRS`, with the corners of the triangles that have no area at rest.
pub const SOURCE_PAIRS: SectionFormat<Pair> = SectionFormat::required("source-pairs", 1);
/// For each mesh, what has been taken from its vertices besides the pivot.
pub const CENTRES: SectionFormat<[f64; 3]> = SectionFormat::required("centres", 1);

// Names and ids.
pub const PRIMITIVES: SectionFormat<Primitive> = SectionFormat::optional("primitives", 1);
pub const NODE_NAMES: SectionFormat<NodeName> = SectionFormat::optional("node-names", 1);
/// Absent from 0.1's bundles, and where there are no nodes.
pub const HIERARCHY: SectionFormat<NodeParent> = SectionFormat::optional("hierarchy", 1);
/// Absent from 0.1's bundles, and where there are no materials.
pub const MATERIALS: SectionFormat<Material> = SectionFormat::optional("materials", 1);
pub const CAMERAS: SectionFormat<Camera> = SectionFormat::optional("cameras", 1);
/// For each camera, the least and the greatest depth, and the aspect or zero.
pub const FRAMES: SectionFormat<[f64; 3]> = SectionFormat::optional("frames", 1);
pub const WARNINGS: SectionFormat<Run> = SectionFormat::optional("warnings", 1);
/// UTF-8, which names and warnings are runs of.
pub const TEXT: SectionFormat<u8> = SectionFormat::optional("text", 1);
/// `cpu` or `cuda`. Only 0.1's bundles have it.
pub const BUILDER: SectionFormat<u8> = SectionFormat::optional("builder", 1);

/// The required sections that this version understands.
pub const UNDERSTOOD: &[(&str, u32)] = &[
    SUMMARY.id(),
    IAS.id(),
    PLACEMENTS.id(),
    NODES.id(),
    PAIRS.id(),
    TAGS.id(),
    VERTICES.id(),
    REMAINDERS.id(),
    MEMBERS.id(),
    OPENED.id(),
    GASES.id(),
    GEOMETRIES.id(),
    MESHES.id(),
    INSTANCES.id(),
    SUBSTITUTES.id(),
    SOURCE_PAIRS.id(),
    CENTRES.id(),
    // The alpha part's link.
    ("alpha", 1),
];

/// Consecutive records of another section.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
pub struct Run {
    pub first: u32,
    pub count: u32,
}

impl Run {
    pub fn range(self) -> Range<usize> {
        self.first as usize..self.first as usize + self.count as usize
    }

    /// Appends `more` to `records`, and says where they went.
    pub fn append<T>(records: &mut Vec<T>, more: impl IntoIterator<Item = T>) -> Run {
        let first = records.len();
        records.extend(more);
        Run { first: first as u32, count: (records.len() - first) as u32 }
    }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Summary {
    pub triangles: u64,
    pub unique_triangles: u64,
    pub instances: u64,
    pub origin: [f64; 3],
    /// Less the origin. Low exceeds high where the scene is empty.
    pub bounds: [[f64; 3]; 2],
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Gas {
    /// Root first. There are none where nothing in it can be hit.
    pub nodes: Run,
    /// The tree's leaves, then the triangles that cannot be hit. Its tags have the same places.
    pub pairs: Run,
    pub vertices: Run,
    /// Taken from each vertex, without rounding, where they all lie far from zero.
    pub pivot: [f32; 3],
}

impl Gas {
    /// The index of the one that a placement places, if it is sound.
    pub fn placed_by(placement: &Placement, gases: &[Gas]) -> usize {
        gases.partition_point(|gas| gas.pairs.range().end <= placement.first_pair as usize)
    }
}

/// One list of triangles in a GAS.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Geometry {
    pub gas: u32,
    pub triangles: u32,
    /// Counted from the GAS's first vertex.
    pub vertices: Run,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Mesh {
    pub geometry: u32,
    pub gltf_mesh: u32,
    pub primitives: Run,
    pub name: Run,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Primitive {
    pub first_triangle: u32,
    pub gltf_primitive: u32,
    pub material: u32,
    /// Zero.
    pub flags: u32,
}

/// A vertex `v` of the mesh's GAS lies at `linear * v + translation`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Instance {
    pub translation: [f64; 3],
    /// Rows.
    pub linear: [[f32; 3]; 3],
    pub mesh: u32,
    pub gltf_node: u32,
    /// [`Instance::THICKENED`], or zero.
    pub flags: u32,
}

impl Instance {
    /// One column of `linear` is zero. Its [`Substitute`] has zeros on that axis, and is placed with a normal for that column.
    pub const THICKENED: u32 = 1;
}

/// What is traced in place of an instance whose transform has no usable inverse. Sorted by instance.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Substitute {
    pub instance: u32,
    /// A flattened copy of its mesh, or [`NONE`].
    pub geometry: u32,
    /// A vertex `(x, y, z)` of that geometry's GAS lies at `(x_sign * x, y, z) + translation`, unless its instance is
    /// [thickened](Instance::THICKENED).
    pub translation: [f32; 3],
    pub x_sign: f32,
}

/// Sorted by node.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct NodeName {
    pub gltf_node: u32,
    pub name: Run,
}

/// A parent comes before its children.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct NodeParent {
    pub gltf_node: u32,
    /// A glTF node, or [`NONE`] for a root.
    pub parent: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Material {
    pub name: Run,
    pub flags: u32,
}

impl Material {
    pub const DOUBLE_SIDED: u32 = 1;
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Camera {
    pub eye: [f64; 3],
    pub forward: [f64; 3],
    pub up: [f64; 3],
    /// Zero for an orthographic camera.
    pub yfov: f64,
    /// Zero for a perspective camera.
    pub half_height: f64,
    pub name: Run,
}
