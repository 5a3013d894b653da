//! Takes a target part from the bundle or the cache where it works, and else makes it again.

use raykiln_cache_format::{Key, Part, Store};

use crate::{Bundle, Cache, Error, FileError, PartOrigin, PartReport, Report};

/// Where a target part may be found.
pub struct PartFinder<'a> {
    /// The bundle's own.
    pub bundled: &'a [Part],
    /// The local cache.
    pub store: Option<&'a Store>,
    /// Where to say what was found or made, and how long that took.
    pub report: &'a mut Report,
}

/// The places alone.
#[derive(Clone, Copy)]
pub(super) struct Shelves<'a> {
    bundled: &'a [Part],
    store: Option<&'a Store>,
}

impl Shelves<'_> {
    /// The bundle's part with this key, and then the cache's, which is opened only if it comes to that.
    pub fn parts(self, key: Key) -> impl Iterator<Item = (PartOrigin, Result<Part, FileError>)> {
        let bundled = self.bundled.iter().filter(move |part| part.key() == key).take(1);
        let cached =
            self.store.into_iter().map(move |store| store.part(key).inspect(|_| store.mark_part_used(key)));
        let cached = cached.filter(|part| !part.as_ref().is_err_and(FileError::is_not_found));
        bundled
            .map(|part| (PartOrigin::Bundle, Ok(part.clone())))
            .chain(cached.map(|part| (PartOrigin::Cache, part)))
    }
}

impl<'a> PartFinder<'a> {
    /// A bundle's own parts, then a cache's.
    pub fn of(bundle: &'a Bundle, cache: Option<&'a Cache>, report: &'a mut Report) -> Self {
        PartFinder { bundled: &bundle.entry().targets, store: cache.map(Cache::store), report }
    }

    /// Restores the part with this key from the first source where that works. Failing that, makes it and tries
    /// to keep it. The report says which happened, and why.
    pub fn obtain<T>(
        &mut self,
        (kind, key): (&'static str, Key),
        mut restore: impl FnMut(&Part) -> Result<T, Error>,
        make: impl FnOnce() -> Result<(T, Part), Error>,
    ) -> Result<(T, Part), Error> {
        for (origin, found) in self.shelves().parts(key) {
            match found.map_err(Error::from).and_then(|part| Ok((restore(&part)?, part))) {
                Ok(restored) => {
                    self.report.parts.push(PartReport { kind, origin });
                    return Ok(restored);
                }
                Err(error) => {
                    self.report.notes.push(format!("the {origin}'s {kind} is of no use here: {error}"))
                }
            }
        }
        if self.bundled.iter().any(|part| part.kind() == kind)
            && self.bundled.iter().all(|part| part.key() != key)
        {
            self.report
                .notes
                .push(format!("the bundle's {kind} is for another GPU, driver or version of raykiln"));
        }

        let (made, part) = make()?;
        self.report.parts.push(PartReport { kind, origin: PartOrigin::Made });
        self.keep(kind, std::slice::from_ref(&part));
        Ok((made, part))
    }

    pub(super) fn shelves(&self) -> Shelves<'a> {
        Shelves { bundled: self.bundled, store: self.store }
    }

    /// Puts new parts in the cache, if that can be written.
    pub(super) fn keep(&mut self, kind: &str, parts: &[Part]) {
        if let Some(Err(error)) =
            self.store.map(|store| parts.iter().try_for_each(|part| store.put_part(part)))
        {
            self.report.notes.push(format!("the new {kind} is not kept for the next start: {error}"));
        }
    }
}

#[cfg(test)]
mod tests {
    use raykiln_cache_format::{Section, SectionFormat};

    use super::*;

    /// Stands for what a part needs of the machine.
    const DRIVER: SectionFormat<u32> = SectionFormat::required("driver", 1);

    fn part(architecture: &str, driver: u32) -> Part {
        Part::new("pipeline", Key::builder(architecture).finish(), vec![Section::new(&DRIVER, vec![driver])])
    }

    /// Starts on an `sm_90` with driver 535, which cannot load what a later driver made.
    fn start(bundled: &[Part], store: &Store) -> (PartOrigin, Vec<String>) {
        let restore = |part: &Part| match part.record(&DRIVER)? {
            ..=535 => Ok(()),
            _ => Err(Error::BadQuery("too new".into())),
        };
        let (wanted, mut report) = (part("sm_90", 535), Report::default());
        let mut finder = PartFinder { bundled, store: Some(store), report: &mut report };
        finder.obtain(("pipeline", wanted.key()), restore, || Ok(((), wanted))).unwrap();
        (report.parts[0].origin, report.notes)
    }

    #[test]
    fn a_bundles_own_part_is_used_and_nothing_is_written() {
        let folder = tempfile::tempdir().unwrap();
        assert_eq!(start(&[part("sm_90", 535)], &Store::at(folder.path())), (PartOrigin::Bundle, vec![]));
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }

    #[test]
    fn a_part_that_does_not_suit_is_made_once() {
        for (bundled, reason) in [(part("sm_80", 535), "for another GPU"), (part("sm_90", 580), "too new")] {
            let folder = tempfile::tempdir().unwrap();
            let (bundled, store) = ([bundled], Store::at(folder.path()));
            let (origin, notes) = start(&bundled, &store);
            assert_eq!(origin, PartOrigin::Made);
            assert!(notes[0].contains(reason), "{notes:?}");
            assert_eq!(start(&bundled, &store).0, PartOrigin::Cache);
        }
    }

    #[test]
    fn a_damaged_cached_part_is_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::at(folder.path());
        start(&[], &store);
        std::fs::write(store.part_path(part("sm_90", 535).key()), "rubbish").unwrap();
        assert_eq!(start(&[], &store).0, PartOrigin::Made);
        assert_eq!(start(&[], &store).0, PartOrigin::Cache);
    }

    #[test]
    fn a_cache_that_cannot_be_written_is_only_noted() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let (origin, notes) = start(&[], &Store::at(file.path()));
        assert_eq!(origin, PartOrigin::Made);
        assert!(notes.last().unwrap().contains("not kept"), "{notes:?}");
    }
}
