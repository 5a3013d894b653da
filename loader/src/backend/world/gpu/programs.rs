//! The programs of a world's bundles. Each is compiled for worlds when it is first launched.

use std::sync::{Arc, PoisonError};

use raykiln_cache_format::parts::program::Compiled;
use raykiln_kernels::ptx;

use super::turns::WorldOnGpu;
use crate::Error;
use crate::backend::gpu::Kernels;
use crate::backend::world::asset::Asset;
use crate::backend::world::program_file::ProgramFile;
use crate::backend::{Code, Ready};

impl WorldOnGpu {
    pub(super) fn find_program(&self, name: &str) -> Result<Ready, Error> {
        let (assets, environments) = self.assets_and_environments();
        let files = files_of(&assets)?;
        let file = match *Vec::from_iter(
            files.iter().filter(|file| Ready::index_in(&file.compiled, name).is_some()),
        ) {
            [] => return Err(Ready::unknown("world", name, files.iter().map(|file| &file.compiled))),
            [file] => file,
            _ => {
                return Err(Error::BadLaunch(format!(
                    "the world's bundles have different programs named {name:?}"
                )));
            }
        };
        if file.takes_bare_hits {
            return Err(Error::BadLaunch(format!(
                "the file of {name} asks for the gltf_ids of a bare Hit, which does not know its body; pass the \
                 SurfaceHit, and bake it again"
            )));
        }
        if environments > 1 && file.traces_unscoped {
            return Err(Error::BadLaunch(format!(
                "the world has {environments} environments, so each ray in the file of {name} needs its own, as in \
                 closest_hit(ray, {{{{}}, environment}})"
            )));
        }
        self.provide(&assets, |_| file.fields_at_start)?;
        Ok(Ready::new((&file.compiled, file.fields), name, self.code_of(&file.compiled)?))
    }

    pub(super) fn load_programs(&self) -> Result<(), Error> {
        let (assets, _) = self.assets_and_environments();
        let mut usable = files_of(&assets)?.into_iter().filter(|file| !file.takes_bare_hits);
        usable.try_for_each(|file| self.code_of(&file.compiled).map(drop))
    }

    pub(super) fn assets_and_environments(&self) -> (Vec<Arc<Asset>>, usize) {
        let roster = &self.lock().roster;
        (roster.assets().flatten().cloned().collect(), roster.environments)
    }

    fn code_of(&self, file: &Compiled) -> Result<Arc<dyn Code>, Error> {
        let known = || self.programs.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(code) = known().get(&file.key) {
            return Ok(code.clone());
        }
        let module = self.load(&ptx::link_for_world(&file.ptx, file.settings.max_registers))?;
        let code = Arc::new(Kernels::of(file, (&module, false), &self.stream)?);
        Ok(known().entry(file.key).or_insert(code).clone())
    }
}

/// Each of them once.
fn files_of(assets: &[Arc<Asset>]) -> Result<Vec<&ProgramFile>, Error> {
    let mut files = Vec::new();
    for asset in assets {
        files.extend(asset.programs.get_or_make(|| ProgramFile::all_in(&asset.bundle))?);
    }
    files.sort_unstable_by_key(|file| file.compiled.key);
    files.dedup_by_key(|file| file.compiled.key);
    Ok(files)
}
