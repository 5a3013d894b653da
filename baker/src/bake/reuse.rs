//! Knowing which parts a source gives, if possible without reading it.

use std::collections::HashMap;
use std::path::Path;

use raykiln_cache_format::parts::scene::SCENE;
use raykiln_cache_format::{Key, Store};
use raykiln_loader::Backend;
use serde::{Deserialize, Serialize};

use super::build::{self, Style};
use crate::cache::memo;
use crate::import::{Fingerprint, ImportOptions};
use crate::step::{Input, Keyed, Recipe, Step, StepName, hex};

/// The step that builds a scene from one source, or from several merged. Its key is that of a memo of its [`Product`].
pub fn scene_step(mut sources: Vec<Keyed>, style: Style) -> Step {
    tell_files_apart(&mut sources);
    let flags = [("--deformable", Style::Deformable), ("--flatten", Style::Flat)];
    let recipe = Recipe::new("raykiln scene of sources")
        .with(build::REVISION.to_le_bytes(), [Input::revision("builder", build::REVISION)])
        .with([style as u8], flags.into_iter().filter_map(|(flag, own)| Input::switch(flag, style == own)));
    sources
        .into_iter()
        .fold(recipe, |recipe, (key, inputs)| recipe.with(key.as_bytes(), inputs))
        .step(StepName::new(SCENE))
}

/// Files of one name in several folders are known by their paths.
fn tell_files_apart(sources: &mut [Keyed]) {
    let mut counts = HashMap::<String, usize>::new();
    sources
        .iter()
        .flat_map(|(_, inputs)| inputs)
        .for_each(|input| *counts.entry(input.name.clone()).or_default() += 1);
    for input in sources.iter_mut().flat_map(|(_, inputs)| inputs).filter(|input| counts[&input.name] > 1) {
        input
            .path
            .as_deref()
            .map(memo::identity)
            .inspect(|path| input.name = path.to_string_lossy().into_owned());
    }
}

/// What that step gave.
#[derive(Serialize, Deserialize)]
pub struct Product {
    #[serde(with = "hex")]
    pub scene: Key,
    #[serde(with = "hex")]
    pub layout: Key,
    /// The entry that has nothing but its parts.
    #[serde(with = "hex")]
    pub plain_entry: Key,
    pub is_from_gpu: bool,
}

/// No part says what built it, since both builders write the same bytes. This memo exists where a GPU did.
fn gpu_note(layout: Key) -> Key {
    Key::builder("raykiln built by a GPU").input(layout.as_bytes()).finish()
}

pub fn builder_of(store: Option<&Store>, layout: Key) -> Backend {
    store.and_then(|store| store.memo(gpu_note(layout))).map_or(Backend::Cpu, |_| Backend::Cuda)
}

pub fn note_builder(store: &Store, layout: Key, builder: Backend) {
    match builder {
        Backend::Cuda => store.put_memo(gpu_note(layout), &[]),
        _ => drop(store.remove_memo(gpu_note(layout))),
    }
}

/// What a cache remembers of the last reading of a scene file.
pub struct LastReading<'a> {
    store: &'a Store,
    memo: Key,
    fingerprint: Option<Fingerprint>,
    is_current: bool,
}

impl<'a> LastReading<'a> {
    pub fn of(store: &'a Store, path: &Path, options: &ImportOptions) -> Self {
        let memo = memo::key_for_file("raykiln fingerprint", path);
        let memo = memo.input(Fingerprint::conditions(options).as_bytes()).finish();
        let fingerprint: Option<Fingerprint> = memo::read(store, memo);
        let is_current = fingerprint.as_ref().is_some_and(|it| it.holds(path, options));
        LastReading { store, memo, fingerprint, is_current }
    }

    /// The file's fingerprint, unless it may have changed since.
    pub fn current(&self) -> Option<&Fingerprint> {
        self.fingerprint.as_ref().filter(|_| self.is_current)
    }

    pub fn keep(&self) {
        self.store.keep_memo(self.memo);
    }

    pub fn update(&self, fingerprint: &Fingerprint) {
        memo::update(self.store, self.memo, self.fingerprint.as_ref(), fingerprint);
    }
}
