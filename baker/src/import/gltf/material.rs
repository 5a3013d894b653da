//! The parts of glTF's schema that colour and opacity depend on. A fault in one waits until a bake needs it.

use gltf::json::material::AlphaMode;
use gltf::json::validation::Checked;
use serde::Deserialize;

use super::json::{Name, Whole};
use super::objects::{Deferred, Lenient};

pub const SPECULAR_GLOSSINESS: &str = "KHR_materials_pbrSpecularGlossiness";
pub const TRANSMISSION: &str = "KHR_materials_transmission";
pub const TRANSFORM: &str = "KHR_texture_transform";
pub const BASISU: &str = "KHR_texture_basisu";
pub const WEBP: &str = "EXT_texture_webp";
pub const EXTENSIONS: [&str; 5] = [SPECULAR_GLOSSINESS, TRANSMISSION, TRANSFORM, BASISU, WEBP];

/// A name or a side of the wrong type counts as absent, as in a viewer.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Material {
    pub name: Lenient<Option<Name>>,
    pub double_sided: Lenient<bool>,
    pub alpha_mode: Option<Checked<AlphaMode>>,
    pub alpha_cutoff: Option<Deferred<f32>>,
    pub pbr_metallic_roughness: Option<Box<Deferred<BaseColor>>>,
    pub extensions: Lenient<MaterialExtensions>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct MaterialExtensions {
    #[serde(rename = "KHR_materials_pbrSpecularGlossiness")]
    pub specular_glossiness: Option<Box<Deferred<BaseColor>>>,
    #[serde(rename = "KHR_materials_transmission")]
    pub transmission: Option<Box<Deferred<Transmission>>>,
}

#[derive(Deserialize)]
pub struct BaseColor {
    #[serde(rename = "baseColorFactor", alias = "diffuseFactor")]
    pub factor: Option<[f32; 4]>,
    #[serde(rename = "baseColorTexture", alias = "diffuseTexture")]
    pub texture: Option<TextureUse>,
}

#[derive(Deserialize)]
pub struct Transmission {
    #[serde(rename = "transmissionFactor")]
    pub factor: Option<f32>,
    #[serde(rename = "transmissionTexture")]
    pub texture: Option<TextureUse>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TextureUse {
    pub index: Whole,
    pub tex_coord: Option<Whole>,
    pub extensions: Option<TextureUseExtensions>,
}

#[derive(Deserialize)]
pub struct TextureUseExtensions {
    #[serde(rename = "KHR_texture_transform")]
    pub transform: Option<TextureTransform>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TextureTransform {
    offset: Option<[f64; 2]>,
    rotation: Option<f64>,
    scale: Option<[f64; 2]>,
    pub tex_coord: Option<Whole>,
}

impl TextureTransform {
    /// It scales, then turns, then moves. The turn is counter-clockwise in an image, whose second axis points down.
    pub fn rows(&self) -> [[f32; 3]; 2] {
        let ([x, y], [across, down]) = (self.offset.unwrap_or_default(), self.scale.unwrap_or([1.0; 2]));
        let (sin, cos) = self.rotation.unwrap_or_default().sin_cos();
        [[cos * across, sin * down, x], [-sin * across, cos * down, y]].map(|row| row.map(|it| it as f32))
    }
}

#[derive(Deserialize)]
pub struct Texture {
    pub sampler: Option<Whole>,
    pub source: Option<Whole>,
    pub extensions: Option<TextureExtensions>,
}

#[derive(Deserialize)]
pub struct TextureExtensions {
    #[serde(rename = "KHR_texture_basisu")]
    pub basisu: Option<Source>,
    #[serde(rename = "EXT_texture_webp")]
    pub webp: Option<Source>,
}

#[derive(Deserialize)]
pub struct Source {
    pub source: Option<Whole>,
}

/// OpenGL's codes. One that glTF does not define counts as absent, as in a viewer.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Sampler {
    pub mag_filter: Lenient<Whole>,
    pub wrap_s: Lenient<Whole>,
    pub wrap_t: Lenient<Whole>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Image {
    #[serde(default)]
    pub name: Lenient<Option<Name>>,
    pub uri: Option<String>,
    pub buffer_view: Option<Whole>,
}
