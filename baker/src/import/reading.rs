//! One scene from one file or several.

use std::fmt;
use std::path::{Path, PathBuf};

use glam::DVec3;
use raykiln_cache_format::Key;
use raykiln_cache_format::parts::scene::NONE;
use rayon::prelude::*;

use super::digests::Memory;
use super::extent::coarse_step;
use super::fault::Result;
use super::file::{File, Parsed};
use super::fingerprint::Fingerprint;
use super::limits::{self, MAX_INSTANCES};
use super::warnings::Warnings;
use super::{ImportError, ImportOptions, Origin, gltf, selection};
use crate::scene::{Draft, FirstIds, Instance, Scene};

/// The bytes of a glTF, OBJ, PLY or STL file, and of the files that it needs. They are read once, so the key always
/// names what is imported, even if the files change meanwhile.
///
/// A [`Baker`](crate::Baker) needs only the path. This is for a program that changes a scene before it bakes it.
pub struct SceneFile(Reading);

impl SceneFile {
    /// Reads the file at `path` and those that it names, and checks that raykiln supports what it needs. Nothing is decoded.
    pub fn read(path: &Path, options: &ImportOptions) -> Result<SceneFile, ImportError> {
        Reading::new(&[path], options).map(SceneFile)
    }

    /// Hashes everything that [`import`](Self::import) depends on, which includes no path or time.
    pub fn key(&self) -> Key {
        self.0.files[0].fingerprint().key(&self.files()[0]).0
    }

    /// Every file that was read, the scene's own first.
    pub fn files(&self) -> &[PathBuf] {
        self.0.files[0].paths()
    }

    /// Decodes and poses the scene, on rayon's threads. The result does not depend on their number.
    pub fn import(&self) -> Result<Scene, ImportError> {
        Ok(self.0.draft(None)?.scene.into_owned())
    }
}

impl fmt::Debug for SceneFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SceneFile").field("files", &self.files()).finish_non_exhaustive()
    }
}

pub struct Reading {
    files: Vec<File>,
    origin: Origin,
}

impl Reading {
    /// There must be a path.
    pub fn new(paths: &[&Path], options: &ImportOptions) -> Result<Reading, ImportError> {
        let parse = |path: &&Path| Parsed::new(path, options).map_err(|fault| fault.in_file(path));
        let mut parsed: Vec<Parsed> = first_failure(paths.par_iter().map(parse).collect())?;
        if !(options.nodes.is_empty() && options.ignored_nodes.is_empty()) {
            let list = |(file, path): (&Parsed, &&Path)| file.listing().map_err(|fault| fault.in_file(path));
            let listings = parsed.iter().zip(paths).map(list).collect::<Result<Vec<_>, _>>()?;
            let hidden = selection::hidden(&listings, options).map_err(|fault| match paths.len() {
                1 => fault.in_file(paths[0]),
                _ => fault.at("and the files merged with it").in_file(paths[0]),
            })?;
            parsed.iter_mut().zip(hidden).for_each(|(file, nodes)| file.hide(nodes));
        }
        let read = |(file, path): (Parsed, &&Path)| file.finish(path, options).map_err(|it| it.in_file(path));
        Ok(Reading {
            files: first_failure(parsed.into_par_iter().zip(paths).map(read).collect())?,
            origin: options.origin,
        })
    }

    /// One for each path.
    pub fn fingerprints(&self) -> Vec<Fingerprint> {
        self.files.iter().map(File::fingerprint).collect()
    }

    /// The meshes that `memory` knows are not decoded.
    pub fn draft(&self, memory: Option<&dyn Memory>) -> Result<Draft<'static>, ImportError> {
        let (mut draft, mut warnings, mut first) =
            (Draft::default(), Warnings::default(), FirstIds::default());
        for file in &self.files {
            let mut append = || -> Result<()> {
                let (scene, outlines, [nodes, meshes]) = file.outlined(memory, &mut warnings)?;
                let [nodes, meshes] = [first.node as usize + nodes, first.mesh as usize + meshes];
                limits::check(nodes.max(meshes), NONE as usize, "nodes or meshes")?;
                limits::check(
                    draft.scene.instances.len() + scene.instances.len(),
                    MAX_INSTANCES,
                    "instances",
                )?;
                draft.append(scene, outlines, first);
                first = FirstIds { node: nodes as u32, mesh: meshes as u32 };
                Ok(())
            };
            append().map_err(|fault| fault.in_file(&file.paths()[0]))?;
        }

        let bounds = draft.bounds();
        let origin = match self.origin {
            Origin::Source => None,
            Origin::Center => Some(bounds.map_or(DVec3::ZERO, |bounds| bounds.centre())),
            Origin::At(point) => Some(point.into()),
        };
        let (scene, outlines) = (draft.scene.to_mut(), &draft.outlines);
        if let Some(origin) = origin {
            scene.origin = origin.into();
            scene.translate(-origin);
        }
        warnings.non_finite_triangles =
            outlines.iter().map(|outline| outline.non_finite_triangles as usize).sum();
        warnings.coarse_step = bounds.and_then(|bounds| coarse_step(bounds, scene.origin.into()));
        let is_empty = |instance: &Instance| outlines[instance.mesh as usize].triangles == 0;
        warnings.empty_among_scenes =
            scene.instances.iter().all(is_empty).then(|| self.files[0].scene_count());
        scene.warnings = warnings.into_messages();
        Ok(draft)
    }

    /// Gives these meshes of its draft their arrays. They are in order.
    pub fn decode(&self, draft: &mut Draft, mut wanted: &[usize]) -> Result<(), ImportError> {
        for (file, own) in self.files.iter().zip(&draft.files) {
            let count = wanted.partition_point(|&mesh| mesh < own.end);
            let (now, later) = wanted.split_at(count);
            if let (File::Gltf(file), 1..) = (file, count) {
                let within = Vec::from_iter(now.iter().map(|mesh| mesh - own.start));
                let decoded = gltf::decoded(file, &within).map_err(|fault| fault.in_file(&file.paths[0]))?;
                for (&index, decoded) in now.iter().zip(decoded) {
                    let mesh = &mut draft.scene.to_mut().meshes[index];
                    (mesh.vertices, mesh.triangles, mesh.shading) =
                        (decoded.vertices, decoded.triangles, decoded.shading);
                }
            }
            wanted = later;
        }
        Ok(())
    }
}

/// Unlike rayon's `collect`, it does not depend on timing.
fn first_failure<T>(results: Vec<Result<T, ImportError>>) -> Result<Vec<T>, ImportError> {
    results.into_iter().collect()
}
