//! A scene's [`alpha`] and [`attributes`] parts. Their keys follow from the meshes' outlines, so nothing is decoded to find one.

mod alpha;
mod attributes;
mod channel;
mod patch;

use bytemuck::cast_slice;
use raykiln_cache_format::parts::surfaces::Links;
use raykiln_cache_format::parts::{alpha as alpha_part, attributes as attributes_part};
use raykiln_cache_format::{Key, Part};

use self::patch::Patch;
use super::build::Style;
use super::job::Job;
use super::supply::Search;
use crate::Error;
use crate::scene::{Draft, Look, Mesh, Scene};

/// Raise this with any change that makes other parts of the same scene.
pub const REVISION: u32 = 2;

/// A part that a scene should have.
enum Need {
    None,
    Found(Part),
    Lacking(Key),
}

pub struct Surfaces {
    alpha: Need,
    attributes: Need,
    /// The vertices of a deformable mesh move, and would leave their normals behind.
    keeps_normals: bool,
}

impl Surfaces {
    /// Looks for those that the draft needs.
    pub fn find(job: &mut Job, draft: &Draft, search: &mut Search) -> Result<Surfaces, Error> {
        let (scene, keeps_normals) = (&*draft.scene, job.baker.style()? != Style::Deformable);
        let store = job.store.filter(|_| !job.baker.is_forced);
        let mut need = |key: Option<Key>| {
            let Some(key) = key else { return Ok::<_, Error>(Need::None) };
            Ok(job.find(&[key], search)?.pop().flatten().map_or(Need::Lacking(key), Need::Found))
        };
        let has_alpha = scene.meshes.iter().any(|mesh| is_clear_anywhere(scene, mesh));
        let alpha = has_alpha.then(|| key_of(draft, "alpha", Look::alpha_key, is_clear_anywhere));
        let alpha = alpha.filter(|&key| store.is_none_or(|store| store.memo(opaque_note(key)).is_none()));
        let purpose = if keeps_normals { "attributes" } else { "attributes but normals" };
        let attributes = scene.keeps_attributes.then(|| key_of(draft, purpose, Look::color_key, |_, _| true));
        Ok(Surfaces { alpha: need(alpha)?, attributes: need(attributes)?, keeps_normals })
    }

    /// The meshes that must be decoded to make those that were not found.
    pub fn meshes(&self, scene: &Scene) -> Vec<usize> {
        let is_wanted = |&index: &usize| match (&self.alpha, &self.attributes) {
            (_, Need::Lacking(_)) => true,
            (Need::Lacking(_), _) => is_clear_anywhere(scene, &scene.meshes[index]),
            _ => false,
        };
        (0..scene.meshes.len()).filter(is_wanted).collect()
    }

    /// Makes those. It gives all the parts in an entry's order, each with whether it is new, and the scene's links to them.
    pub fn finish(self, job: &mut Job, draft: &Draft) -> Result<(Vec<(Part, bool)>, Links), Error> {
        let mut obtain = |need: Need, phase, make: &dyn Fn(Key) -> Result<Option<Part>, Error>| match need {
            Need::None => Ok::<_, Error>(None),
            Need::Found(part) => Ok(Some((part, false))),
            Need::Lacking(key) => Ok(job.phase(phase, || make(key))??.map(|part| (part, true))),
        };
        let lacking = if let Need::Lacking(key) = self.alpha { Some(key) } else { None };
        let alpha = obtain(self.alpha, "alpha", &|key| alpha::part(key, &patches(draft)))?;
        let attributes = obtain(self.attributes, "attributes", &|key| {
            attributes::part(key, &patches(draft), self.keeps_normals).map(Some)
        })?;
        if let (Some(key), None, Some(store)) = (lacking, &alpha, job.writable_store()) {
            store.put_memo(opaque_note(key), &[]);
        }
        let mut links = Links { alpha: None, attributes: None };
        if let Some((part, _)) = &alpha {
            let has_holes = part.records(&alpha_part::OPACITIES)?.iter().any(|own| own.range[0] < 0.0);
            links.alpha = Some(alpha_part::Link { key: part.key(), has_holes: has_holes.into() });
        }
        let has_colors = (!draft.scene.lacks_color_maps).into();
        links.attributes =
            attributes.as_ref().map(|(part, _)| attributes_part::Link { key: part.key(), has_colors });
        Ok((alpha.into_iter().chain(attributes).collect(), links))
    }
}

/// This memo takes the place of an alpha part where every point has turned out to be opaque.
fn opaque_note(alpha: Key) -> Key {
    Key::builder("raykiln opaque after all").input(alpha.as_bytes()).finish()
}

fn look_of(scene: &Scene, material: Option<u32>) -> &Look {
    material.and_then(|index| scene.materials.get(index as usize)).map_or(&Look::PLAIN, |it| &it.look)
}

fn is_clear_anywhere(scene: &Scene, mesh: &Mesh) -> bool {
    mesh.primitives.iter().any(|primitive| !look_of(scene, primitive.material).is_opaque())
}

/// Of the meshes that are not `used`, it covers only how many primitives they have.
fn key_of(
    draft: &Draft,
    purpose: &str,
    of_look: fn(&Look) -> Key,
    is_used: fn(&Scene, &Mesh) -> bool,
) -> Key {
    let scene = &*draft.scene;
    let looks = Vec::from_iter(scene.materials.iter().map(|material| of_look(&material.look)));
    let (plain, mut bytes) = (of_look(&Look::PLAIN), Vec::<u8>::new());
    for (mesh, outline) in scene.meshes.iter().zip(&draft.outlines) {
        let is_used = is_used(scene, mesh);
        bytes.extend_from_slice(cast_slice(&[
            mesh.primitives.len() as u32,
            if is_used { outline.triangles } else { 0 },
        ]));
        if is_used {
            bytes.extend(outline.shading.as_bytes());
            for primitive in &mesh.primitives {
                bytes.extend(primitive.first_triangle.to_le_bytes());
                bytes.extend(
                    primitive
                        .material
                        .and_then(|index| looks.get(index as usize))
                        .unwrap_or(&plain)
                        .as_bytes(),
                );
            }
        }
    }
    Key::builder("raykiln surfaces").input(purpose).input(REVISION.to_le_bytes()).input(bytes).finish()
}

/// Those of one mesh after another. A mesh that has not been decoded gives no triangles.
fn patches<'a>(draft: &'a Draft) -> Vec<Patch<'a>> {
    let (scene, mut patches) = (&*draft.scene, Vec::new());
    for mesh in &scene.meshes {
        let ends = mesh.primitives.iter().skip(1).map(|next| next.first_triangle as usize);
        for (primitive, end) in mesh.primitives.iter().zip(ends.chain([mesh.triangles.len()])) {
            let triangles = mesh.triangles.get(primitive.first_triangle as usize..end).unwrap_or_default();
            patches.push(Patch { mesh, triangles, look: look_of(scene, primitive.material) });
        }
    }
    patches
}
