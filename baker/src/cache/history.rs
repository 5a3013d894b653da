//! The last bake of each source, which the next is compared with.

use std::collections::BTreeMap;
use std::path::Path;

use raykiln_cache_format::parts::program;
use raykiln_cache_format::parts::scene::SCENE;
use raykiln_cache_format::{Key, KeyBuilder};
use serde::{Deserialize, Serialize};

use super::memo;
use super::reason::Reason;
use crate::step::{Input, InputKind, Step, StepName, hex};

/// One bake, as it is remembered.
#[derive(Serialize, Deserialize, PartialEq)]
pub struct Record {
    #[serde(with = "hex")]
    pub entry: Key,
    pub backend: String,
    pub version: String,
    pub steps: Vec<Step>,
}

impl Record {
    /// Where the last bake of the files at these paths is remembered, if there are any.
    pub fn key_for_files(paths: &[&Path]) -> Option<Key> {
        let (first, merged) = paths.split_first()?;
        let add =
            |key: KeyBuilder, path: &&Path| key.input(memo::identity(path).as_os_str().as_encoded_bytes());
        Some(merged.iter().fold(memo::key_for_file("raykiln last bake of a file", first), add).finish())
    }

    /// The same for a source that has no name but its key.
    pub fn key_for_scene(scene: Key) -> Key {
        Key::builder("raykiln last bake of a scene").input(scene.as_bytes()).finish()
    }

    fn step(&self, name: &StepName) -> Option<&Step> {
        self.steps.iter().find(|step| step.name == *name)
    }

    /// Whether the step with this name makes a kind of target part that this bake had none of.
    fn lacks_targets_like(&self, name: &StepName) -> bool {
        name.kind() != program::KIND && self.steps.iter().all(|step| step.name.kind() != name.kind())
    }

    /// Why this bake did not find the part of the step with this name, which was not damaged.
    pub fn explain_part(&self, name: &StepName, last: &Record) -> Vec<Reason> {
        let inputs = self.step(name).map_or(&[][..], |step| &step.inputs);
        let (changes, otherwise) = match (last.step(name), self.step(name)) {
            (Some(before), Some(now)) if before.key == now.key => {
                return vec![Reason::Evicted(name.to_string())];
            }
            (Some(before), _) => (
                changes(&before.inputs, inputs),
                changed(InputKind::Compiler, "raykiln", &last.version, &self.version),
            ),
            (None, _) if last.backend != self.backend && last.lacks_targets_like(name) => {
                (Vec::new(), changed(InputKind::Option, "--backend", &last.backend, &self.backend))
            }
            (None, _) => {
                let options = inputs.iter().filter(|input| input.kind == InputKind::Option).cloned();
                let known: Vec<&Input> = last.steps.iter().flat_map(|step| &step.inputs).collect();
                let new: Vec<Input> = options.filter(|option| !known.contains(&option)).collect();
                (changes(&[], &new), Reason::NewPart(name.to_string()))
            }
        };
        if changes.is_empty() { vec![otherwise] } else { changes }
    }

    /// Why this bake found every part, but no entry that lists them.
    pub fn explain_entry(&self, last: &Record) -> Vec<Reason> {
        let inputs = |record: &Record| {
            Vec::from_iter(
                record
                    .steps
                    .iter()
                    .flat_map(|step| step.inputs.clone())
                    .filter(|it| it.kind != InputKind::Driver),
            )
        };
        let changes = changes(&inputs(last), &inputs(self));
        if last.entry == self.entry || changes.is_empty() {
            vec![Reason::Evicted(SCENE.into())]
        } else {
            changes
        }
    }
}

fn changed(kind: InputKind, name: &str, before: &str, now: &str) -> Reason {
    Reason::Changed { kind, name: name.into(), before: Some(before.into()), now: Some(now.into()) }
}

fn changes(before: &[Input], now: &[Input]) -> Vec<Reason> {
    let mut values: BTreeMap<_, [Option<String>; 2]> = BTreeMap::new();
    for (side, inputs) in [before, now].into_iter().enumerate() {
        for Input { kind, name, value, .. } in inputs {
            values.entry((*kind, name.clone())).or_default()[side] = Some(value.clone());
        }
    }
    // A compiler comes and goes with a file or an option, which is the reason.
    values.retain(|(kind, _), values| *kind != InputKind::Compiler || values.iter().all(Option::is_some));
    let differing = values.into_iter().filter(|(_, [before, now])| before != now);
    differing.map(|((kind, name), [before, now])| Reason::Changed { kind, name, before, now }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(backend: &str, inputs: &[(InputKind, &str, &str)]) -> Record {
        let inputs = Vec::from_iter(inputs.iter().map(|&(kind, name, value)| Input::new(kind, name, value)));
        let key = inputs.iter().fold(Key::builder("test"), |key, input| key.input(&input.value)).finish();
        let steps =
            Vec::from_iter((!inputs.is_empty()).then(|| Step::new(StepName::new("pipeline"), key, inputs)));
        Record { entry: key, backend: backend.into(), version: "1.0".into(), steps }
    }

    fn explained(last: &Record, now: &Record) -> Vec<String> {
        now.explain_part(&StepName::new("pipeline"), last).iter().map(Reason::to_string).collect()
    }

    #[test]
    fn each_sort_of_input_is_named() {
        use InputKind::{Compiler, Driver, File, Header};
        let last = [
            (File, "a.cu", "1"),
            (Header, "a.h", "2"),
            (Header, "old.h", "3"),
            (Compiler, "NVRTC", "12.2"),
            (Driver, "the driver", "535"),
        ];
        let now = [
            (File, "a.cu", "1"),
            (Header, "a.h", "4"),
            (Header, "new.h", "3"),
            (Compiler, "NVRTC", "13.0"),
            (Driver, "the driver", "580"),
        ];
        let expected = [
            "header a.h changed",
            "header new.h is new",
            "header old.h is no longer read",
            "compiler NVRTC changed from 12.2 to 13.0",
            "the driver changed from 535 to 580",
        ];
        assert_eq!(explained(&record("cuda", &last), &record("cuda", &now)), expected);
    }

    #[test]
    fn a_record_is_stored_as_every_version_that_shares_a_cache_reads_it() {
        let key = Key::builder("test").finish();
        let input = r#"{"kind":"File","name":"a b.cu","value":"1"}"#;
        let step = format!(r#"{{"name":"program a b.cu","key":"{key}","inputs":[{input}]}}"#);
        let stored = format!(r#"{{"entry":"{key}","backend":"cpu","version":"0.1.0","steps":[{step}]}}"#);
        let record: Record = serde_json::from_str(&stored).unwrap();
        assert!(record.steps[0].name == StepName::new("program").and("a b.cu"));
        assert_eq!(record.steps[0].name.kind(), "program");
        assert_eq!(serde_json::to_string(&record).unwrap(), stored);
    }

    #[test]
    fn a_new_program_is_not_blamed_on_another_back_end() {
        let last = record("optix", &[(InputKind::Driver, "the driver", "580")]);
        for name in ["program a.cu", "pipeline of a"] {
            assert_eq!(
                record("auto", &[]).explain_part(&StepName::new(name), &last),
                [Reason::NewPart(name.into())]
            );
        }
    }

    #[test]
    fn a_miss_with_no_changed_input_still_has_a_reason() {
        let with_part = || record("cuda", &[(InputKind::Driver, "the driver", "580")]);
        assert_eq!(explained(&with_part(), &with_part()), ["its pipeline part was evicted"]);
        assert_eq!(
            explained(&record("cpu", &[]), &with_part()),
            ["option --backend changed from cpu to cuda"]
        );
        assert_eq!(explained(&record("cuda", &[]), &with_part()), ["the last bake had no pipeline"]);

        let mut newer = Record { version: "1.1".into(), ..with_part() };
        newer.steps[0].key = Key::builder("other").finish();
        assert_eq!(explained(&with_part(), &newer), ["compiler raykiln changed from 1.0 to 1.1"]);
    }
}
