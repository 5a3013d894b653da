//! Packs a built scene into the sections of a scene part.

use glam::Vec3;
use raykiln_cache_format::{Key, Part, Section};
use raykiln_loader::format::{self, NONE, Run};
use raykiln_loader::{Backend, Camera, FileError, Projection};

use super::build::{Built, Traced};
use crate::scene::{Instance, Scene};

pub fn scene_part(key: Key, scene: &Scene, built: Built, builder: Backend) -> Part {
    let mut sections = vec![Section::new(&format::SUMMARY, vec![summary(scene, &built)])];
    sections.extend(instance_sections(scene, &built));
    sections.extend(named_sections(scene, &built));
    sections.extend([
        Section::new(&format::BUILDER, builder.to_string().into()),
        Section::new(&format::GEOMETRIES, built.geometries),
        Section::new(&format::GASES, built.gases),
        Section::new(&format::IAS, built.ias),
        Section::new(&format::PLACEMENTS, built.placements),
        Section::new(&format::NODES, built.nodes),
        Section::new(&format::PAIRS, built.pairs),
        Section::new(&format::TAGS, built.tags),
        Section::new(&format::VERTICES, built.vertices),
    ]);
    sections
        .extend((!built.remainders.is_empty()).then(|| Section::new(&format::REMAINDERS, built.remainders)));
    Part::new(format::SCENE, key, sections)
}

/// The importer's warnings. Unlike a catalog, this reads nothing that grows with the instances.
pub fn warnings(scene: &Part) -> Result<Vec<String>, FileError> {
    let words = |run: &Run| {
        Ok(String::from_utf8_lossy(scene.records(&format::TEXT)?.get(run.range()).unwrap_or_default())
            .into_owned())
    };
    scene.records(&format::WARNINGS)?.iter().map(words).collect()
}

fn summary(scene: &Scene, built: &Built) -> format::Summary {
    let placed =
        scene.instances.iter().map(|instance| scene.meshes[instance.mesh as usize].triangles.len() as u64);
    format::Summary {
        triangles: placed.sum(),
        unique_triangles: built.geometries.iter().map(|geometry| u64::from(geometry.triangles)).sum(),
        instances: scene.instances.len() as u64,
        origin: scene.origin,
        // Adding zero turns -0 into 0, which minima do not tell apart.
        bounds: [built.bounds.low, built.bounds.high].map(|corner| (corner + 0.0).into()),
    }
}

fn instance_sections(scene: &Scene, built: &Built) -> [Section; 2] {
    let pivoted = |target: Traced| {
        let gas = built.geometries[target.geometry as usize].gas;
        target.pivoted(Vec3::from(built.gases[gas as usize].pivot))
    };
    let own_target = |instance: &Instance| Traced {
        geometry: built.geometry_of_mesh[instance.mesh as usize],
        transform: scene.placement(instance),
    };
    let record = |instance: &Instance| format::Instance {
        translation: pivoted(own_target(instance)).translation.into(),
        linear: instance.transform.matrix3.transpose().as_mat3().to_cols_array_2d(),
        mesh: instance.mesh,
        gltf_node: instance.source_node.unwrap_or(NONE),
        flags: 0,
    };
    let substitute = |(instance, (source, target)): (u32, (&Instance, &Option<Traced>))| match *target {
        None => Some(format::Substitute { instance, geometry: NONE, translation: [0.0; 3], x_sign: 1.0 }),
        Some(target) if target.geometry == own_target(source).geometry => None,
        Some(target) => Some(format::Substitute {
            instance,
            geometry: target.geometry,
            translation: pivoted(target).translation.as_vec3().into(),
            x_sign: target.transform.x_axis.x as f32,
        }),
    };
    let substitutes = (0..).zip(scene.instances.iter().zip(&built.targets)).filter_map(substitute);
    [
        Section::new(&format::INSTANCES, scene.instances.iter().map(record).collect()),
        Section::new(&format::SUBSTITUTES, substitutes.collect()),
    ]
}

/// The sections that refer to text, and the text.
fn named_sections(scene: &Scene, built: &Built) -> [Section; 6] {
    let mut text = Vec::new();
    let mut store = |words: &str| Run::append(&mut text, words.bytes());

    let mut primitives = Vec::new();
    let meshes = scene.meshes.iter().zip(&built.geometry_of_mesh).map(|(mesh, &geometry)| {
        let records = mesh.primitives.iter().map(|primitive| format::Primitive {
            first_triangle: primitive.first_triangle,
            gltf_primitive: primitive.source_primitive,
            material: primitive.material.unwrap_or(NONE),
            flags: 0,
        });
        let primitives = Run::append(&mut primitives, records);
        format::Mesh {
            geometry,
            gltf_mesh: mesh.source_mesh.unwrap_or(NONE),
            primitives,
            name: store(&mesh.name),
        }
    });
    let meshes = meshes.collect();
    let node_names = scene
        .node_names
        .iter()
        .map(|(&gltf_node, name)| format::NodeName { gltf_node, name: store(name) })
        .collect();
    let cameras = scene.cameras.iter().map(|camera| camera_record(camera, store(&camera.name))).collect();
    let warnings = scene.warnings.iter().map(|warning| store(warning)).collect();
    [
        Section::new(&format::MESHES, meshes),
        Section::new(&format::PRIMITIVES, primitives),
        Section::new(&format::NODE_NAMES, node_names),
        Section::new(&format::CAMERAS, cameras),
        Section::new(&format::WARNINGS, warnings),
        Section::new(&format::TEXT, text),
    ]
}

fn camera_record(camera: &Camera, name: Run) -> format::Camera {
    let (yfov, half_height) = match camera.projection {
        Projection::Perspective { yfov } => (yfov, 0.0),
        Projection::Orthographic { half_height } => (0.0, half_height),
    };
    format::Camera { eye: camera.eye, forward: camera.forward, up: camera.up, yfov, half_height, name }
}
