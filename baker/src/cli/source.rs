//! What a SOURCE argument names: a bundle file, a scene file, or an entry in the cache.

use std::path::{Path, PathBuf};

use anyhow::bail;
use indicatif::ProgressBar;
use raykiln_baker::import::is_bundle;
use raykiln_baker::{Baked, Baker, Reason};
use raykiln_cache_format::Store;
use raykiln_loader::{Backend, Bundle, FileError, Key, Tracer};

use crate::destinations::has_extension;
use crate::folders::FILE_EXTENSIONS;
use crate::options::{Common, ImportArgs, Sharing};
use crate::output;

pub enum Found {
    /// An exported bundle, or another cache's entry.
    File(PathBuf),
    /// An entry of the cache, with its path.
    Entry(Key, PathBuf),
    /// A file to import.
    Scene,
}

impl Found {
    /// A file comes before a pin, a pin before a key, and the cache before the remote. Nothing counts as used.
    pub fn find(name: &Path, common: &Common, import: &ImportArgs) -> anyhow::Result<Found> {
        Found::find_with(name, common, import, |word| common.fetch(word))
    }

    /// The same, but the remote is not asked.
    pub fn find_here(name: &Path, common: &Common, import: &ImportArgs) -> anyhow::Result<Found> {
        Found::find_with(name, common, import, |_| Ok(None))
    }

    fn find_with(
        name: &Path,
        common: &Common,
        import: &ImportArgs,
        fetch: impl Fn(&str) -> anyhow::Result<Option<Key>>,
    ) -> anyhow::Result<Found> {
        let cached = || common.cache().ok()?.store().entry_at(name);
        let source = match Found::find_entry(name, common, fetch)? {
            Some(entry) => entry,
            None if !is_bundle(name) => return Ok(Found::Scene),
            None => cached().map_or(Found::File(name.to_owned()), |key| Found::Entry(key, name.to_owned())),
        };
        import.refuse("this source is already baked").map(|()| source)
    }

    fn find_entry(
        name: &Path,
        common: &Common,
        fetch: impl Fn(&str) -> anyhow::Result<Option<Key>>,
    ) -> anyhow::Result<Option<Found>> {
        let could_be_entry = |word: &&str| Store::check_pin_name(word).is_ok() || Key::parse(word).is_some();
        let Some(word) = name.to_str().filter(|_| !name.is_file()).filter(could_be_entry) else {
            return Ok(None);
        };
        let cache = common.cache()?;
        // A folder's name may happen to be hexadecimal.
        if name.exists() && cache.store().pin_path(word).is_none() {
            return Ok(None);
        }
        let found = match cache.store().find(word) {
            Err(error @ FileError::NoSuchEntry { .. }) if !has_extension(name, FILE_EXTENSIONS) => {
                fetch(word)?.ok_or(error)
            }
            found => found,
        };
        match found {
            Ok(key) => Ok(Some(Found::Entry(key, cache.store().entry_path(key)))),
            // It was meant for a file, and the reader says best what is wrong with that.
            Err(FileError::NoSuchEntry { .. }) if name.extension().is_some() => Ok(None),
            Err(error @ FileError::NoSuchEntry { .. }) => bail!("there is no such file, and {error}"),
            Err(error) => Err(error.into()),
        }
    }

    /// The file to open, unless it must be baked first.
    pub fn bundle_path(&self) -> Option<&Path> {
        match self {
            Found::File(path) | Found::Entry(_, path) => Some(path),
            Found::Scene => None,
        }
    }
}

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
