//! How a job comes by each part: from the cache, else from the remote, else it is made.

use std::collections::HashSet;

use raykiln_cache_format::parts::optix_accel;
use raykiln_cache_format::{Key, Lock, Part, Store};
use raykiln_loader::FileError;
use rayon::prelude::*;
use serde::de::DeserializeOwned;

use super::job::{Job, Miss, Remedy};
use crate::Error;
use crate::cache::memo;
use crate::step::{Input, Step, StepName};

/// The search for one step's parts.
#[derive(Default)]
pub struct Search {
    asks_remote: bool,
    asked: HashSet<Key>,
    damage: Vec<String>,
    has_fetched: bool,
    is_lacking: bool,
    new: Vec<Key>,
}

impl Search {
    pub fn local() -> Search {
        Search::default()
    }

    pub fn everywhere() -> Search {
        Search { asks_remote: true, ..Search::default() }
    }

    /// Notes that something would have to be made.
    pub fn note_lack(&mut self) {
        self.is_lacking = true;
    }
}

impl Job<'_> {
    /// The part of a step. `make` is called only where no cache has it, and by one process at a time; it may
    /// have no part to give. The remote is not asked for one that is `Copied`.
    pub fn obtain(
        &mut self,
        step: Step,
        remedy: Remedy,
        make: impl FnOnce(&mut Self) -> Result<Option<Part>, Error>,
    ) -> Result<Option<Part>, Error> {
        Ok(self.obtain_with((step, remedy), Vec::new, |job, _| make(job).map(Vec::from_iter))?.pop())
    }

    /// The same for a part that needs others beside it, which follow it. `companions` gives their keys where the part is not
    /// found to list them, and `make` gets those that some cache has.
    pub fn obtain_with(
        &mut self,
        (step, remedy): (Step, Remedy),
        companions: impl FnOnce() -> Vec<Key>,
        make: impl FnOnce(&mut Self, &[Part]) -> Result<Vec<Part>, Error>,
    ) -> Result<Vec<Part>, Error> {
        let (name, key) = (step.name.clone(), step.key);
        self.steps.push(step);
        if let Some(parts) = self.find_with_companions(key, &mut Search::local())? {
            return Ok(parts);
        }
        // Whoever held the claim may have made it.
        let _claim = self.claim(key)??;
        let mut search = Search { asks_remote: remedy != Remedy::Copied, ..Search::default() };
        let mut parts = self.find_with_companions(key, &mut search)?.unwrap_or_default();
        search.is_lacking = parts.is_empty();
        if search.is_lacking && (!self.is_dry || remedy == Remedy::Copied) {
            let found = Vec::from_iter(self.find(&companions(), &mut search)?.into_iter().flatten());
            parts = make(self, &found)?;
            let is_new = |part: &&Part| !found.iter().any(|own| own.shares_file(part));
            self.publish(&Vec::from_iter(parts.iter().filter(is_new).cloned()), &mut search)?;
        }
        self.conclude(name, key, search, remedy);
        Ok(parts)
    }

    fn find_with_companions(&mut self, key: Key, search: &mut Search) -> Result<Option<Vec<Part>>, Error> {
        let Some(part) = self.find(&[key], search)?.pop().flatten() else { return Ok(None) };
        let packs: Option<Vec<Part>> =
            self.find(&optix_accel::packs_of(&part), search)?.into_iter().collect();
        Ok(packs.filter(|packs| optix_accel::fits(&part, packs)).map(|packs| [vec![part], packs].concat()))
    }

    /// Publishes a part that is at hand, unless the cache has it.
    pub fn keep(&mut self, part: &Part, inputs: Vec<Input>) -> Result<Part, Error> {
        let step = Step::new(StepName::new(part.kind()), part.key(), inputs);
        Ok(self.obtain(step, Remedy::Copied, |_| Ok(Some(part.clone())))?.expect("it is at hand"))
    }

    /// Waits until nobody else is making what has this key. The inner error is that of a cache that cannot be written.
    pub fn claim(&mut self, key: Key) -> Result<Result<Option<Lock>, FileError>, Error> {
        let store = self.writable_store();
        self.phase("wait", || store.map(|store| store.claim(key)).transpose())
    }

    /// The whole parts that there are under these keys.
    pub fn find(&mut self, keys: &[Key], search: &mut Search) -> Result<Vec<Option<Part>>, Error> {
        let Some(store) = self.store.filter(|_| !self.baker.is_forced && !keys.is_empty()) else {
            return Ok(vec![None; keys.len()]);
        };
        let verifies = self.verifies;
        let look_up = |&key: &Key| {
            store
                .whole_part(key)
                .and_then(|part| if verifies { part.verify().map(|()| part) } else { Ok(part) })
        };
        let found: Vec<_> =
            self.phase("look up", || match keys.len() > if verifies { 2 } else { Store::MANY_PARTS } {
                true => keys.par_iter().map(look_up).collect(),
                false => keys.iter().map(look_up).collect(),
            })?;
        let errors = found.iter().filter_map(|part| part.as_ref().err());
        search.damage.extend(errors.filter(|error| !error.is_not_found()).map(ToString::to_string));
        let mut found = Vec::from_iter(found.into_iter().map(Result::ok));

        let is_wanted = |(key, part): &(&Key, &mut Option<Part>)| {
            part.is_none() && search.asks_remote && search.asked.insert(**key)
        };
        let (keys, places): (Vec<Key>, Vec<_>) = keys.iter().zip(&mut found).filter(is_wanted).unzip();
        for (place, part) in places.into_iter().zip(self.fetch(&keys)?) {
            search.has_fetched |= part.is_some();
            *place = part;
        }
        Ok(found)
    }

    /// A memo that a cache shares with the remote.
    pub fn recall<T: DeserializeOwned>(&mut self, key: Key, search: &Search) -> Result<Option<T>, Error> {
        let Some(store) = self.store.filter(|_| !self.baker.is_forced) else { return Ok(None) };
        match memo::read(store, key) {
            None if search.asks_remote => Ok(self.fetch_memo(key)?.and_then(|bytes| memo::parse(&bytes))),
            known => {
                Ok(known
                    .inspect(|_| self.writable_store().into_iter().for_each(|store| store.keep_memo(key))))
            }
        }
    }

    /// Puts new parts in the cache.
    pub fn publish(&mut self, parts: &[Part], search: &mut Search) -> Result<(), Error> {
        search.is_lacking |= !parts.is_empty();
        search.new.extend(parts.iter().map(Part::key));
        let Some(store) = self.writable_store().filter(|_| !parts.is_empty()) else { return Ok(()) };
        self.note_unsent(parts.iter().map(Part::key));
        Ok(self.phase("write", || parts.par_iter().try_for_each(|part| store.put_part(part)))??)
    }

    /// Several packs as the cache has them, since mapped ones are joined without a copy.
    pub fn as_stored(&self, packs: Vec<Part>) -> Vec<Part> {
        let store = self.store.filter(|_| packs.len() > 1);
        let stored = |pack: Part| {
            store.filter(|_| !pack.is_mapped()).and_then(|store| store.part(pack.key()).ok()).unwrap_or(pack)
        };
        packs.into_iter().map(stored).collect()
    }

    /// Records how a step fared, where `remedy` is that for what no cache had.
    pub fn conclude(&mut self, name: StepName, key: Key, search: Search, remedy: Remedy) {
        let Search { damage, has_fetched, is_lacking, new, .. } = search;
        if is_lacking || has_fetched {
            let remedy = if is_lacking { remedy } else { Remedy::Fetched };
            self.misses.push(Miss { name, key, was_damaged: !damage.is_empty(), remedy, new });
            let notes = damage.iter().filter(|_| !self.is_dry);
            self.report.notes.extend(notes.map(|error| format!("replacing what the cache had: {error}")));
        }
    }
}
