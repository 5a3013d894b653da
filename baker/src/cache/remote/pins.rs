//! Sending a pin, and fetching a bundle by its name or its key alone.

use std::collections::HashSet;

use raykiln_cache_format::{Entry, Key, PartKeys, Store};
use raykiln_loader::{Bundle, Cache};

use super::failure::Failure;
use super::{Direction, NOWHERE, Remote, name_of};
use crate::Error;

impl Remote {
    /// Sends what the remote lacks of the entry with this key, and gives it a name there, which it takes from any other.
    pub fn send_pin(&self, name: &str, cache: &Cache, key: Key) -> Result<(), Error> {
        let (pin, bundle) =
            (name_of(NOWHERE.place_of_pin(name)?), Bundle::peek(&cache.store().entry_path(key))?);
        let send = || {
            self.is_writable().then_some(()).ok_or(Failure::Other("it is read-only".into()))?;
            self.send((bundle.entry(), cache.store()), &HashSet::new(), None)?;
            self.insist(Direction::Write, |connection| connection.put_small(&pin, Store::file_of_pin(key)))
        };
        send().map_err(|cause| Error::Remote(format!("not sent to the remote {self}: {cause}")))
    }

    /// Brings the entry that is pinned there as `name`, or that has this whole key, into a cache. `None` if there is none.
    pub fn fetch_entry(&self, name: &str, cache: &Cache) -> Result<Option<Key>, Error> {
        let failed = |cause| Error::Remote(format!("cannot fetch {name:?} from the remote {self}: {cause}"));
        let key = match Key::parse(name) {
            None => self.pinned(name_of(NOWHERE.place_of_pin(name)?)).map_err(failed)?,
            key => key,
        };
        let store = cache.store();
        let Some(key) = key else { return Ok(None) };
        if Bundle::peek(&store.entry_path(key)).is_ok() {
            return Ok(Some(key));
        }
        let listed = self
            .insist(Direction::Read, |connection| self.part_keys(connection, key, store))
            .map_err(failed)?;
        let Some(keys) = listed else { return Ok(None) };
        let advice = |cause| {
            failed(Failure::Other(format!("{cause}; `raykiln bake --force` of its source sends it anew")))
        };
        store.put_entry(&self.gather(keys, store).map_err(advice)?)?;
        store.count(|counters| counters.remote_hits = counters.remote_hits.saturating_add(1));
        Ok(Some(key))
    }

    fn pinned(&self, pin: Vec<String>) -> Result<Option<Key>, Failure> {
        let key =
            |digits: Vec<u8>| Store::pin_in_file(&digits).ok_or(Failure::Other("its pin is damaged".into()));
        self.insist(Direction::Read, |connection| self.get_small(connection, &pin))?.map(key).transpose()
    }

    /// An entry's parts, from the store where it has them. It does without a target part.
    fn gather(&self, keys: PartKeys, store: &Store) -> Result<Entry, Failure> {
        let mut parts = Vec::from_iter(keys.all().map(|key| store.whole_part(key).ok()));
        let (lacking, places): (Vec<Key>, Vec<_>) =
            keys.all().zip(&mut parts).filter(|(_, part)| part.is_none()).unzip();
        let (fetched, failure) = self.fetch(&lacking, store);
        places.into_iter().zip(fetched).for_each(|(place, part)| *place = part);
        let targets = parts.split_off(keys.portable.len()).into_iter().flatten().collect();
        let portable: Option<_> = parts.into_iter().collect();
        let portable =
            portable.ok_or_else(|| failure.unwrap_or(Failure::Other("some of its parts are gone".into())))?;
        Ok(Entry { key: keys.entry, portable, targets })
    }
}
