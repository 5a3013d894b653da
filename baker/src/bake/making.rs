//! Making the parts of a scene that no cache has: its surfaces, its packs, its layout and its scene part.

use std::slice;

use raykiln_cache_format::{Key, Part};
use raykiln_kernels::build::{BuiltForest, Forest, cpu};
use raykiln_kernels::cuda::build as gpu;
use raykiln_loader::{Backend, FileError};

use super::baked::Work;
use super::build::{Arrangement, Layout, NewPacks, Pack};
use super::changes::LastMeshes;
use super::job::Job;
use super::reuse::{builder_of, note_builder};
use super::source::Source;
use super::supply::Search;
use super::surfaces::Surfaces;
use super::{tables, targets};
use crate::Error;
use crate::scene::Scene;

/// The CPU has built an IAS over fewer boxes before a GPU has them.
const FEW_BOXES: usize = 1 << 14;

pub struct SceneParts {
    /// The scene part, then its layout, its packs and its surfaces. A dry run has none unless the cache has all.
    pub parts: Option<Vec<Part>>,
    pub builder: Backend,
    pub work: Work,
}

/// `refusal` says why the cache cannot be written, which matters only if it lacks something.
pub fn make(
    job: &mut Job,
    source: Source,
    search: &mut Search,
    refusal: Option<FileError>,
) -> Result<SceneParts, Error> {
    let (baker, last) = (job.baker, LastMeshes::of(job));
    std::thread::scope(|scope| {
        // A GPU that is sure to be needed starts meanwhile.
        if !matches!(baker.backend, Backend::Auto | Backend::Cpu) && !last.exist() && !job.is_dry {
            scope.spawn(|| baker.context());
        }
        let (mut draft, memos) = source.draft(job)?;
        let arrangement = job.phase("arrange", || Arrangement::new(&draft, baker.style()?))??;
        let layout_key = job.phase("arrange", || Layout::key(&draft.scene, &arrangement))?;
        let keys = Vec::from_iter(arrangement.packs.iter().map(|pack| pack.key).chain([layout_key]));
        let mut found = job.find(&keys, search)?;
        let layout = found.pop().flatten();

        let lacking = Vec::from_iter(
            arrangement.packs.iter().zip(&found).filter(|(_, it)| it.is_none()).map(|(pack, _)| pack),
        );
        let (work, meshes) = last.compare(&draft, &arrangement, &lacking, baker.is_forced);
        let mut made = SceneParts { parts: None, builder: builder_of(job.store, layout_key), work };
        if layout.is_none() || !lacking.is_empty() {
            if job.is_dry {
                search.note_lack();
                return Ok(made);
            }
            refusal.map_or(Ok(()), Err)?;
        }
        let wanted = lacking
            .iter()
            .flat_map(|pack| arrangement.geometries_in(pack))
            .map(|(_, geometry)| geometry.mesh);
        let surfaces = Surfaces::find(job, &draft, search)?;
        let wanted = wanted.chain(surfaces.meshes(&draft.scene));
        source.decode(job, &mut draft, wanted)?;
        // A broken image shows before a long build.
        let (surfaces, links) = surfaces.finish(job, &draft)?;
        let mut built = Vec::new();
        if !lacking.is_empty() {
            (built, made.builder) = build_packs(job, &lacking, &arrangement, &draft.scene)?;
            job.publish(&built, search)?;
        }
        let mut built = built.into_iter();
        let packs = Vec::from_iter(found.into_iter().filter_map(|pack| pack.or_else(|| built.next())));

        let layout = match layout {
            Some(layout) => layout,
            None => {
                let unbuilt = job.phase("place", || Layout::new(&draft.scene, &arrangement, &packs))??;
                let (layout, builder) = build_layout(job, unbuilt, layout_key, !lacking.is_empty())?;
                made.builder = if lacking.is_empty() { builder } else { made.builder };
                job.publish(slice::from_ref(&layout), search).map(|()| layout)?
            }
        };
        let new = surfaces.iter().filter(|(_, is_new)| *is_new).map(|(part, _)| part.clone());
        job.publish(&Vec::from_iter(new), search)?;
        let scene = job.phase("pack", || tables::scene_part(&draft, &arrangement, (&layout, links)))??;
        if job.find(&[scene.key()], search)?[0].is_none() {
            job.publish(slice::from_ref(&scene), search)?;
        }
        if let Some(store) = job.writable_store() {
            last.replace(store, &meshes);
            note_builder(store, layout_key, made.builder);
            memos.iter().for_each(|(key, memo)| store.put_memo(*key, memo));
        }
        let others = job.as_stored(packs).into_iter().chain(surfaces.into_iter().map(|(part, _)| part));
        made.parts = Some([scene, layout].into_iter().chain(others).collect());
        Ok(made)
    })
}

fn build_packs(
    job: &mut Job,
    packs: &[&Pack],
    arrangement: &Arrangement,
    scene: &Scene,
) -> Result<(Vec<Part>, Backend), Error> {
    let unbuilt = job.phase("prepare", || NewPacks::new(packs, arrangement, scene))??;
    let geometries = packs.iter().flat_map(|pack| arrangement.geometries_in(pack));
    let triangles = geometries.map(|(_, geometry)| u64::from(geometry.outline.triangles)).sum();
    let (forest, builder) = build_forest(job, unbuilt.forest(), triangles)?;
    Ok((job.phase("pack", || unbuilt.finish(forest))?, builder))
}

/// A bake that has built packs has used the builder that it was asked for, and may take the quickest for a small IAS.
fn build_layout(job: &mut Job, unbuilt: Layout, key: Key, has_built: bool) -> Result<(Part, Backend), Error> {
    let boxes = unbuilt.forest();
    let (ias, builder) = match boxes.primitives.len() {
        ..FEW_BOXES if has_built => (job.phase("place", || cpu::build(boxes))?, Backend::Cpu),
        count => build_forest(job, boxes, count as u64)?,
    };
    Ok((job.phase("place", || unbuilt.finish(key, ias))??, builder))
}

/// On the GPU, where so many triangles or boxes are worth that.
fn build_forest(job: &mut Job, forest: Forest, size: u64) -> Result<(BuiltForest, Backend), Error> {
    let _workbench = job.take_workbench();
    let on_gpu = job.on_gpu(size, |job| {
        let kernels = targets::builder_kernels(job)?;
        Ok(job.phase("build", || gpu::build(&kernels, forest))??)
    })?;
    match on_gpu {
        Some(built) => Ok((built, Backend::Cuda)),
        None => Ok((job.phase("build", || cpu::build(forest))?, Backend::Cpu)),
    }
}
