//! One bake from end to end.
//!
//! 1. [`programs`] and [`scene`] get their parts. With the [`attachments`] those are an entry, which others may use at once.
//! 2. [`targets`] adds this machine's target parts.
//! 3. [`account`] explains a miss, counts, and keeps the cache within its limit.
//!
//! Every part comes by way of [`Job::obtain`]: from the cache, else from the remote, else it is made.

mod account;
mod attachments;
mod baked;
mod baker;
mod batch;
mod build;
mod compiler;
mod job;
mod options;
mod pack;
mod programs;
mod reuse;
mod scene;
mod targets;

use std::path::Path;

use raykiln_cache_format::parts::scene::BUILDER;
use raykiln_loader::{Backend, Bundle};

pub use self::baked::{Baked, Outcome};
pub use self::baker::{Baker, Subject};
pub use self::compiler::ProgramOptions;
use self::job::Job;
pub use self::options::BakeOptions;
pub use self::reuse::Bakes;
use crate::Error;
use crate::cache::history::without_repeats;
use crate::import::ImportOptions;
use crate::scene::Scene;

impl Baker {
    /// Bakes a `.gltf` or `.glb` file.
    pub fn bake_gltf(&self, path: impl AsRef<Path>, options: &ImportOptions) -> Result<Baked, Error> {
        bake(Job::new(self, Subject::Gltf(path.as_ref(), options), None))
    }

    /// Bakes plain meshes and instances.
    pub fn bake_scene(&self, scene: &Scene) -> Result<Baked, Error> {
        bake(Job::new(self, Subject::Scene(scene), None))
    }

    /// Brings a bundle into the cache, and adds the target parts for this machine.
    pub fn bake_bundle(&self, bundle: &Bundle) -> Result<Baked, Error> {
        bake(Job::new(self, Subject::Bundle(bundle), None))
    }
}

fn bake(mut job: Job) -> Result<Baked, Error> {
    if job.backend == Backend::Optix && !cfg!(feature = "optix") {
        return Err(raykiln_loader::Error::NotBuiltIn(job.backend).into());
    }
    job.store.sweep();
    // A mistake in a program shows before a long build.
    let programs = programs::parts(&mut job)?;
    let scene = scene::part(&mut job)?;
    let attachments = attachments::parts(&mut job, programs)?;
    let mut bundle = Bundle::from_parts(scene.clone(), &attachments, Vec::new())?;
    let found = job.store.put_entry(bundle.entry())?;
    job.let_others_go_on();

    let targets = targets::parts(&mut job, &bundle)?;
    if !targets.is_empty() {
        bundle = Bundle::from_parts(scene.clone(), &attachments, targets)?;
        job.store.put_entry(bundle.entry())?;
    }
    #[cfg(feature = "object_store")]
    job.share(bundle.entry())?;
    let (outcome, reasons) = account::settle(&mut job, &bundle, found)?;

    let files = job.steps.into_iter().flat_map(|step| step.inputs).filter_map(|input| input.path);
    Ok(Baked {
        path: job.store.entry_path(bundle.key()),
        bundle,
        outcome,
        reasons,
        files: without_repeats(files),
        builder: if *scene.records(&BUILDER)? == *b"cuda" { Backend::Cuda } else { Backend::Cpu },
        phases: job.report.phases,
        warnings: [pack::warnings(&scene)?, job.report.notes].concat(),
    })
}
