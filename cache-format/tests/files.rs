//! Containers and stores, through real files.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};

use raykiln_cache_format::{Entry, Error, Fault, Key, Part, PendingFile, Section, SectionFormat, Store};
use tempfile::tempdir;

const NUMBERS: SectionFormat<u32> = SectionFormat::required("numbers", 1);
const NOTE: SectionFormat<u8> = SectionFormat::optional("note", 1);

fn part(name: &str, numbers: Vec<u32>) -> Part {
    let sections = vec![Section::new(&NUMBERS, numbers), Section::new(&NOTE, Vec::new())];
    Part::new("test", Key::builder("test").input(name).finish(), sections)
}

fn publish(store: &Store, entry: &Entry) {
    entry.parts().for_each(|part| store.put_part(part).unwrap());
    store.put_entry(entry).unwrap();
}

fn numbers_in(path: &Path) -> Result<Vec<u32>, Fault> {
    let read = || Ok(Entry::open(path)?.portable[0].records(&NUMBERS)?.to_vec());
    read().map_err(|error| match error {
        Error::Unusable { fault, .. } => fault,
        other => panic!("{other}"),
    })
}

#[test]
fn an_export_holds_sections_of_many_chunks() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("a.rkb");
    let numbers: Vec<u32> = (0..700_000).collect();
    let length = Entry::new(vec![part("a", numbers.clone())]).export(&path).unwrap();
    assert_eq!(length, fs::metadata(&path).unwrap().len());
    assert_eq!(numbers_in(&path), Ok(numbers));
}

#[test]
fn each_way_of_being_wrong_has_its_fault() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("a.rkb");
    let expected = Entry::new(vec![part("a", vec![1, 2, 3])]).export(&path).unwrap();
    let good = fs::read(&path).unwrap();
    let fault_after = |change: &dyn Fn(&mut Vec<u8>)| {
        let mut bytes = good.clone();
        change(&mut bytes);
        fs::write(&path, bytes).unwrap();
        numbers_in(&path).unwrap_err()
    };
    assert_eq!(fault_after(&|bytes| bytes.clear()), Fault::NotABundle);
    assert_eq!(fault_after(&|bytes| bytes[1] = b'P'), Fault::NotABundle);
    assert_eq!(fault_after(&|bytes| bytes.truncate(100)), Fault::WrongLength { found: 100, expected });
    assert_eq!(fault_after(&|bytes| bytes[8] = 3), Fault::Newer("version 3 of the container".into()));
    assert_eq!(fault_after(&|bytes| bytes[70] ^= 1), Fault::Damaged("manifest".into()));
    assert_eq!(
        fault_after(&|bytes| *bytes.last_mut().unwrap() = 9),
        Fault::Damaged("numbers section".into())
    );
}

#[test]
fn unknown_sections_are_skipped_only_where_optional() {
    let known = [("numbers", 1)];
    let part_with =
        |format| Part::new("test", Key::builder("test").finish(), vec![Section::new(format, vec![7u8])]);
    assert!(part_with(&NOTE).require_only(&known).is_ok());
    let error = part_with(&const { SectionFormat::required("numbers", 2) }).require_only(&known).unwrap_err();
    assert!(error.to_string().contains("newer raykiln (version 2 of the numbers section)"), "{error}");
}

#[test]
fn an_entry_finds_its_parts_in_the_store_and_outlives_its_target_parts() {
    let folder = tempdir().unwrap();
    let store = Store::at(folder.path().join("cache"));
    let mut entry = Entry::new(vec![part("a", vec![1])]);
    entry.targets.push(part("b", vec![2]));
    publish(&store, &entry);
    let path = store.entry_path(entry.key);
    assert_eq!(Entry::open(&path).unwrap().targets.len(), 1);

    fs::remove_file(store.part_path(entry.targets[0].key())).unwrap();
    assert_eq!(Entry::open(&path).unwrap().targets.len(), 0);
    assert_eq!(numbers_in(&path), Ok(vec![1]));

    fs::remove_file(store.part_path(entry.portable[0].key())).unwrap();
    assert_eq!(numbers_in(&path), Err(Fault::PartsMissing));
}

/// Stores `whole` with a bit flipped under its seal, as a failing disk would, and reads it.
#[cfg(unix)]
fn found_rotten(store: &Store, whole: &Part) -> Part {
    store.put_part(whole).unwrap();
    let mut bytes = fs::read(store.part_path(whole.key())).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    let mut draft = store.draft_part(whole.key()).unwrap();
    draft.write_all(&bytes).unwrap();
    draft.publish().unwrap();
    let rotten = store.part(whole.key()).unwrap();
    assert!(rotten.sections()[0].verified().is_err());
    rotten
}

#[test]
#[cfg(unix)]
fn damage_breaks_a_seal_once_the_mapping_is_checked_or_dropped() {
    let folder = tempdir().unwrap();
    let (store, whole) = (Store::at(folder.path().join("cache")), part("a", vec![1]));
    let is_sealed = || store.whole_part(whole.key()).is_ok();

    let rotten = found_rotten(&store, &whole);
    assert!(is_sealed(), "a section touches no file");
    rotten.check_unchanged().unwrap();
    assert!(!is_sealed());

    let entry = Entry::new(vec![found_rotten(&store, &whole)]);
    assert!(entry.export(&folder.path().join("a.rkb")).is_err() && !is_sealed());

    drop(found_rotten(&store, &whole));
    assert!(!is_sealed());
}

#[test]
#[cfg(unix)]
fn damage_leaves_the_file_that_mended_it_alone() {
    let folder = tempdir().unwrap();
    let (store, whole) = (Store::at(folder.path()), part("a", vec![1]));
    let rotten = found_rotten(&store, &whole);
    store.put_part(&whole).unwrap();
    let modified = || store.part_path(whole.key()).metadata().unwrap().modified().unwrap();
    let mended = modified();
    drop(rotten);
    assert_eq!(modified(), mended);
}

#[test]
fn a_prefix_names_an_entry_only_where_it_is_unique() {
    let folder = tempdir().unwrap();
    let store = Store::at(folder.path());
    assert!(matches!(store.find("a"), Err(Error::NoSuchEntry { .. })));
    let mut seen = std::collections::HashMap::new();
    let twins = (0..).find_map(|n| {
        let entry = Entry::new(vec![part(&n.to_string(), vec![n])]);
        Some([seen.insert(format!("{:.4}", entry.key), entry.clone())?, entry])
    });
    let [first, second] = twins.unwrap();
    let find = |digits: usize| store.find(&format!("{:.digits$}", first.key).to_uppercase());
    publish(&store, &first);
    assert!(find(4).unwrap() == first.key && matches!(find(3), Err(Error::NoSuchEntry { .. })));
    publish(&store, &second);
    assert!(
        find(12).unwrap() == first.key && matches!(find(4), Err(Error::AmbiguousPrefix { count: 2, .. }))
    );
}

#[test]
fn replacing_a_file_leaves_its_mappings_alone() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("a.rkb");
    Entry::new(vec![part("a", vec![1])]).export(&path).unwrap();
    let mapped = Entry::open(&path).unwrap();
    Entry::new(vec![part("b", vec![2])]).export(&path).unwrap();
    assert_eq!(*mapped.portable[0].records(&NUMBERS).unwrap(), [1]);
    assert_eq!(numbers_in(&path), Ok(vec![2]));
}

#[test]
fn an_unpublished_file_leaves_no_trace() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("out");
    fs::write(&path, "earlier").unwrap();
    PendingFile::create(&path).unwrap().write_all(b"later").unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), "earlier");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_new_file_sweeps_up_what_a_killed_writer_left_and_nothing_else() {
    let folder = tempdir().unwrap();
    let [dead, other] = [".raykiln-a1b2c3.tmp", "notes.tmp"].map(|name| folder.path().join(name));
    let living = PendingFile::create(&folder.path().join("first")).unwrap();
    [&dead, &other].iter().for_each(|path| fs::write(path, "half").unwrap());
    PendingFile::create(&folder.path().join("second")).unwrap().publish().unwrap();
    assert!(!dead.exists() && other.exists());
    living.publish().unwrap();
}

#[test]
fn one_thread_holds_a_stores_lock_at_a_time() {
    let folder = tempdir().unwrap();
    let (store, holders) = (Store::at(folder.path()), AtomicU32::new(0));
    let take_turns = || {
        for _ in 0..200 {
            let _lock = store.lock().unwrap();
            assert_eq!(holders.fetch_add(1, Ordering::SeqCst), 0);
            std::thread::yield_now();
            holders.fetch_sub(1, Ordering::SeqCst);
        }
    };
    std::thread::scope(|scope| drop([(); 4].map(|()| scope.spawn(take_turns))));
}

#[test]
fn a_mapped_file_can_be_replaced_or_deleted_and_stays_as_it_was_for_its_reader() {
    let folder = tempdir().unwrap();
    let (path, store) = (folder.path().join("a.rkb"), Store::at(folder.path().join("cache")));
    let [old, new] = [1, 2].map(|number| Entry::new(vec![part("a", vec![number])]));
    old.export(&path).unwrap();
    publish(&store, &old);
    let key = old.portable[0].key();
    let readers = [Entry::open(&path).unwrap().portable.remove(0), store.part(key).unwrap()];

    new.export(&path).unwrap();
    store.remove_part(key).unwrap();
    assert_eq!(numbers_in(&path), Ok(vec![2]));
    assert!(store.part(key).is_err_and(|error| error.is_not_found()));
    readers.into_iter().for_each(|reader| assert_eq!(*reader.records(&NUMBERS).unwrap(), [1]));

    old.export(&path).unwrap();
    assert_eq!(folder.path().read_dir().unwrap().count(), 2, "nothing is left beside the file and the cache");
}
