//! The end of a bake: explaining it, counting it, and keeping the cache within its limit.

use bytesize::ByteSize;
use raykiln_cache_format::parts::scene::SCENE;
use raykiln_cache_format::{EntryState, Key};
use raykiln_loader::Bundle;

use super::baked::Outcome;
use super::baker::Subject;
use super::job::{Job, Miss, Remedy};
use crate::cache::history::{self, Provenance, Record};
use crate::cache::{self, Eviction, memo};
use crate::{Error, Reason};

/// `found` is what the cache had under the bundle's key.
pub fn settle(job: &mut Job, bundle: &Bundle, found: EntryState) -> Result<(Outcome, Vec<Reason>), Error> {
    let has = |remedy| job.misses.iter().any(|miss| miss.remedy == remedy);
    let outcome = if has(Remedy::Fetched) && !has(Remedy::Made) {
        Outcome::Remote
    } else if job.misses.is_empty() && found == EntryState::Present {
        Outcome::Hit
    } else {
        Outcome::Miss
    };

    let record_key = match job.subject {
        Subject::Gltf(path, _) => Record::key_for_file(path),
        _ => Record::key_for_scene(bundle.scene().key()),
    };
    let last: Option<Record> = memo::read(job.store, record_key);
    let record = Record {
        entry: bundle.key(),
        backend: job.baker.backend.to_string(),
        version: env!("CARGO_PKG_VERSION").into(),
        steps: job.steps.clone(),
    };
    let reasons =
        if outcome == Outcome::Hit { Vec::new() } else { explain(job, &record, last.as_ref(), found) };
    memo::update(job.store, record_key, last.as_ref(), &record);

    count(job, bundle.key(), outcome);
    keep_within_limit(job, bundle.key())?;
    Ok((outcome, reasons))
}

fn explain(job: &Job, record: &Record, last: Option<&Record>, found: EntryState) -> Vec<Reason> {
    let is_entry_damaged = history::take_damage_note(job.store, record.entry) || found == EntryState::Damaged;
    let explain_part = |Miss { name, key, was_damaged, .. }: &Miss| match last {
        _ if history::take_damage_note(job.store, *key) || *was_damaged => {
            vec![Reason::Damaged(name.to_string())]
        }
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
    history::without_repeats(reasons)
}

fn count(job: &Job, entry: Key, outcome: Outcome) {
    let microseconds = job.started.elapsed().as_micros() as u64;
    let provenance: Option<Provenance> = memo::read(job.store, entry);
    let cost = provenance.as_ref().map_or(0, |provenance| provenance.microseconds);
    if outcome != Outcome::Hit {
        let source = match job.subject {
            Subject::Gltf(path, _) => Some(memo::identity(path).to_string_lossy().into_owned()),
            _ => provenance.and_then(|provenance| provenance.source),
        };
        // Adding a target part to a scene does not make that scene cheaper to bake.
        let has_new_scene = job.misses.iter().any(|miss| miss.name.kind() == SCENE);
        let microseconds = if has_new_scene { microseconds } else { microseconds.max(cost) };
        memo::write(job.store, entry, &Provenance { source, microseconds });
    }
    job.store.count(|counters| {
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
    let baker = job.baker;
    let Some(limit) = baker.size_limit.filter(|&limit| job.store.counters().most_bytes > limit) else {
        return Ok(());
    };
    let eviction = Eviction { max_size: Some(limit), ..Eviction::default() };
    let note = match job.phase("evict", || cache::evict_sparing(&baker.cache, &eviction, Some(entry)))? {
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
