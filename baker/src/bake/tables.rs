//! The scene part: a scene's summary, names and ids, and which layout and surfaces it has.

use raykiln_cache_format::parts::packs::{BOUNDS, LAYOUT_KEY};
use raykiln_cache_format::parts::polygons::{POLYGONS, PolygonRun};
use raykiln_cache_format::parts::scene::{self, NONE, Run};
use raykiln_cache_format::parts::surfaces::Links;
use raykiln_cache_format::parts::{alpha, attributes};
use raykiln_cache_format::{Part, Section};
use raykiln_loader::{Camera, FileError, Projection};

use super::build::Arrangement;
use crate::scene::{Draft, Material, Node, Scene};

/// It is named by what it holds, so an edit of what no ray needs, such as an animation, gives the same bundle.
pub fn scene_part(
    draft: &Draft,
    arrangement: &Arrangement,
    (layout, links): (&Part, Links),
) -> Result<Part, FileError> {
    let scene = &*draft.scene;
    let placed =
        scene.instances.iter().map(|instance| u64::from(draft.outlines[instance.mesh as usize].triangles));
    let summary = scene::Summary {
        triangles: placed.sum(),
        unique_triangles: arrangement
            .geometries
            .iter()
            .map(|geometry| u64::from(geometry.outline.triangles))
            .sum(),
        instances: scene.instances.len() as u64,
        origin: scene.origin,
        bounds: layout.record(&BOUNDS)?,
    };
    let mut sections =
        vec![Section::new(&scene::SUMMARY, vec![summary]), Section::new(&LAYOUT_KEY, vec![layout.key()])];
    sections.extend(named_sections(scene, &arrangement.geometry_of_mesh));
    sections.extend(hierarchy_section(&scene.nodes));
    sections.extend(links.alpha.map(|link| Section::new(&alpha::LINK, vec![link])));
    sections.extend(links.attributes.map(|link| Section::new(&attributes::LINK, vec![link])));
    Ok(Part::of_contents(scene::SCENE, sections))
}

/// The importer's warnings. Unlike a catalog, this reads nothing that grows with the instances.
pub fn warnings(scene: &Part) -> Result<Vec<String>, FileError> {
    let words = |run: &Run| {
        let text = scene.records(&scene::TEXT)?;
        Ok(String::from_utf8_lossy(text.get(run.range()).unwrap_or_default()).into_owned())
    };
    scene.records(&scene::WARNINGS)?.iter().map(words).collect()
}

/// The sections that refer to text, and the text.
fn named_sections(scene: &Scene, geometry_of_mesh: &[u32]) -> Vec<Section> {
    let mut text = Vec::new();
    let mut store = |words: &str| Run::append(&mut text, words.bytes());

    let (mut primitives, mut polygons) = (Vec::new(), Vec::new());
    let meshes = scene.meshes.iter().zip(geometry_of_mesh).map(|(mesh, &geometry)| {
        let records = mesh.primitives.iter().map(|primitive| scene::Primitive {
            first_triangle: primitive.first_triangle,
            gltf_primitive: primitive.source_primitive,
            material: primitive.material.unwrap_or(NONE),
            flags: 0,
        });
        let primitives = Run::append(&mut primitives, records);
        PolygonRun::append(&mut polygons, primitives.first, &mesh.polygons);
        let gltf_mesh = mesh.source_mesh.unwrap_or(NONE);
        scene::Mesh { geometry, gltf_mesh, primitives, name: store(&mesh.name) }
    });
    let meshes = meshes.collect();
    let node_name = |(&gltf_node, name): (_, &String)| scene::NodeName { gltf_node, name: store(name) };
    let node_names = scene.node_names.iter().map(node_name).collect();
    let cameras = scene.cameras.iter().map(|camera| camera_record(camera, store(&camera.name))).collect();
    let warnings = scene.warnings.iter().map(|warning| store(warning)).collect();
    let material = |material: &Material| scene::Material {
        name: store(&material.name),
        flags: if material.double_sided { scene::Material::DOUBLE_SIDED } else { 0 },
    };
    let materials = Vec::from_iter(scene.materials.iter().map(material));
    let mut sections = vec![
        Section::new(&scene::MESHES, meshes),
        Section::new(&scene::PRIMITIVES, primitives),
        Section::new(&scene::NODE_NAMES, node_names),
        Section::new(&scene::CAMERAS, cameras),
        Section::new(&scene::WARNINGS, warnings),
        Section::new(&scene::TEXT, text),
    ];
    sections.extend((!materials.is_empty()).then(|| Section::new(&scene::MATERIALS, materials)));
    let frames = scene.cameras.iter().map(|it| [it.depths[0], it.depths[1], it.aspect.unwrap_or(0.0)]);
    sections.extend(
        scene.cameras.iter().any(Camera::has_frame).then(|| Section::new(&scene::FRAMES, frames.collect())),
    );
    sections.extend((!polygons.is_empty()).then(|| Section::new(&POLYGONS, polygons)));
    sections
}

fn hierarchy_section(nodes: &[Node]) -> Option<Section> {
    let record =
        |node: &Node| scene::NodeParent { gltf_node: node.source_node, parent: node.parent.unwrap_or(NONE) };
    (!nodes.is_empty()).then(|| Section::new(&scene::HIERARCHY, nodes.iter().map(record).collect()))
}

fn camera_record(camera: &Camera, name: Run) -> scene::Camera {
    let (yfov, half_height) = match camera.projection {
        Projection::Perspective { yfov } => (yfov, 0.0),
        Projection::Orthographic { half_height } => (0.0, half_height),
    };
    scene::Camera { eye: camera.eye, forward: camera.forward, up: camera.up, yfov, half_height, name }
}
