//! A SOURCE that is ready to trace, and baking it where it is a scene file.

use std::path::{Path, PathBuf};

use indicatif::ProgressBar;
use raykiln_loader::{Backend, Bundle, Tracer};

use crate::cli::import_args::ImportArgs;
use crate::cli::options::{Common, Sharing};
use crate::cli::output;
use crate::cli::source::Found;
use crate::{Baked, Baker, Reason};

/// A baker whose steps show on a spinner.
pub fn baker(common: &Common, backend: Backend, sharing: Sharing) -> anyhow::Result<(Baker, ProgressBar)> {
    let baker = common.baker(sharing)?.backend(backend);
    let spinner = output::spinner("baking".into());
    let shown = spinner.clone();
    Ok((baker.on_phase(move |phase| shown.set_message(phase)), spinner))
}

pub fn warn_of(name: &Path, baked: &Baked) {
    baked.warnings.iter().for_each(|warning| output::warning(format_args!("{}: {warning}", name.display())));
}

/// A source that is ready to trace.
pub struct Opened {
    pub bundle: Bundle,
    pub path: PathBuf,
    /// What it was read from, which no output may replace.
    pub files: Vec<PathBuf>,
    /// Keeps a context that the bake started alive for the tracer.
    _baker: Option<Baker>,
}

impl Opened {
    /// Finds a source, and bakes it if need be.
    pub fn new(
        name: &Path,
        backend: Backend,
        common: &Common,
        import: &ImportArgs,
    ) -> anyhow::Result<Opened> {
        if let Some(path) = Found::find(name, common, import)?.bundle_path() {
            return Opened::bundle_at(path);
        }
        Opened::bake(name, baker(common, backend, Sharing::FetchOnly)?, import)
    }

    pub fn bake(
        name: &Path,
        (baker, spinner): (Baker, ProgressBar),
        import: &ImportArgs,
    ) -> anyhow::Result<Opened> {
        let baked = baker.bake_gltf(name, &import.options())?;
        spinner.finish_and_clear();
        warn_of(name, &baked);
        if baked.reasons.iter().any(|reason| *reason != Reason::First) {
            let why = output::a_few(&baked.reasons);
            output::note(format_args!("{} missed the cache: {why}", name.display()));
        }
        Ok(Opened { bundle: baked.bundle, path: baked.path, files: baked.files, _baker: Some(baker) })
    }

    pub fn bundle_at(path: &Path) -> anyhow::Result<Opened> {
        let bundle = Bundle::open(path)?;
        Ok(Opened { bundle, path: path.to_owned(), files: vec![path.to_owned()], _baker: None })
    }

    /// Starts a tracer, and tells of any shortcut that it could not take.
    pub fn tracer(&self, backend: Backend, common: &Common) -> anyhow::Result<Tracer> {
        self.quiet_tracer(backend, common).inspect(tell_notes)
    }

    pub fn quiet_tracer(&self, backend: Backend, common: &Common) -> anyhow::Result<Tracer> {
        let mut builder = Tracer::builder().backend(backend);
        // A bundle file needs no cache.
        if let Ok(cache) = common.cache() {
            builder = builder.cache(cache);
        }
        Ok(builder.build(&self.bundle)?)
    }
}

pub fn tell_notes(tracer: &Tracer) {
    // Having no GPU is no fault.
    let tell = if tracer.backend() == Backend::Cpu { output::note } else { output::warning };
    tracer.report().notes.iter().for_each(tell);
}
