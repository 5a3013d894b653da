//! An OBJ, a PLY or an STL file in memory: named, but not yet decoded.

use std::path::{Path, PathBuf};

use raykiln_cache_format::Key;
use rayon::prelude::*;

use super::companions::Companions;
use super::confinement::Confinement;
use super::fault::{Result, quoted, refuse};
use super::files::Contents;
use super::fingerprint::{FilePrint, Fingerprint, option_words};
use super::format::Format;
use super::model::{Hidden, Model};
use super::selection::Listing;
use super::warnings::Warnings;
use super::{ImportOptions, obj, ply, stl};
use crate::scene::{Material, Outline, Scene};

/// One whose companions are still to be read.
pub struct Parsed {
    format: Format,
    contents: Contents,
    confinement: Confinement,
    /// Empty but for OBJ.
    index: obj::Index,
    pub hidden: Hidden,
}

pub struct File {
    /// Its own first.
    pub paths: Vec<PathBuf>,
    parsed: Parsed,
    materials: Vec<Material>,
    lacks_color_maps: bool,
    keeps_attributes: bool,
    companions: Vec<FilePrint>,
    /// Those that its key covers, by their flags.
    options: Vec<(String, String)>,
}

impl Parsed {
    pub fn new(
        format: Format,
        contents: Contents,
        confinement: Confinement,
        options: &ImportOptions,
    ) -> Result<Parsed> {
        if let Some(scene) = options.scene.as_deref().filter(|&scene| scene != "0") {
            refuse!(NoSuchScene, "there is no scene {}; a file of this format is one scene", quoted(scene));
        }
        let index =
            if format == Format::Obj { obj::Index::of(&contents.bytes)? } else { obj::Index::default() };
        Ok(Parsed { format, contents, confinement, index, hidden: Hidden::default() })
    }

    pub fn listing(&self) -> Result<Listing> {
        let nodes = match self.format {
            Format::Obj => self.index.nodes.clone(),
            Format::Ply => ply::nodes(),
            Format::BinaryStl | Format::TextStl => self.model(&[], false, &mut Warnings::default())?.nodes,
        };
        Ok((nodes.len(), nodes))
    }

    /// Reads those that its visible nodes need.
    pub fn with_companions(mut self, path: &Path, options: &ImportOptions) -> Result<File> {
        let mut files = Companions::new(path, &self.confinement, self.contents.bytes.len());
        let (materials, lacks_color_maps) = match self.format {
            Format::Obj => obj::materials(&self.index, &self.hidden, (&mut files, options))?,
            Format::Ply => ply::materials(&self.contents.bytes, &self.hidden, (&mut files, options))?,
            Format::BinaryStl | Format::TextStl => (Vec::new(), false),
        };
        let Companions { prints, has_missed, .. } = files;
        // With no stamp it is read at each bake, so a companion that appears is noticed.
        self.contents.stamp.take_if(|_| has_missed);
        let beside = prints.keys().map(|name| path.with_file_name("").join(name));
        Ok(File {
            paths: [path.to_owned()].into_iter().chain(beside).collect(),
            parsed: self,
            materials,
            lacks_color_maps,
            keeps_attributes: options.attributes,
            companions: prints.into_values().collect(),
            options: option_words(options, None, &[]),
        })
    }

    fn model(
        &self,
        materials: &[Material],
        keeps_attributes: bool,
        warnings: &mut Warnings,
    ) -> Result<Model> {
        let (bytes, hidden) = (&self.contents.bytes, &self.hidden);
        match self.format {
            Format::Obj => obj::model(bytes, &self.index, (hidden, materials, keeps_attributes), warnings),
            Format::Ply => ply::model(bytes, hidden, keeps_attributes, warnings),
            Format::BinaryStl => stl::of_binary(bytes, hidden),
            Format::TextStl => stl::of_text(bytes, hidden),
        }
    }
}

impl File {
    pub fn fingerprint(&self) -> Fingerprint {
        let Contents { bytes, stamp } = &self.parsed.contents;
        let hash = Key::builder("raykiln mesh file").input([self.parsed.format as u8]).input(bytes).finish();
        let files = [FilePrint::new(None, hash, *stamp)].into_iter().chain(self.companions.iter().cloned());
        Fingerprint { files: files.collect(), options: self.options.clone() }
    }

    /// Its scene, whose meshes are all decoded; the outline of each; and how many nodes and meshes it has.
    pub fn outlined(&self, warnings: &mut Warnings) -> Result<(Scene, Vec<Outline>, [usize; 2])> {
        let model = self.parsed.model(&self.materials, self.keeps_attributes, warnings)?;
        let (counts, mut scene) = ([model.nodes.len(), model.meshes.len()], model.into_scene());
        (scene.keeps_attributes, scene.lacks_color_maps) = (self.keeps_attributes, self.lacks_color_maps);
        scene.materials = self.materials.clone();
        let outlines = scene.meshes.par_iter().map(Outline::of).collect();
        Ok((scene, outlines, counts))
    }
}
