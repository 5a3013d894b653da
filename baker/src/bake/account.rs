//! The end of a bake: explaining it, counting it, and keeping the cache within its limit.

use bytesize::ByteSize;
use raykiln_cache_format::parts::scene::SCENE;
use raykiln_cache_format::{EntryState, Key, Store};
use raykiln_loader::Bundle;

use super::baked::{Outcome, Work};
use super::job::{Job, Miss, Remedy};
use crate::cache::damage;
use crate::cache::history::Record;
use crate::cache::lineage::{Line, Provenance};
use crate::cache::{self, Eviction, memo};
use crate::repeats::without_repeats;
use crate::{Cause, Error, Reason};

/// `found` is what the cache had under the bundle's key.
pub fn settle(
    job: &mut Job,
    bundle: &Bundle,
    found: EntryState,
    work: &Work,
) -> Result<(Outcome, Vec<Reason>), Error> {
    let Some(store) = job.store else { return Ok((Outcome::Miss, vec![Reason::NoCache])) };
    let (record, (record_key, last)) = (record(job, bundle.key()), last_record(job, store));
    // Leaving a program out needs a new list, and no new part.
    let is_new_list = |last: &Record| {
        let is_lesser =
            last.entry != record.entry && record.steps.iter().all(|step| last.steps.contains(step));
        is_lesser && found == EntryState::Absent && !damage::has_damage_note(store, record.entry)
    };
    let has = |remedy| job.misses.iter().any(|miss| miss.remedy == remedy);
    let outcome = if has(Remedy::Fetched) && !has(Remedy::Made) {
        Outcome::Remote
    } else if job.misses.is_empty()
        && (found == EntryState::Present || last.as_ref().is_some_and(is_new_list))
    {
        Outcome::Hit
    } else {
        Outcome::Miss
    };

    let (mut reasons, alike) = (Vec::new(), last_alike(job, store));
    if outcome != Outcome::Hit {
        let compared = alike.as_ref().and_then(|(_, alike)| alike.as_ref()).or(last.as_ref());
        reasons = explain(job, store, (&record, compared), found, work);
        let keys = job.misses.iter().map(|miss| miss.key).chain([record.entry]);
        keys.for_each(|key| damage::forget_damage(store, key));
    }
    for (key, earlier) in alike.into_iter().chain([(record_key, last)]) {
        memo::update(store, key, earlier.as_ref(), &record);
    }

    count(job, store, &record, outcome);
    keep_within_limit(job, bundle.key())?;
    Ok((outcome, reasons))
}

/// The reasons of a dry run, which knows its entry's key only where the cache has its portable parts.
pub fn foresee(job: &Job, entry: Option<Key>, work: &Work) -> Vec<Reason> {
    let Some(store) = job.store else { return vec![Reason::NoCache] };
    let found = match entry.map(|key| store.part_keys(key)) {
        Some(Ok(_)) if job.misses.is_empty() => return Vec::new(),
        Some(Ok(_)) => EntryState::Present,
        Some(Err(error)) if !error.is_not_found() => EntryState::Damaged,
        _ => EntryState::Absent,
    };
    let last = last_alike(job, store).and_then(|(_, alike)| alike).or_else(|| last_record(job, store).1);
    let unchanged = last.as_ref().filter(|last| last.steps == job.steps).map(|last| last.entry);
    let record = record(job, entry.or(unchanged).unwrap_or_else(bytemuck::Zeroable::zeroed));
    explain(job, store, (&record, last.as_ref()), found, work)
}

fn record(job: &Job, entry: Key) -> Record {
    let (backend, version) = (job.baker.backend.to_string(), env!("CARGO_PKG_VERSION").into());
    Record { entry, backend, version, steps: job.steps.clone() }
}

/// With where it is remembered.
fn last_record(job: &Job, store: &Store) -> (Key, Option<Record>) {
    let source = || job.scene_key().expect("each bake has a scene");
    let key = job.subject.record_key().unwrap_or_else(|| Record::key_for_scene(source()));
    (key, memo::read(store, key))
}

/// The same of a bake with the same options. Where a build makes several variants of a file, that one explains a miss.
fn last_alike(job: &Job, store: &Store) -> Option<(Key, Option<Record>)> {
    let line = Line::of(&job.subject.paths(), &job.steps)?;
    let key = Key::builder("raykiln last bake of a line").input(line.key.as_bytes()).finish();
    Some((key, memo::read(store, key)))
}

fn explain(
    job: &Job,
    store: &Store,
    (record, last): (&Record, Option<&Record>),
    found: EntryState,
    work: &Work,
) -> Vec<Reason> {
    let is_entry_damaged = damage::has_damage_note(store, record.entry) || found == EntryState::Damaged;
    let explain_part = |Miss { name, key, was_damaged, .. }: &Miss| match last {
        _ if *was_damaged || damage::has_damage_note(store, *key) => vec![Reason::Damaged(name.to_string())],
        _ if is_entry_damaged => Vec::new(),
        Some(last) => record.explain_part(name, last),
        None => vec![Reason::First],
    };
    let mut reasons: Vec<Reason> = job.misses.iter().flat_map(explain_part).collect();
    if job.baker.is_forced {
        reasons = vec![Reason::Forced];
    } else if is_entry_damaged {
        reasons.push(Reason::Damaged(SCENE.into()));
    } else if reasons.is_empty() {
        reasons = last.map_or_else(|| vec![Reason::First], |last| record.explain_entry(last));
    }
    // A file's only mesh needs no naming.
    if work.meshes.len() + work.reused_meshes > 1 {
        for cause in [Cause::Edited, Cause::New, Cause::Moved] {
            let meshes = work.meshes.iter().filter(|mesh| mesh.cause == cause);
            reasons.extend(Reason::of_meshes(cause, meshes.map(|mesh| (mesh.index, &*mesh.name))));
        }
    }
    without_repeats(reasons)
}

fn count(job: &Job, store: &Store, record: &Record, outcome: Outcome) {
    let microseconds = job.started.elapsed().as_micros() as u64;
    let before: Option<Provenance> = memo::read(store, record.entry);
    let mut provenance = before.clone().unwrap_or_default();
    let (cost, paths) = (provenance.microseconds, job.subject.paths());
    if outcome != Outcome::Hit || before.is_none() {
        provenance.source = paths
            .first()
            .map(|path| memo::identity(path).to_string_lossy().into_owned())
            .or(provenance.source);
        // Adding a target part to a scene does not make that scene cheaper to bake.
        let has_new_scene = job.misses.iter().any(|miss| miss.name.kind() == SCENE);
        provenance.microseconds = if has_new_scene { microseconds } else { microseconds.max(cost) };
    }
    if let Some(line) = Line::of(&paths, &record.steps) {
        line.lead_to(store, record.entry);
        provenance.join(line);
    }
    if before.as_ref() != Some(&provenance) {
        memo::write(store, record.entry, &provenance);
    }
    store.count(|counters| {
        let (count, saved) = match outcome {
            Outcome::Hit => (&mut counters.hits, cost.saturating_sub(microseconds)),
            Outcome::Remote => (&mut counters.remote_hits, 0),
            Outcome::Miss => (&mut counters.misses, 0),
        };
        *count = count.saturating_add(1);
        counters.microseconds_saved = counters.microseconds_saved.saturating_add(saved);
    });
}

fn keep_within_limit(job: &mut Job, entry: Key) -> Result<(), Error> {
    let limited = job.store.zip(job.baker.size_limit);
    let Some((store, limit)) = limited.filter(|(store, limit)| store.counters().most_bytes > *limit) else {
        return Ok(());
    };
    let eviction = Eviction { max_size: Some(limit), ..Eviction::default() };
    let note = match job.phase("evict", || cache::evict_sparing(store, &eviction, Some(entry)))? {
        Ok(evicted) if evicted.bytes_left > limit => {
            let [left, limit] = [evicted.bytes_left, limit].map(|bytes| ByteSize(bytes).display().si());
            format!("the cache is over its limit of {limit}: this entry and the pinned ones take {left}")
        }
        Err(error) if !job.misses.is_empty() => format!("the cache may be over its limit: {error}"),
        // A hit in a read-only cache has added nothing to it.
        _ => return Ok(()),
    };
    job.report.notes.push(note);
    Ok(())
}
