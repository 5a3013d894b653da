//! Which extensions a file may require, and what ignoring one does.

use glam::DVec3;

use super::document::Document;
use crate::import::fault::{Result, quoted, refuse};
use crate::scene::MAX_COORDINATE;

const CESIUM_RTC: &str = "CESIUM_RTC";
const INSTANCING: &str = "EXT_mesh_gpu_instancing";
const VISIBILITY: &str = "KHR_node_visibility";

const IMPLEMENTED: &[&str] = &[
    CESIUM_RTC,
    INSTANCING,
    VISIBILITY,
    "EXT_meshopt_compression",
    "KHR_draco_mesh_compression",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
];

/// These leave every triangle where it is. They are named one by one, since a prefix would also let in a
/// material that displaces its surface.
const WITHOUT_GEOMETRY: &[&str] = &[
    // Materials
    "ADOBE_materials_clearcoat_specular",
    "ADOBE_materials_clearcoat_tint",
    "ADOBE_materials_thin_transparency",
    "EXT_materials_bump",
    "KHR_blend",
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_common",
    "KHR_materials_diffuse_transmission",
    "KHR_materials_dispersion",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_iridescence",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_subsurface",
    "KHR_materials_translucency",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_variants",
    "KHR_materials_volume",
    "KHR_materials_volume_scatter",
    "KHR_technique_webgl",
    "KHR_techniques_webgl",
    "NV_materials_mdl",
    "VRMC_materials_mtoon",
    "MSFT_packing_normalRoughnessMetallic",
    "MSFT_packing_occlusionRoughnessMetallic",
    // Lights
    "EXT_lights_ies",
    "EXT_lights_image_based",
    "KHR_lights_punctual",
    // Metadata, outlines, and what happens after the saved pose
    "CESIUM_primitive_outline",
    "EXT_instance_features",
    "EXT_mesh_features",
    "EXT_structural_metadata",
    "GODOT_single_root",
    "KHR_animation_pointer",
    "KHR_interactivity",
    "KHR_node_hoverability",
    "KHR_node_selectability",
    "KHR_xmp",
    "KHR_xmp_json_ld",
];

pub fn is_known(name: &str) -> bool {
    IMPLEMENTED.contains(&name) || WITHOUT_GEOMETRY.contains(&name) || is_about_images(name)
}

/// Each new format of image brings an extension, which is named by its vendor in capitals and then its subject.
fn is_about_images(name: &str) -> bool {
    let subject = name.split('_').find(|word| word.contains(char::is_lowercase));
    matches!(subject, Some("texture" | "textures" | "image" | "sampler")) && !name.contains("displace")
}

/// How far `CESIUM_RTC` moves the scene. Its centre is in the Earth's frame, where Z is up, and is added after
/// the scene has been turned from Y up to that.
pub fn offset(document: &Document) -> Result<DVec3> {
    let Some(extension) = document.extensions.as_ref().and_then(|all| all.cesium_rtc.as_ref()) else {
        return Ok(DVec3::ZERO);
    };
    let [x, y, z] = extension.get(format_args!("extensions.{CESIUM_RTC}"))?.center.unwrap_or_default();
    let offset = DVec3::new(x, z, -y);
    if offset.abs().max_element() > MAX_COORDINATE.into() {
        refuse!(Invalid, "extensions.{CESIUM_RTC}: the center is beyond {MAX_COORDINATE:e}");
    }
    Ok(offset)
}

/// Refuses the `unsupported` extensions that are not `ignored`.
pub fn check(unsupported: &[&str], ignored: &[String]) -> Result<()> {
    let left: Vec<_> =
        unsupported.iter().filter(|&name| !ignored.iter().any(|other| other == name)).collect();
    match left[..] {
        [] => Ok(()),
        _ => refuse!(
            Unsupported,
            "extensionsRequired: raykiln does not support {}; pass `--ignore-extension NAME` to bake without an \
             extension, which may give other geometry than a viewer shows",
            left.iter().take(10).map(|name| quoted(name)).collect::<Vec<_>>().join(", ")
        ),
    }
}

/// Takes the `ignored` extensions off the document, and returns those that were there. Compression stays: it
/// hides nothing, and most files have no data without it.
pub fn strip(document: &mut Document, ignored: &[String]) -> Vec<&'static str> {
    let is_ignored = |name| ignored.iter().any(|other| other == name);
    let root = document.extensions.as_mut();
    let had_centre = root.is_some_and(|all| all.cesium_rtc.take_if(|_| is_ignored(CESIUM_RTC)).is_some());
    let (mut had_instances, mut had_visibility) = (false, false);
    for all in document.nodes.sound_mut().filter_map(|node| node.extensions.as_mut()) {
        had_instances |= all.instancing.take_if(|_| is_ignored(INSTANCING)).is_some();
        had_visibility |= all.visibility.take_if(|_| is_ignored(VISIBILITY)).is_some();
    }
    let found = [(CESIUM_RTC, had_centre), (INSTANCING, had_instances), (VISIBILITY, had_visibility)];
    found.into_iter().filter_map(|(name, was_there)| was_there.then_some(name)).collect()
}
