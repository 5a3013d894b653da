//! A job's dealings with the remote. Whatever goes wrong there is a warning.

use raykiln_cache_format::{Entry, Key, Part};

use super::job::Job;
use crate::Error;

#[cfg(feature = "object_store")]
impl<'a> Job<'a> {
    fn remote_to_read(&self) -> Option<(&'a crate::Remote, &'a raykiln_cache_format::Store)> {
        self.baker.remote.as_ref().zip(self.writable_store())
    }

    fn do_without(&mut self, remote: &crate::Remote, cause: impl std::fmt::Display) {
        self.report.notes.push(format!("baking without the remote {remote}: {cause}"));
    }

    /// Brings parts into the cache.
    pub fn fetch(&mut self, keys: &[Key]) -> Result<Vec<Option<Part>>, Error> {
        let Some((remote, store)) = self.remote_to_read().filter(|_| !keys.is_empty()) else {
            return Ok(Vec::new());
        };
        let (parts, failure) = self.phase("fetch", || remote.fetch(keys, store))?;
        failure.into_iter().for_each(|cause| self.do_without(remote, cause));
        Ok(parts)
    }

    pub fn fetch_memo(&mut self, key: Key) -> Result<Option<Vec<u8>>, Error> {
        let Some((remote, _)) = self.remote_to_read() else { return Ok(None) };
        let memo = self.phase("fetch", || remote.memo(key))?;
        Ok(memo.map_err(|cause| self.do_without(remote, cause)).ok().flatten())
    }

    fn remote_to_write(&self) -> Option<(&'a crate::Remote, &'a raykiln_cache_format::Store)> {
        self.remote_to_read().filter(|(remote, _)| remote.is_writable())
    }

    /// Remembers that the remote may lack these, before they are in the cache to be hit.
    pub fn note_unsent(&self, keys: impl Iterator<Item = Key>) {
        if let Some((remote, store)) = self.remote_to_write() {
            keys.for_each(|key| store.put_memo(unsent(remote, key), &[]));
        }
    }

    /// Where something is new or still unsent, sends whatever the remote lacks of the entry, and the memo that leads to it.
    pub fn share(&mut self, entry: &Entry) -> Result<(), Error> {
        use super::job::Remedy;
        let Some((remote, store)) = self.remote_to_write() else { return Ok(()) };
        let is_new = self.misses.iter().any(|miss| miss.remedy != Remedy::Fetched);
        self.note_unsent(is_new.then_some(entry.key).into_iter());
        let notes = entry.parts().map(Part::key).chain([entry.key]).map(|key| unsent(remote, key));
        let notes = Vec::from_iter(notes.filter(|&note| store.memo_path(note).exists()));
        if notes.is_empty() && !is_new {
            return Ok(());
        }
        let forced = self.misses.iter().filter(|miss| self.baker.is_forced && miss.remedy == Remedy::Made);
        let forced = forced.flat_map(|miss| &miss.new).copied().collect();
        let source = self.scene_key().filter(|_| self.original().is_none());
        let memo = source.and_then(|key| Some((key, store.memo(key)?)));
        match self.phase("upload", || remote.send((entry, store), &forced, memo))? {
            Ok(()) => notes.into_iter().for_each(|note| drop(store.remove_memo(note))),
            Err(cause) => self.report.notes.push(format!("not sent to the remote {remote}: {cause}")),
        }
        Ok(())
    }
}

#[cfg(feature = "object_store")]
fn unsent(remote: &crate::Remote, key: Key) -> Key {
    Key::builder("raykiln unsent").input(remote.to_string()).input(key.as_bytes()).finish()
}

#[cfg(not(feature = "object_store"))]
impl Job<'_> {
    pub fn fetch(&mut self, _: &[Key]) -> Result<Vec<Option<Part>>, Error> {
        Ok(Vec::new())
    }

    pub fn fetch_memo(&mut self, _: Key) -> Result<Option<Vec<u8>>, Error> {
        Ok(None)
    }

    pub fn note_unsent(&self, _: impl Iterator<Item = Key>) {}

    pub fn share(&mut self, _: &Entry) -> Result<(), Error> {
        Ok(())
    }
}
