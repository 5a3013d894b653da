//! The scene part: naming it, and building it.

use std::borrow::Cow;
use std::path::Path;

use raykiln_cache_format::{Key, Part, Store};
use raykiln_loader::gpu::pipeline;
use raykiln_loader::gpu::target::Sources;
use raykiln_loader::{Backend, format};

use super::Job;
use crate::build::{self, Builder, Prepared};
use crate::import::{Fingerprint, ImportOptions, Source};
use crate::scene::Scene;
use crate::step::{Input, Step};
use crate::{Error, InputKind, Subject, memo, scene_part};

/// The key of the scene part that is built from the source with this key.
pub fn key(source: Key) -> Key {
    Key::builder("raykiln scene").input(source.as_bytes()).input(build::REVISION.to_le_bytes()).finish()
}

/// The fingerprint of a glTF file as it is now. One that is unchanged since its last bake is not read.
pub fn fingerprint(store: &Store, path: &Path, options: &ImportOptions) -> Result<Fingerprint, Error> {
    let remembered: Option<Fingerprint> = memo::read(store, memo_key(path, options));
    match remembered.filter(|it| it.holds(path, options)) {
        Some(fingerprint) => Ok(fingerprint),
        None => Ok(Source::read(path, options)?.fingerprint()),
    }
}

fn memo_key(path: &Path, options: &ImportOptions) -> Key {
    Key::builder("raykiln fingerprint")
        .input(memo::identity(path).as_os_str().as_encoded_bytes())
        .input(Fingerprint::conditions(options).as_bytes())
        .finish()
}

fn step(source: Key, inputs: impl IntoIterator<Item = Input>) -> Step {
    let builder =
        Input::new(InputKind::Compiler, "raykiln's builder", format_args!("revision {}", build::REVISION));
    Step::new(format::SCENE, key(source), inputs.into_iter().chain([builder]))
}

fn gltf_step(path: &Path, fingerprint: &Fingerprint) -> Step {
    let own_name = path.file_name().unwrap_or_default().to_string_lossy();
    let files = fingerprint.files.iter().map(|file| {
        Input::new(InputKind::File, file.name.as_deref().unwrap_or(&own_name), file.hash).at(file.path(path))
    });
    let options = fingerprint.options.iter().map(|(flag, value)| Input::new(InputKind::Option, flag, value));
    let importer = Input::new(
        InputKind::Compiler,
        "raykiln's importer",
        format_args!("revision {}", Fingerprint::REVISION),
    );
    step(fingerprint.key, files.chain(options).chain([importer]))
}

impl Job<'_> {
    pub(super) fn scene_part(&mut self) -> Result<Part, Error> {
        match self.subject {
            Subject::Gltf(path, options) => self.gltf_part(path, options),
            Subject::Scene(scene) => {
                let source = self.phase("key", || scene.key());
                self.built_part(step(source, []), || Ok(Cow::Borrowed(scene)))
            }
            Subject::Bundle(bundle) => self.keep(bundle.scene().clone(), Vec::new()),
        }
    }

    fn gltf_part(&mut self, path: &Path, options: &ImportOptions) -> Result<Part, Error> {
        let memo_key = memo_key(path, options);
        let remembered: Option<Fingerprint> = memo::read(self.store, memo_key);
        // A remembered key may find a part. What is built is always keyed by the bytes that were read.
        if let Some(fingerprint) = remembered.as_ref().filter(|it| it.holds(path, options))
            && let Ok(Some(part)) = self.look_up(key(fingerprint.key))
        {
            self.store.keep_memo(memo_key);
            self.steps.push(gltf_step(path, fingerprint));
            return Ok(part);
        }

        let source = self.phase("read", || Source::read(path, options))?;
        let fingerprint = self.phase("key", || source.fingerprint());
        let part =
            self.built_part(gltf_step(path, &fingerprint), move || Ok(Cow::Owned(source.import()?)))?;
        memo::update(self.store, memo_key, remembered.as_ref(), &fingerprint);
        Ok(part)
    }

    fn built_part<'s>(
        &mut self,
        step: Step,
        import: impl FnOnce() -> Result<Cow<'s, Scene>, Error>,
    ) -> Result<Part, Error> {
        let key = step.key;
        let part = self.obtain(step, |job| job.build(key, import).map(Some))?;
        Ok(part.expect("a build gives a part"))
    }

    fn build<'s>(
        &mut self,
        key: Key,
        import: impl FnOnce() -> Result<Cow<'s, Scene>, Error>,
    ) -> Result<Part, Error> {
        let baker = self.baker;
        let (scene, prepared) = std::thread::scope(|scope| {
            // A GPU that is sure to be needed starts meanwhile.
            if !matches!(baker.backend, Backend::Auto | Backend::Cpu) {
                scope.spawn(|| baker.context());
            }
            let scene = self.phase("import", import)?;
            self.phase("prepare", || Prepared::new(&scene)).map(|prepared| (scene, prepared))
        })?;

        let workbench = self.take_workbench();
        let size =
            scene.meshes.iter().map(|mesh| mesh.triangles.len()).sum::<usize>() + scene.instances.len();
        let on_gpu = self.on_gpu(size as u64, |job| {
            let context = job.context()?;
            let sources = Sources { bundled: &[], store: Some(job.store) };
            let (module, _) = pipeline::BUILD.load(context, sources, &mut job.report)?;
            job.phase("build", || prepared.build(Builder::Cuda(&module)))
        })?;
        let (forest, builder) = match on_gpu {
            Some(forest) => (forest, Backend::Cuda),
            None => (self.phase("build", || prepared.build(Builder::Cpu))?, Backend::Cpu),
        };
        drop(workbench);
        Ok(self.phase("pack", || scene_part::pack(key, &scene, prepared.finish(forest), builder)))
    }
}
