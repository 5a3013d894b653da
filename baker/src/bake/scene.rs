//! A scene's parts: finding them by its source's key, or else [making](super::making) those that no cache has.

use std::path::Path;

use raykiln_cache_format::parts::packs::{PACK_KEYS, is_of_scene};
use raykiln_cache_format::parts::scene::{BUILDER, MESHES, SCENE};
use raykiln_cache_format::parts::surfaces::Links;
use raykiln_cache_format::{Entry, Key, Part};
use raykiln_loader::{Backend, Bundle};

use super::baked::Work;
use super::baker::Subject;
use super::build::Style;
use super::job::{Job, Remedy};
use super::last_reading::LastReading;
use super::making::{self, SceneParts};
use super::reuse::{Product, builder_of, scene_step};
use super::source::Source;
use super::supply::Search;
use crate::Error;
use crate::cache::memo;
use crate::import::{ImportOptions, Reading};
use crate::step::{Step, StepName};

pub fn parts(job: &mut Job) -> Result<SceneParts, Error> {
    match job.subject {
        Subject::Merged([], _) => Err(Error::BadOption("there is no file to merge".into())),
        subject @ (Subject::Gltf(_, options) | Subject::Merged(_, options)) => {
            of_files(job, &subject.paths(), options)
        }
        Subject::Scene(scene) => {
            let source = job.phase("key", || (scene.key(), Vec::new()))?;
            of_source(job, scene_step(vec![source], job.baker.style()?), Source::Plain(scene))
        }
        Subject::Bundle(bundle) => of_bundle(job, bundle),
    }
}

fn of_files(job: &mut Job, paths: &[&Path], options: &ImportOptions) -> Result<SceneParts, Error> {
    let style = job.baker.style()?;
    let last = Vec::from_iter(
        job.store.iter().flat_map(|store| paths.iter().map(|path| LastReading::of(store, path, options))),
    );
    // A remembered key may find parts. What is built is always keyed by the bytes that were read.
    let keys: Option<Vec<_>> =
        last.iter().zip(paths).map(|(last, path)| Some(last.current()?.key(path))).collect();
    if let Some(step) = keys.filter(|keys| !keys.is_empty()).map(|keys| scene_step(keys, style))
        && let Some(found) = recalled(job, step.key, &mut Search::local())?
    {
        last.iter().filter(|_| !job.is_dry).for_each(LastReading::keep);
        job.steps.push(step);
        return Ok(found);
    }
    let reading = job.phase("read", || Reading::new(paths, options))??;
    let fingerprints = job.phase("key", || reading.fingerprints())?;
    let keys = fingerprints.iter().zip(paths).map(|(fingerprint, path)| fingerprint.key(path)).collect();
    let parts = of_source(job, scene_step(keys, style), Source::Files(reading))?;
    last.iter().zip(&fingerprints).filter(|_| !job.is_dry).for_each(|(last, now)| last.update(now));
    Ok(parts)
}

fn of_source(job: &mut Job, step: Step, source: Source) -> Result<SceneParts, Error> {
    let (name, key) = (step.name.clone(), step.key);
    job.steps.push(step);
    if let Some(found) = recalled(job, key, &mut Search::local())? {
        return Ok(found);
    }
    let (mut search, claim) = (Search::everywhere(), job.claim(key)?);
    let (claim, refusal) = claim.map_or_else(|error| (None, Some(error)), |claim| (claim, None));
    let found = match recalled(job, key, &mut search)? {
        Some(found) => found,
        None => making::make(job, source, &mut search, refusal)?,
    };
    job.hold_until_published(claim);
    if let Some(([scene, layout, ..], store)) = found.parts.as_deref().zip(job.writable_store()) {
        let plain_entry = Entry::key_for(found.parts.iter().flatten().map(Part::key));
        let product = Product {
            scene: scene.key(),
            layout: layout.key(),
            plain_entry,
            is_from_gpu: found.builder == Backend::Cuda,
        };
        memo::write(store, key, &product);
    }
    job.conclude(name, key, search, Remedy::Made);
    Ok(found)
}

/// The parts that a source with this key is remembered to give, if they are all found.
fn recalled(job: &mut Job, source: Key, search: &mut Search) -> Result<Option<SceneParts>, Error> {
    let Some(product) = job.recall::<Product>(source, search)? else { return Ok(None) };
    let head: Option<Vec<Part>> = job.find(&[product.scene, product.layout], search)?.into_iter().collect();
    let Some(head) = head else { return Ok(None) };
    let (Ok(packs), Ok(links)) = (head[1].records(&PACK_KEYS), Links::of(&head[0])) else { return Ok(None) };
    let keys = Vec::from_iter(packs.iter().copied().chain(links.keys()));
    let parts = head.into_iter().map(Some).chain(job.find(&keys, search)?).collect::<Option<Vec<_>>>();
    let builder = if product.is_from_gpu { Backend::Cuda } else { Backend::Cpu };
    Ok(parts.map(|parts| reused(parts, builder)))
}

fn of_bundle(job: &mut Job, bundle: &Bundle) -> Result<SceneParts, Error> {
    let fault = match job.baker.style()? {
        Style::Deformable if !bundle.is_deformable() => Some(
            "--deformable needs the source: a bundle that was baked without it has lost its vertices' numbers",
        ),
        Style::Flat => Some("--flatten needs the source, and this is already baked"),
        _ => None,
    };
    fault.map_or(Ok(()), |fault| Err(Error::BadOption(fault.into())))?;
    let own = Vec::from_iter(bundle.entry().portable.iter().filter(|part| is_of_scene(part)));
    let (name, key, mut search) = (StepName::new(SCENE), bundle.scene().key(), Search::local());
    job.steps.push(Step::new(name.clone(), key, Vec::new()));
    let found = job.find(&Vec::from_iter(own.iter().map(|part| part.key())), &mut search)?;
    let lacking = own.iter().zip(&found).filter(|(_, found)| found.is_none()).map(|(&part, _)| part.clone());
    let lacking = Vec::from_iter(lacking);
    // Nothing of a damaged bundle is kept.
    job.phase("verify", || lacking.iter().try_for_each(Part::verify))??;
    job.publish(&lacking, &mut search)?;
    job.conclude(name, key, search, Remedy::Copied);

    let builder = match own.get(1) {
        Some(layout) => builder_of(job.store, layout.key()),
        None if *bundle.scene().records(&BUILDER)? == *b"cuda" => Backend::Cuda,
        None => Backend::Cpu,
    };
    let parts = own.into_iter().zip(found).map(|(own, found)| found.unwrap_or_else(|| own.clone())).collect();
    Ok(reused(parts, builder))
}

fn reused(parts: Vec<Part>, builder: Backend) -> SceneParts {
    let work = Work { reused_meshes: parts[0].count(&MESHES), ..Work::default() };
    SceneParts { parts: Some(parts), builder, work }
}
