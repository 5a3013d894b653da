//! The parts of glTF's schema that geometry depends on.
//!
//! The structs are our own, around the `gltf` crate's enumerations. Its structs hold transforms in `f32`, and
//! refuse a file for a fault in something that we never read, such as an animation or an accessor's bounds.

use std::collections::BTreeMap;

use gltf::json::accessor::{GenericComponentType, Type};
use gltf::json::mesh::Mode;
use gltf::json::validation::Checked;
use serde::Deserialize;

use super::attributes::Attributes;
use super::json::{List, Name, Whole, code};
use super::material::{Image, Material, Sampler, Texture};
use super::objects::{Deferred, Lenient, Objects};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Document {
    pub scene: Option<Whole>,
    pub scenes: Objects<SceneRoots>,
    pub nodes: Objects<Node>,
    pub cameras: Objects<Camera>,
    pub skins: Objects<Skin>,
    pub meshes: Objects<Mesh>,
    pub materials: Objects<Material>,
    pub textures: Lenient<Objects<Texture>>,
    pub samplers: Lenient<Objects<Sampler>>,
    pub images: Lenient<Objects<Image>>,
    pub accessors: Objects<Accessor>,
    pub buffer_views: Objects<View>,
    pub buffers: Objects<Buffer>,
    pub extensions: Option<RootExtensions>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RootExtensions {
    #[serde(rename = "CESIUM_RTC")]
    pub cesium_rtc: Option<Deferred<CesiumRtc>>,
}

#[derive(Deserialize)]
pub struct CesiumRtc {
    pub center: Option<[f64; 3]>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SceneRoots {
    pub name: Option<Name>,
    pub nodes: List<Whole>,
}

/// The large fields are boxed, as a file may have millions of nodes that lack them.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Node {
    pub name: Option<Name>,
    pub children: List<Whole>,
    pub matrix: Option<Box<Deferred<[f64; 16]>>>,
    pub translation: Option<Box<Deferred<[f64; 3]>>>,
    pub rotation: Option<Box<Deferred<[f64; 4]>>>,
    pub scale: Option<Box<Deferred<[f64; 3]>>>,
    pub mesh: Option<Whole>,
    pub skin: Option<Whole>,
    pub camera: Option<Whole>,
    pub weights: List<f64>,
    pub extensions: Option<Box<NodeExtensions>>,
}

impl Node {
    pub fn is_hidden(&self) -> bool {
        self.extensions.as_ref().and_then(|all| all.visibility.as_ref()?.visible) == Some(false)
    }

    /// The attributes of its GPU instances. With none, viewers draw the node as any other.
    pub fn instancing(&self) -> Option<&InstanceAttributes> {
        let attributes = &self.extensions.as_ref()?.instancing.as_ref()?.attributes;
        (!attributes.is_empty()).then_some(attributes)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct NodeExtensions {
    #[serde(rename = "EXT_mesh_gpu_instancing")]
    pub instancing: Option<Instancing>,
    #[serde(rename = "KHR_node_visibility")]
    pub visibility: Option<Visibility>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Instancing {
    pub attributes: InstanceAttributes,
}

/// Accessors, by the attribute's name.
pub type InstanceAttributes = BTreeMap<String, Whole>;

#[derive(Deserialize)]
pub struct Visibility {
    pub visible: Option<bool>,
}

#[derive(Deserialize)]
pub struct Camera {
    pub name: Option<Name>,
    pub perspective: Option<Box<Projection>>,
    pub orthographic: Option<Box<Projection>>,
}

/// Either sort, each of which has some of these.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Projection {
    pub yfov: Option<f64>,
    pub aspect_ratio: Option<f64>,
    pub xmag: Option<f64>,
    pub ymag: Option<f64>,
    pub znear: Option<f64>,
    pub zfar: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Skin {
    pub joints: List<Whole>,
    pub inverse_bind_matrices: Option<Whole>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Mesh {
    pub name: Option<Name>,
    pub primitives: List<Primitive>,
    pub weights: List<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Primitive {
    pub attributes: Attributes,
    pub indices: Option<Whole>,
    pub material: Option<Whole>,
    #[serde(deserialize_with = "code")]
    pub mode: Checked<Mode>,
    pub targets: List<Attributes>,
    extensions: Option<PrimitiveExtensions>,
}

impl Primitive {
    pub fn draco(&self) -> Option<&Draco> {
        self.extensions.as_ref()?.draco.as_ref()
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PrimitiveExtensions {
    #[serde(rename = "KHR_draco_mesh_compression")]
    draco: Option<Draco>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Draco {
    pub buffer_view: Whole,
    pub attributes: Attributes,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Accessor {
    pub buffer_view: Option<Whole>,
    pub byte_offset: Option<Whole>,
    pub count: Whole,
    #[serde(deserialize_with = "code")]
    pub component_type: Checked<GenericComponentType>,
    #[serde(rename = "type")]
    pub shape: Checked<Type>,
    pub normalized: Option<bool>,
    pub sparse: Option<Box<Sparse>>,
}

impl Accessor {
    /// With neither a view nor substitutions it is all zeros, unless an extension gives it data.
    pub fn has_data(&self) -> bool {
        self.buffer_view.is_some() || self.sparse.is_some()
    }
}

#[derive(Deserialize)]
pub struct Sparse {
    pub count: Whole,
    pub indices: SparseIndices,
    pub values: SparseValues,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SparseIndices {
    pub buffer_view: Whole,
    pub byte_offset: Option<Whole>,
    #[serde(deserialize_with = "code")]
    pub component_type: Checked<GenericComponentType>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SparseValues {
    pub buffer_view: Whole,
    pub byte_offset: Option<Whole>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct View {
    pub buffer: Whole,
    pub byte_offset: Option<Whole>,
    pub byte_length: Whole,
    pub byte_stride: Option<Whole>,
    extensions: Option<Box<ViewExtensions>>,
}

impl View {
    pub fn meshopt(&self) -> Option<&Meshopt> {
        self.extensions.as_ref()?.meshopt.as_ref()
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ViewExtensions {
    #[serde(rename = "KHR_meshopt_compression", alias = "EXT_meshopt_compression")]
    meshopt: Option<Meshopt>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Meshopt {
    pub buffer: Whole,
    pub byte_offset: Option<Whole>,
    pub byte_length: Whole,
    pub byte_stride: Whole,
    pub count: Whole,
    pub mode: MeshoptMode,
    pub filter: Option<MeshoptFilter>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum MeshoptMode {
    Attributes,
    Triangles,
    Indices,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum MeshoptFilter {
    None,
    Octahedral,
    Quaternion,
    Exponential,
    Color,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Buffer {
    pub uri: Option<String>,
    pub byte_length: Whole,
}
