//! One bake from end to end.
//!
//! 1. [`programs`] and [`scene`] get their parts. With the [`attachments`] those are an entry, which others may use at once.
//! 2. [`targets`] adds this machine's target parts.
//! 3. [`account`] explains a miss, counts, and keeps the cache within its limit.
//!
//! Every part comes by way of [`supply`]: from the cache, else from the remote, else it is made.

mod account;
mod attachments;
mod baked;
mod baker;
mod batch;
mod build;
mod changes;
mod compiler;
mod finding;
mod job;
mod last_reading;
mod making;
mod options;
mod programs;
mod reuse;
mod scene;
mod sharing;
mod source;
mod supply;
mod surfaces;
mod tables;
mod targets;

use std::path::{Path, PathBuf};

use raykiln_cache_format::{EntryState, Part, Store};
use raykiln_loader::{Backend, Bundle, Fault, FileError};

pub use self::baked::{Baked, BuiltMesh, Forecast, Outcome, Work};
pub use self::baker::{Baker, Subject};
pub use self::compiler::ProgramOptions;
pub use self::finding::{Bakes, Finder};
use self::job::Job;
use self::making::SceneParts;
pub use self::options::BakeOptions;
use crate::Error;
use crate::import::ImportOptions;
use crate::repeats::without_repeats;
use crate::scene::Scene;

impl Baker {
    /// Bakes a glTF file, or one of OBJ, PLY or STL. Its content tells which.
    pub fn bake_gltf(&self, path: impl AsRef<Path>, options: &ImportOptions) -> Result<Baked, Error> {
        bake(Job::new(self, Subject::Gltf(path.as_ref(), options), None))
    }

    /// Bakes several as one scene, with the trees that each has alone. Ids count on from file to file, and the origin is that of
    /// the whole.
    pub fn bake_merged(&self, paths: &[PathBuf], options: &ImportOptions) -> Result<Baked, Error> {
        bake(Job::new(self, Subject::Merged(paths, options), None))
    }

    /// Bakes plain meshes and instances.
    pub fn bake_scene(&self, scene: &Scene) -> Result<Baked, Error> {
        bake(Job::new(self, Subject::Scene(scene), None))
    }

    /// Brings a bundle into the cache, and adds the target parts for this machine.
    pub fn bake_bundle(&self, bundle: &Bundle) -> Result<Baked, Error> {
        bake(Job::new(self, Subject::Bundle(bundle), None))
    }

    /// Says what baking it would do. Nothing is built or fetched, or counts as used.
    pub fn forecast(&self, subject: Subject) -> Result<Forecast, Error> {
        let mut job = Job::new(self, subject, None);
        job.is_dry = true;
        let (SceneParts { parts, work, .. }, attachments) = portable_parts(&mut job)?;
        let mut bundle = None;
        if let Some(parts) = parts.filter(|_| job.misses.is_empty()) {
            let targets = targets::parts(&mut job, &assemble(&parts, &attachments, Vec::new())?)?;
            bundle = Some(assemble(&parts, &attachments, targets)?);
        }
        let reasons = account::foresee(&job, bundle.as_ref().map(Bundle::key), &work);
        Ok(Forecast { bundle: bundle.filter(|_| reasons.is_empty()), reasons, work, files: files_of(&job) })
    }
}

/// What a read-only cache lacks is baked in a temporary one.
fn bake(job: Job) -> Result<Baked, Error> {
    let (baker, subject, cache) = (job.baker, job.subject, job.store.map(Store::root));
    match bake_in_store(job) {
        Err(Error::Loader(raykiln_loader::Error::File(refusal)))
            if cache.is_some_and(|cache| refusal.is_refused_change_in(cache)) =>
        {
            let (store, mut job) = (Store::temporary()?, Job::new(baker, subject, None));
            job.report.notes.push(format!("baking in {}: {refusal}", store.root().display()));
            job.store = Some(&store);
            bake_in_store(job)
        }
        baked => baked,
    }
}

fn bake_in_store(mut job: Job) -> Result<Baked, Error> {
    job.store.inspect(|store| store.sweep());
    let (SceneParts { parts, builder, work }, attachments) = portable_parts(&mut job)?;
    let parts = parts.expect("only a dry run does without");
    let mut bundle = assemble(&parts, &attachments, Vec::new())?;
    let put = |store: Option<&Store>, bundle: &Bundle| {
        store.map_or(Ok(EntryState::Absent), |store| store.put_entry(bundle.entry()))
    };
    let found = put(job.store, &bundle)?;
    job.let_others_go_on();

    let targets = targets::parts(&mut job, &bundle)?;
    if !targets.is_empty() {
        bundle = assemble(&parts, &attachments, targets)?;
        put(job.store, &bundle)?;
    }
    job.share(bundle.entry())?;
    let (outcome, reasons) = account::settle(&mut job, &bundle, found, &work)?;
    Ok(Baked {
        path: job.store.map(|store| store.entry_path(bundle.key())).unwrap_or_default(),
        outcome,
        reasons,
        work,
        files: files_of(&job),
        builder,
        warnings: [tables::warnings(bundle.scene())?, without_repeats(job.report.notes)].concat(),
        phases: job.report.phases,
        bundle,
    })
}

/// The scene's, and those that go beside it.
fn portable_parts(job: &mut Job) -> Result<(SceneParts, Vec<Part>), Error> {
    if job.backend == Backend::Optix && !cfg!(feature = "optix") {
        return Err(raykiln_loader::Error::NotBuiltIn(job.backend).into());
    }
    // A mistake in a program shows before a long build.
    let programs = programs::parts(job)?;
    let steps = job.steps.len();
    let scene = match scene::parts(job) {
        // A disk can damage a part and leave its seal whole. That shows only when a new part is made from it.
        Err(Error::Loader(raykiln_loader::Error::File(FileError::Unusable {
            fault: Fault::Damaged(_),
            ..
        }))) => {
            job.steps.truncate(steps);
            job.verifies = true;
            scene::parts(job)
        }
        scene => scene,
    }?;
    Ok((scene, attachments::parts(job, programs)?))
}

fn assemble(scene: &[Part], attachments: &[Part], targets: Vec<Part>) -> Result<Bundle, Error> {
    Ok(Bundle::from_parts(scene[0].clone(), &[&scene[1..], attachments].concat(), targets)?)
}

fn files_of(job: &Job) -> Vec<PathBuf> {
    without_repeats(job.steps.iter().flat_map(|step| &step.inputs).filter_map(|input| input.path.clone()))
}
