//! The entries that were baked from a file.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use raykiln_cache_format::{Entry, Key, Part};

use super::baker::{Baker, Subject};
use super::build::Style;
use super::job::Job;
use super::last_reading::LastReading;
use super::reuse::{Product, scene_step};
use super::scene;
use crate::Error;
use crate::cache::{self, memo};
use crate::import::{ImportOptions, Reading};
use crate::repeats::without_repeats;

/// What a cache has of a scene file as it is now.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Bakes {
    /// The entries that were baked from it: plain, deformable or flattened, and with whatever programs and OptiX options.
    pub entries: Vec<Key>,
    /// The file and its buffers.
    pub files: Vec<PathBuf>,
}

impl Baker {
    /// For looking for the bakes of scene files. It lists the local cache once.
    pub fn finder(&self) -> Result<Finder<'_>, Error> {
        let by_scene = self.cache.as_ref().map(cache::entries_by_scene).transpose()?.unwrap_or_default();
        Ok(Finder { baker: self, by_scene })
    }
}

/// The entries that a cache had when it was made.
pub struct Finder<'a> {
    baker: &'a Baker,
    by_scene: HashMap<Key, Vec<Key>>,
}

impl Finder<'_> {
    /// Looks for those of one file. Nothing is baked, or counts as used.
    pub fn find(&self, path: &Path, options: &ImportOptions) -> Result<Bakes, Error> {
        let Some(cache) = &self.baker.cache else { return Ok(Bakes::default()) };
        let source = match LastReading::of(cache.store(), path, options).current() {
            Some(fingerprint) => fingerprint.key(path),
            None => Reading::new(&[path], options)?.fingerprints()[0].key(path),
        };
        let recall =
            |style| memo::read::<Product>(cache.store(), scene_step(vec![source.clone()], style).key);
        let products = [Style::Plain, Style::Deformable, Style::Flat].into_iter().filter_map(recall);
        let mut scenes = Vec::from_iter(products.map(|product| (product.scene, product.plain_entry)));
        // The memos may have been lost.
        if scenes.is_empty() && !self.by_scene.is_empty() {
            let mut job = Job::new(self.baker, Subject::Gltf(path, options), None);
            job.is_dry = true;
            let parts = scene::parts(&mut job).ok().and_then(|found| found.parts);
            scenes.extend(parts.map(|parts| (parts[0].key(), Entry::key_for(parts.iter().map(Part::key)))));
        }
        // The key tells even where the entry's file is damaged.
        let plain =
            scenes.iter().map(|&(_, plain)| plain).filter(|&key| cache.store().entry_path(key).exists());
        let entries =
            plain.chain(scenes.iter().filter_map(|(scene, _)| self.by_scene.get(scene)).flatten().copied());
        let files = source.1.into_iter().filter_map(|input| input.path).collect();
        Ok(Bakes { entries: without_repeats(entries), files })
    }
}
