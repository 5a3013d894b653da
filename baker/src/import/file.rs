//! One file of a scene, in any format.

use std::path::{Path, PathBuf};

use super::confinement::Confinement;
use super::digests::Memory;
use super::fault::Result;
use super::fingerprint::Fingerprint;
use super::format::Format;
use super::model::Hidden;
use super::selection::Listing;
use super::warnings::Warnings;
use super::{ImportOptions, files, gltf, mesh_file};
use crate::scene::{Outline, Scene};

/// One that has been read, but not yet the files that it names.
pub enum Parsed {
    Gltf(Box<gltf::Parsed>),
    Meshes(Box<mesh_file::Parsed>),
}

pub enum File {
    Gltf(Box<gltf::File>),
    Meshes(Box<mesh_file::File>),
}

impl Parsed {
    pub fn new(path: &Path, options: &ImportOptions) -> Result<Parsed> {
        let confinement = Confinement::new(path, options)?;
        let mut contents = files::read(&confinement.scene, u64::MAX)?;
        files::refuse_lfs_pointer(&contents.bytes)?;
        Ok(match Format::of(&mut contents.bytes, path) {
            Some(format) => {
                Parsed::Meshes(mesh_file::Parsed::new(format, contents, confinement, options)?.into())
            }
            None => Parsed::Gltf(gltf::Parsed::new(contents, confinement, options)?.into()),
        })
    }

    pub fn listing(&self) -> Result<Listing> {
        match self {
            Parsed::Gltf(file) => Ok(file.listing()),
            Parsed::Meshes(file) => file.listing(),
        }
    }

    pub fn hide(&mut self, nodes: Vec<bool>) {
        match self {
            Parsed::Gltf(file) => file.hide(&nodes),
            Parsed::Meshes(file) => file.hidden = Hidden(nodes),
        }
    }

    /// Reads the files that its visible nodes need.
    pub fn finish(self, path: &Path, options: &ImportOptions) -> Result<File> {
        Ok(match self {
            Parsed::Gltf(file) => File::Gltf(file.with_buffers(path, options)?.into()),
            Parsed::Meshes(file) => File::Meshes(file.with_companions(path, options)?.into()),
        })
    }
}

impl File {
    /// Its own first.
    pub fn paths(&self) -> &[PathBuf] {
        match self {
            File::Gltf(file) => &file.paths,
            File::Meshes(file) => &file.paths,
        }
    }

    pub fn fingerprint(&self) -> Fingerprint {
        match self {
            File::Gltf(file) => file.fingerprint(),
            File::Meshes(file) => file.fingerprint(),
        }
    }

    /// Its scene, where the meshes that `memory` knows may have no arrays; the outline of each; and how many nodes and meshes it has.
    pub fn outlined(
        &self,
        memory: Option<&dyn Memory>,
        warnings: &mut Warnings,
    ) -> Result<(Scene, Vec<Outline>, [usize; 2])> {
        match self {
            File::Gltf(file) => {
                let (scene, outlines) = gltf::outlined(file, memory, warnings)?;
                warnings.ignored_extensions.extend(file.ignored_extensions.iter().cloned());
                Ok((scene, outlines, [file.document.nodes.len(), file.document.meshes.len()]))
            }
            File::Meshes(file) => file.outlined(warnings),
        }
    }

    /// How many scenes there are to choose from.
    pub fn scene_count(&self) -> usize {
        if let File::Gltf(file) = self { file.document.scenes.len() } else { 1 }
    }
}
