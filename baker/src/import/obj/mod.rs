//! Wavefront OBJ. An [`index`] of its names leads to its [`mtl`] files; its [`lists`] of numbers are read only to build.

mod index;
mod lists;
mod mtl;
mod statements;

use std::collections::BTreeSet;

pub use self::index::Index;
use self::lists::{Lists, Wanted};
use self::statements::Kind;
use super::ImportOptions;
use super::companions::Companions;
use super::fault::{At, Result, quoted};
use super::model::{Hidden, Model};
use super::parallel::in_parallel;
use super::text;
use super::warnings::Warnings;
use crate::scene::{AlphaMode, Material};

pub fn is_keyword(word: &[u8]) -> bool {
    Kind::of(&word.to_ascii_lowercase()) != Kind::Unknown
}

/// All of its materials, and whether any lacks its colour's map. Only those that are shown have their looks.
pub fn materials(
    index: &Index,
    hidden: &Hidden,
    sources: (&mut Companions, &ImportOptions),
) -> Result<(Vec<Material>, bool)> {
    let shown = index.stretches.iter().enumerate().filter(|&(node, _)| !hidden.has(node));
    let used = BTreeSet::from_iter(shown.flat_map(|(_, own)| own).filter_map(|it| it.material));
    let names = Vec::from_iter(used.iter().map(|&number| &index.materials[number as usize][..]));
    let (looks, lacks_color_maps) = mtl::looks(&names, &index.libraries, sources)?;
    let mut materials =
        Vec::from_iter(index.materials.iter().map(|name| Material::new(&text::name(name), false)));
    used.into_iter().zip(looks).for_each(|(number, look)| materials[number as usize].look = look);
    Ok((materials, lacks_color_maps))
}

pub fn model(
    text: &[u8],
    index: &Index,
    (hidden, materials, keeps_attributes): (&Hidden, &[Material], bool),
    warnings: &mut Warnings,
) -> Result<Model> {
    let is_masked = |material: &Material| material.look.alpha != AlphaMode::Opaque;
    let wanted = match materials.iter().any(is_masked) {
        _ if keeps_attributes => Wanted::Everything,
        true => Wanted::Texcoords,
        false => Wanted::Nothing,
    };
    let lists = Lists::read(text, index, wanted)?;
    warnings.point_primitives += index.total.points;
    warnings.line_primitives += index.total.lines;
    warnings.unknown_statements += index.total.unknown;
    warnings.unfinished_faces += lists.faces.count_unfinished();

    let placing = Vec::from_iter(index.stretches.iter().enumerate().filter(|(_, own)| !own.is_empty()));
    let meshes = in_parallel(&placing, |&(node, stretches)| {
        let mut own = stretches.iter().filter_map(|stretch| stretch.material);
        let is_shaded = keeps_attributes || own.any(|material| is_masked(&materials[material as usize]));
        let shader = |_, corner| lists.corner(corner);
        let mesh = (!hidden.has(node))
            .then(|| lists.faces.mesh(&lists.positions, stretches, is_shaded.then_some(&shader)));
        Ok((node, mesh.transpose().at(format_args!("node {node} ({})", quoted(&index.nodes[node].name)))?))
    })?;
    Ok(Model { nodes: index.nodes.clone(), meshes })
}
