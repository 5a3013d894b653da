//! Writes small glTF files, and asserts on what becomes of them.

use std::fs;
use std::io::Cursor;
use std::path::{Path, PathBuf};

use bytemuck::Pod;
use glam::{DVec3, Vec3};
use image::{DynamicImage, ImageFormat, RgbaImage};
use raykiln_baker::import::{ErrorKind, ImportError, ImportOptions, SceneFile};
use raykiln_baker::scene::Scene;
use raykiln_fixtures::affine;
use serde_json::{Value, json};

pub type Triangle = [[f32; 3]; 3];
pub type Imported = Result<Scene, ImportError>;

pub const TRIANGLE: Triangle = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
pub const QUAD: [[f32; 3]; 4] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [1.0, 1.0, 0.0]];

/// A number type, with its glTF `componentType`.
pub trait Component: Pod {
    const CODE: u32;
}

macro_rules! components {
    ($($number:ty = $code:literal),+) => { $(impl Component for $number { const CODE: u32 = $code; })+ };
}
components!(i8 = 5120, u8 = 5121, i16 = 5122, u16 = 5123, u32 = 5125, f32 = 5126);

/// A glTF file with one buffer. At first its one node places its one mesh, which has no primitives.
#[derive(Clone)]
pub struct Gltf {
    pub json: Value,
    pub data: Vec<u8>,
}

impl Gltf {
    pub fn new() -> Gltf {
        let json = json!({
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [0]}],
            "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": []}],
            "accessors": [],
            "bufferViews": [],
            "buffers": [{"byteLength": 0}],
        });
        Gltf { json, data: Vec::new() }
    }

    /// A primitive of these positions, which are accessor 0.
    pub fn of<T: Component>(positions: &[[T; 3]]) -> Gltf {
        let mut gltf = Gltf::new();
        let positions = gltf.accessor(positions);
        gltf.add_primitive(json!({"attributes": {"POSITION": positions}}));
        gltf
    }

    pub fn triangle() -> Gltf {
        Gltf::of(&TRIANGLE)
    }

    /// Sets the value at a path such as `nodes/0/scale`, making any objects on the way.
    pub fn with(mut self, path: &str, value: Value) -> Gltf {
        *path.split('/').fold(&mut self.json, |json, step| match step.parse::<usize>() {
            Ok(index) => &mut json[index],
            Err(_) => &mut json[step],
        }) = value;
        self
    }

    /// Sets the value at `path` to a new accessor.
    pub fn with_accessor<T: Component, const N: usize>(mut self, path: &str, elements: &[[T; N]]) -> Gltf {
        let accessor = self.accessor(elements);
        self.with(path, accessor.into())
    }

    pub fn with_indices<T: Component>(self, indices: &[T]) -> Gltf {
        self.with_accessor("meshes/0/primitives/0/indices", indices.as_chunks::<1>().0)
    }

    pub fn push(&mut self, list: &str, item: Value) -> usize {
        let items = self.json[list].as_array_mut().unwrap();
        items.push(item);
        items.len() - 1
    }

    pub fn add_primitive(&mut self, primitive: Value) {
        self.json["meshes"][0]["primitives"].as_array_mut().unwrap().push(primitive);
    }

    /// Adds a view, with no padding before it.
    pub fn view<T: Pod>(&mut self, data: &[T]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.data.len(), "byteLength": size_of_val(data)});
        self.data.extend(bytemuck::cast_slice::<T, u8>(data));
        self.json["buffers"][0]["byteLength"] = self.data.len().into();
        self.push("bufferViews", view)
    }

    pub fn accessor<T: Component, const N: usize>(&mut self, elements: &[[T; N]]) -> usize {
        let shape = match N {
            1 => "SCALAR".into(),
            16 => "MAT4".into(),
            _ => format!("VEC{N}"),
        };
        let view = self.view(elements);
        self.push(
            "accessors",
            json!({"bufferView": view, "componentType": T::CODE, "type": shape, "count": elements.len()}),
        )
    }

    /// An accessor's `sparse` property.
    pub fn sparse<I: Component, T: Pod>(&mut self, indices: &[I], values: &[T]) -> Value {
        json!({
            "count": indices.len(),
            "indices": {"bufferView": self.view(indices), "componentType": I::CODE},
            "values": {"bufferView": self.view(values)},
        })
    }

    pub fn to_glb(&self) -> Vec<u8> {
        glb(&[(b"JSON", self.json.to_string().as_bytes()), (b"BIN\0", &self.data)])
    }

    /// Writes `scene.gltf` into `folder`, with `uri` for its buffer, and the buffer itself to `file`.
    pub fn write(&self, folder: &Path, uri: &str, file: &str) -> PathBuf {
        let (path, data_path) = (folder.join("scene.gltf"), folder.join(file));
        fs::create_dir_all(folder).and(fs::create_dir_all(data_path.parent().unwrap())).unwrap();
        fs::write(&path, self.clone().with("buffers/0/uri", uri.into()).json.to_string()).unwrap();
        fs::write(data_path, &self.data).unwrap();
        path
    }

    pub fn import(&self) -> Imported {
        import_bytes(&self.to_glb())
    }

    pub fn import_with(&self, options: &ImportOptions) -> Imported {
        read_bytes(&self.to_glb(), options)?.import()
    }

    #[track_caller]
    pub fn placed(&self) -> Vec<Triangle> {
        placed(&self.import().unwrap())
    }
}

pub fn glb(chunks: &[(&[u8; 4], &[u8])]) -> Vec<u8> {
    let mut body = Vec::new();
    for &(kind, content) in chunks {
        let length = content.len().next_multiple_of(4);
        body.extend([&(length as u32).to_le_bytes(), kind, content].concat());
        body.resize(body.len() + length - content.len(), if kind == b"JSON" { b' ' } else { 0 });
    }
    [b"glTF", &2u32.to_le_bytes(), &(12 + body.len() as u32).to_le_bytes(), &body[..]].concat()
}

pub fn read_bytes(bytes: &[u8], options: &ImportOptions) -> Result<SceneFile, ImportError> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("scene.glb");
    fs::write(&path, bytes).unwrap();
    SceneFile::read(&path, options)
}

pub fn import_bytes(bytes: &[u8]) -> Imported {
    read_bytes(bytes, &ImportOptions::default())?.import()
}

pub fn import_path(path: &Path) -> Imported {
    SceneFile::read(path, &ImportOptions::default())?.import()
}

/// The default options, after a `change`.
pub fn options(change: impl FnOnce(&mut ImportOptions)) -> ImportOptions {
    let mut options = ImportOptions::default();
    change(&mut options);
    options
}

pub fn ignoring(extension: &str) -> ImportOptions {
    options(|it| it.ignored_extensions.push(extension.into()))
}

/// Every triangle in the scene's space, by instance and then by triangle.
pub fn placed(scene: &Scene) -> Vec<Triangle> {
    let mut triangles = Vec::new();
    for instance in &scene.instances {
        let mesh = &scene.meshes[instance.mesh as usize];
        let place = |corner: u32| {
            let vertex = DVec3::from(Vec3::from(mesh.vertices[corner as usize]));
            affine(instance.rows()).transform_point3(vertex).as_vec3().to_array()
        };
        triangles.extend(mesh.triangles.iter().map(|corners| corners.map(place)));
    }
    triangles
}

pub fn moved(triangle: Triangle, offset: [f32; 3]) -> Triangle {
    triangle.map(|vertex| (Vec3::from(vertex) + Vec3::from(offset)).into())
}

#[track_caller]
pub fn assert_near(found: &[Triangle], wanted: &[Triangle], tolerance: f32) {
    let mut pairs = found.as_flattened().iter().zip(wanted.as_flattened());
    let near = pairs.all(|(&a, &b)| Vec3::from(a).abs_diff_eq(b.into(), tolerance));
    assert!(near && found.len() == wanted.len(), "{found:?} is not near {wanted:?}");
}

/// The message must name the file, and hold each of `phrases`.
#[track_caller]
pub fn assert_refused(imported: Imported, kind: ErrorKind, phrases: &[&str]) {
    let Err(error) = imported else { panic!("imported, and should have been refused with {phrases:?}") };
    let message = error.to_string();
    assert_eq!(error.kind(), kind, "{message}");
    for phrase in phrases.iter().chain(&["scene."]) {
        assert!(message.contains(phrase), "{message:?} lacks {phrase:?}");
    }
}

/// The scene must have just these warnings, known by how they start.
#[track_caller]
pub fn assert_warns(scene: &Scene, starts: &[&str]) {
    let alike = scene.warnings.iter().zip(starts).all(|(warning, start)| warning.starts_with(start));
    assert!(alike && scene.warnings.len() == starts.len(), "{:?} are not {starts:?}", scene.warnings);
}

/// A PNG file of one row.
pub fn png(texels: &[[u8; 4]]) -> Vec<u8> {
    encoded(texels, ImageFormat::Png)
}

pub fn encoded(texels: &[[u8; 4]], format: ImageFormat) -> Vec<u8> {
    let image = DynamicImage::from(RgbaImage::from_raw(texels.len() as u32, 1, texels.concat()).unwrap());
    let mut file = Cursor::new(Vec::new());
    if format == ImageFormat::Jpeg { image.to_rgb8().into() } else { image }
        .write_to(&mut file, format)
        .unwrap();
    file.into_inner()
}

/// Clear on the left, and red on the right.
pub const HALVES: [[u8; 4]; 2] = [[0; 4], [255, 0, 0, 255]];

impl Gltf {
    /// A unit square, whose coordinates are its X and Y, masked by `leaf.png`.
    pub fn leaf() -> Gltf {
        let material =
            json!({"alphaMode": "MASK", "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}});
        Gltf::of(&QUAD)
            .with_indices(&[0u8, 1, 2, 2, 1, 3])
            .with_accessor("meshes/0/primitives/0/attributes/TEXCOORD_0", &QUAD.map(|[x, y, _]| [x, y]))
            .with("meshes/0/primitives/0/material", 0.into())
            .with("materials", json!([material]))
            .with("textures", json!([{"source": 0, "sampler": 0}]))
            .with("samplers", json!([{"magFilter": 9728}]))
            .with("images", json!([{"uri": "leaf.png"}]))
    }

    /// With these bytes in a view, in place of its image.
    pub fn with_image(mut self, bytes: &[u8]) -> Gltf {
        let view = self.view(bytes);
        self.with("images/0", json!({"name": "leaf", "bufferView": view}))
    }
}
