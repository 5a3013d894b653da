//! Knowing which parts a source gives.

use std::collections::HashMap;

use raykiln_cache_format::parts::scene::SCENE;
use raykiln_cache_format::{Key, Store};
use raykiln_loader::Backend;
use serde::{Deserialize, Serialize};

use super::build::{self, Style};
use super::surfaces;
use crate::cache::memo;
use crate::step::{Input, Keyed, Recipe, Step, StepName, hex};

/// The step that builds a scene from one source, or from several merged. Its key is that of a memo of its [`Product`].
pub fn scene_step(mut sources: Vec<Keyed>, style: Style) -> Step {
    tell_files_apart(&mut sources);
    let flags = [("--deformable", Style::Deformable), ("--flatten", Style::Flat)];
    let recipe = Recipe::new("raykiln scene of sources")
        .with(build::REVISION.to_le_bytes(), [Input::revision("builder", build::REVISION)])
        .with(surfaces::REVISION.to_le_bytes(), [Input::revision("surfaces", surfaces::REVISION)])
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
