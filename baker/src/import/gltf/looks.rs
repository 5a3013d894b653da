//! What a bake needs of the materials that a scene places: their numbers, their images and their vertex attributes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use gltf::json::material::AlphaMode as Mode;
use gltf::json::texture::{CLAMP_TO_EDGE, MIRRORED_REPEAT, NEAREST};
use gltf::json::validation::Checked;

use super::blob::image_place;
use super::document::{Document, Primitive};
use super::json::Whole;
use super::material::{self, BaseColor, Source, TextureUse};
use super::wanted::Wanted;
use crate::import::ImportOptions;
use crate::import::fault::{At, Fault, Result, refuse};
use crate::scene::{AlphaMode, Header, Image, Look, Map, Material, Wrap};

pub struct Looks {
    /// By material.
    plans: BTreeMap<usize, Plan>,
    pub keeps_attributes: bool,
}

/// A look whose images are still to be read.
#[derive(Default)]
struct Plan {
    look: Look,
    color_map: Option<MapPlan>,
    transmission_map: Option<MapPlan>,
    wanted: Wanted,
    lacks_color_map: bool,
}

struct MapPlan {
    image: usize,
    wraps: [Wrap; 2],
    is_nearest: bool,
    transform: [[f32; 3]; 2],
}

impl Looks {
    /// Those of these primitives. A material that is faulty as a whole is left for the decoder, which knows the place to name.
    pub fn new(document: &Document, primitives: &[&Primitive], options: &ImportOptions) -> Result<Looks> {
        let (planner, mut plans) = (Planner { document, options }, BTreeMap::new());
        for index in
            BTreeSet::from_iter(primitives.iter().filter_map(|primitive| Some(primitive.material?.0)))
        {
            if let Some(material) = document.materials.get(Whole(index)) {
                plans.insert(index, planner.plan(material).at(format_args!("materials[{index}]"))?);
            }
        }
        Ok(Looks { plans, keeps_attributes: options.attributes })
    }

    pub fn wanted(&self, primitive: &Primitive) -> Wanted {
        match primitive.material.and_then(|material| self.plans.get(&material.0)) {
            Some(plan) => plan.wanted,
            None if self.keeps_attributes => Wanted::ATTRIBUTES,
            None => Wanted::default(),
        }
    }

    pub fn images(&self) -> BTreeSet<usize> {
        let maps = self.plans.values().flat_map(|plan| plan.color_map.iter().chain(&plan.transmission_map));
        maps.map(|map| map.image).collect()
    }

    pub fn lack_color_maps(&self) -> bool {
        self.plans.values().any(|plan| plan.lacks_color_map)
    }

    /// All those of the file at `path`. One that is faulty keeps its number.
    pub fn materials(
        &self,
        document: &Document,
        path: &Path,
        read_image: impl Fn(usize) -> Result<(Header, Vec<u8>)>,
    ) -> Result<Vec<Material>> {
        let mut images = BTreeMap::new();
        for index in self.images() {
            let name = image_place(document, index);
            let (header, bytes) = read_image(index).at(&name).map_err(Fault::of_surfaces)?;
            images.insert(index, Image::new(name, Some(path.to_owned()), header, bytes));
        }
        let map = |plan: &Option<MapPlan>| {
            let &MapPlan { image, wraps, is_nearest, transform } = plan.as_ref()?;
            Some(Map { image: images[&image].clone(), wraps, is_nearest, transform })
        };
        let look = |plan: &Plan| Look {
            color_map: map(&plan.color_map),
            transmission_map: map(&plan.transmission_map),
            ..plan.look.clone()
        };
        let material = |index| {
            let source = document.materials.get(Whole(index))?;
            let look = self.plans.get(&index).map_or(Look::PLAIN, look);
            Some(Material {
                look,
                ..Material::new(source.name.0.as_deref().unwrap_or_default(), source.double_sided.0)
            })
        };
        Ok((0..document.materials.len()).map(|index| material(index).unwrap_or_default()).collect())
    }
}

struct Planner<'a> {
    document: &'a Document,
    options: &'a ImportOptions,
}

impl Planner<'_> {
    fn plan(&self, material: &material::Material) -> Result<Plan> {
        let ImportOptions { opaque, attributes, .. } = *self.options;
        let advised = |fault: Fault| if opaque { fault } else { fault.of_surfaces() };
        let mut plan = Plan::default();
        if !opaque {
            self.plan_opacity(material, &mut plan).map_err(advised)?;
        }
        if attributes || plan.look.cutoff().is_some() {
            let BaseColor { factor, texture } = self.base_color(material).map_err(advised)?;
            let set = texture.as_ref().map(|texture| self.set_of(texture));
            plan.look.color = factor.unwrap_or([1.0; 4]).map(|channel| channel.clamp(0.0, 1.0));
            plan.lacks_color_map = opaque && texture.is_some();
            plan.color_map = self.map(texture.as_ref().filter(|_| !opaque)).map_err(advised)?;
            plan.wanted = match attributes {
                true => Wanted { texcoords: set.or(Some(0)), normals: true, colors: true, ..plan.wanted },
                false => Wanted { texcoords: set, colors: true, ..plan.wanted },
            };
        }
        Ok(plan)
    }

    fn plan_opacity(&self, material: &material::Material, plan: &mut Plan) -> Result<()> {
        plan.look.alpha = match (&material.alpha_mode, &material.alpha_cutoff) {
            (Some(Checked::Valid(Mode::Mask)), None) => AlphaMode::Mask(0.5),
            (Some(Checked::Valid(Mode::Mask)), Some(cutoff)) => {
                AlphaMode::Mask(cutoff.get("alphaCutoff")?.min(2.0))
            }
            (Some(Checked::Valid(Mode::Blend)), _) => AlphaMode::Blend,
            _ => AlphaMode::Opaque,
        };
        if let Some(extension) =
            self.unless_ignored(material::TRANSMISSION, &material.extensions.0.transmission)
        {
            let extension = extension.get(format_args!("extensions.{}", material::TRANSMISSION))?;
            plan.look.transmission = extension.factor.unwrap_or_default().clamp(0.0, 1.0);
            let texture = extension.texture.as_ref().filter(|_| plan.look.transmission > 0.0);
            plan.wanted.transmission_texcoords = texture.map(|texture| self.set_of(texture));
            plan.transmission_map = self.map(texture)?;
        }
        Ok(())
    }

    fn base_color<'m>(&self, material: &'m material::Material) -> Result<&'m BaseColor> {
        let diffuse =
            self.unless_ignored(material::SPECULAR_GLOSSINESS, &material.extensions.0.specular_glossiness);
        match (diffuse, &material.pbr_metallic_roughness) {
            (Some(diffuse), _) => diffuse.get(format_args!("extensions.{}", material::SPECULAR_GLOSSINESS)),
            (None, Some(base)) => base.get("pbrMetallicRoughness"),
            (None, None) => Ok(&BaseColor { factor: None, texture: None }),
        }
    }

    fn transform_of<'m>(&self, texture: &'m TextureUse) -> Option<&'m material::TextureTransform> {
        self.unless_ignored(material::TRANSFORM, &texture.extensions.as_ref()?.transform)
    }

    /// Which `TEXCOORD_n` it is at.
    fn set_of(&self, texture: &TextureUse) -> u32 {
        let set = self.transform_of(texture).and_then(|transform| transform.tex_coord).or(texture.tex_coord);
        set.unwrap_or_default().0.try_into().unwrap_or(u32::MAX)
    }

    fn map(&self, used: Option<&TextureUse>) -> Result<Option<MapPlan>> {
        let Some(used) = used else { return Ok(None) };
        let Document { textures, samplers, images, .. } = self.document;
        let (texture, place) =
            (textures.0.item("textures", used.index)?, format_args!("textures[{}]", used.index));
        let source = |name, extension: &Option<Source>| self.unless_ignored(name, extension)?.source;
        let newer = texture.extensions.as_ref();
        let newer =
            newer.and_then(|all| source(material::BASISU, &all.basisu).or(source(material::WEBP, &all.webp)));
        let Some(image) = newer.or(texture.source) else {
            refuse!(Unsupported, "{place} has no PNG, JPEG, WebP or KTX2 image");
        };
        images.0.item("images", image).at(place)?;

        let transform = self.transform_of(used).map_or(Map::IDENTITY, material::TextureTransform::rows);
        if !transform.as_flattened().iter().all(|number| number.is_finite()) {
            refuse!(Invalid, "the {} of {place} is not finite", material::TRANSFORM);
        }
        let sampler = texture.sampler.and_then(|sampler| samplers.0.get(sampler));
        let [filter, across, down] =
            sampler.map_or([0; 3], |it| [&it.mag_filter, &it.wrap_s, &it.wrap_t].map(|code| code.0.0 as u32));
        let wraps = [across, down].map(|code| match code {
            CLAMP_TO_EDGE => Wrap::CLAMP,
            MIRRORED_REPEAT => Wrap::MIRROR,
            _ => Wrap::REPEAT,
        });
        Ok(Some(MapPlan { image: image.0, wraps, is_nearest: filter == NEAREST, transform }))
    }

    fn unless_ignored<'m, T>(&self, name: &str, extension: &'m Option<T>) -> Option<&'m T> {
        extension.as_ref().filter(|_| !self.options.ignored_extensions.iter().any(|other| other == name))
    }
}
