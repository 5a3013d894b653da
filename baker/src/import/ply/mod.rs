//! PLY. A file is one mesh, or for the command's tables a list of [`points`].

mod header;
mod lists;
mod points;
mod source;

use std::io::BufRead;
use std::path::Path;

use self::header::Header;
use self::lists::{FACES, Lists, VERTICES};
pub use self::points::PlyPoints;
use self::source::Source;
use super::ImportOptions;
use super::companions::Companions;
use super::fault::Result;
use super::model::{Hidden, Model};
use super::polygons::refuse_point_cloud;
use super::selection::Listed;
use super::text;
use super::warnings::Warnings;
use crate::scene::{Map, Material};

pub fn is_point_cloud(input: impl BufRead) -> bool {
    Header::read(&mut Source::new(input)).is_ok_and(|header| header.element(FACES).is_none())
}

/// Fails where the header alone shows that this is no mesh, or not all of one.
fn begin(bytes: &[u8]) -> Result<(Header, Source<&[u8]>)> {
    let mut source = Source::new(bytes);
    let header = Header::read(&mut source)?;
    if let (None, Some(vertices)) = (header.element(FACES), header.element(VERTICES)) {
        return refuse_point_cloud(vertices.count);
    }
    header.check_room(source.encoding, bytes.len() as u64 - source.offset).map(|()| (header, source))
}

pub fn nodes() -> Vec<Listed> {
    vec![Listed { node: 0, parent: None, name: String::new() }]
}

/// One for each image that it names, and whether they lack those.
pub fn materials(
    bytes: &[u8],
    hidden: &Hidden,
    (files, options): (&mut Companions, &ImportOptions),
) -> Result<(Vec<Material>, bool)> {
    let (textures, are_wanted) = (begin(bytes)?.0.textures, options.attributes && !hidden.has(0));
    let material = |name: &Vec<u8>| {
        let mut material = Material::new(&text::name(name), false);
        let image = (are_wanted && !options.opaque).then(|| files.image(name, Path::new(""))).transpose()?;
        material.look.color_map = image.map(|image| Map::upright(image, [1.0; 2], [0.0; 2]));
        Ok(material)
    };
    Ok((
        textures.iter().map(material).collect::<Result<_>>()?,
        are_wanted && options.opaque && !textures.is_empty(),
    ))
}

pub fn model(
    bytes: &[u8],
    hidden: &Hidden,
    keeps_attributes: bool,
    warnings: &mut Warnings,
) -> Result<Model> {
    let mesh = (!hidden.has(0)).then(|| {
        let (header, mut source) = begin(bytes)?;
        let lists =
            Lists::read(&header, &mut source, keeps_attributes).map_err(|fault| source.locate(fault))?;
        warnings.unfinished_faces += lists.faces.count_unfinished();
        let shader = |face, corner| lists.corner(face, corner);
        lists.faces.mesh(&lists.positions, &lists.stretches, keeps_attributes.then_some(&shader))
    });
    Ok(Model { nodes: nodes(), meshes: vec![(0, mesh.transpose()?)] })
}
