//! Which sources an entry was baked from, and whether they have been baked again since.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use raykiln_cache_format::parts::{optix_modules, program};
use raykiln_cache_format::{Key, Store};
use raykiln_loader::Cache;
use serde::{Deserialize, Serialize};

use super::history::Record;
use super::memo;
use crate::Error;
use crate::step::{InputKind, Step, hex};

/// An entry that so many lines have led to notes no more of them, and is never taken for superseded.
const MOST_LINES: usize = 64;

/// The memo under an entry's key.
#[derive(Clone, Default, Serialize, Deserialize, PartialEq)]
pub struct Provenance {
    /// The scene file of the bake that made it, if there was one.
    pub source: Option<String>,
    pub microseconds: u64,
    /// 0.1 wrote none.
    #[serde(default)]
    lines: Vec<Line>,
}

/// The bakes of some files with some options. A memo under its key names the latest.
#[derive(Clone, Serialize, Deserialize, PartialEq)]
pub struct Line {
    #[serde(with = "hex")]
    pub key: Key,
    /// Several for a merge.
    files: Vec<String>,
}

impl Line {
    pub fn of(paths: &[&Path], steps: &[Step]) -> Option<Line> {
        let mut key = Key::builder("raykiln line of bakes").input(Record::key_for_files(paths)?.as_bytes());
        let options =
            steps.iter().flat_map(|step| &step.inputs).filter(|input| input.kind == InputKind::Option);
        let attached =
            steps.iter().filter(|step| [program::KIND, optix_modules::KIND].contains(&step.name.kind()));
        // Files of one name in other folders make another program.
        let folders = |step: &Step| {
            let paths = step.inputs.iter().filter_map(|input| input.path.as_deref());
            let folders = BTreeSet::from_iter(paths.map(|path| memo::identity(path).with_file_name("")));
            format!("{} {folders:?}", step.name)
        };
        // Target parts repeat the options of what they are made from.
        for word in BTreeSet::from_iter(
            options.map(|it| format!("{} {}", it.name, it.value)).chain(attached.map(folders)),
        ) {
            key = key.input(word);
        }
        let files = paths.iter().map(|path| memo::identity(path).to_string_lossy().into_owned()).collect();
        Some(Line { key: key.finish(), files })
    }

    fn latest(&self, store: &Store) -> Option<Key> {
        bytemuck::try_pod_read_unaligned(&store.memo(self.key)?).ok()
    }

    pub fn lead_to(&self, store: &Store, entry: Key) {
        match self.latest(store) == Some(entry) {
            true => store.keep_memo(self.key),
            false => store.put_memo(self.key, entry.as_bytes()),
        }
    }
}

impl Provenance {
    pub fn of(store: &Store, entry: Key) -> Provenance {
        memo::read(store, entry).unwrap_or_default()
    }

    pub fn join(&mut self, line: Line) {
        if self.lines.len() < MOST_LINES && !self.lines.contains(&line) {
            self.lines.push(line);
        }
    }

    /// Whether each source of its entry has since given another, with the same options.
    pub fn is_superseded(&self, store: &Store, entry: Key) -> bool {
        (1..MOST_LINES).contains(&self.lines.len())
            && self.lines.iter().all(|line| line.latest(store).is_some_and(|latest| latest != entry))
    }
}

/// The entries that were ever baked from each file, whatever it held, with whatever options, and alone or merged.
pub struct Lineage(HashMap<PathBuf, Vec<Key>>);

impl Lineage {
    /// Lists a cache once.
    pub fn of(cache: &Cache) -> Result<Lineage, Error> {
        let mut by_file = HashMap::<_, Vec<_>>::new();
        for key in cache.store().entry_keys()? {
            let Provenance { source, lines, .. } = Provenance::of(cache.store(), key);
            let source = source.filter(|_| lines.is_empty());
            for file in lines.into_iter().flat_map(|line| line.files).chain(source) {
                by_file.entry(file.into()).or_default().push(key);
            }
        }
        Ok(Lineage(by_file))
    }

    /// Those of the file at `path`, which may have gone since.
    pub fn entries_of(&self, path: &Path) -> &[Key] {
        self.0.get(Path::new(&*memo::identity(path).to_string_lossy())).map_or(&[], Vec::as_slice)
    }

    /// Those of all that is or was in and below a folder.
    pub fn entries_below(&self, folder: &Path) -> Vec<Key> {
        let folder = folder.canonicalize().unwrap_or_else(|_| memo::identity(folder));
        self.0
            .iter()
            .filter(|(file, _)| file.starts_with(&folder))
            .flat_map(|(_, keys)| keys.iter().copied())
            .collect()
    }
}
