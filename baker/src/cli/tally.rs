//! How the scenes of one command fared.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{anyhow, bail};

use crate::cli::options::Common;
use crate::cli::output::{self, counted};

#[derive(Default)]
pub struct Tally {
    total: usize,
    /// How many ended in each way.
    outcomes: BTreeMap<&'static str, usize>,
    failed: Vec<String>,
    /// Where there is one scene, its failure is the command's.
    sole_failure: Option<anyhow::Error>,
}

impl Tally {
    pub fn of(total: usize) -> Tally {
        Tally { total, ..Tally::default() }
    }

    pub fn record(&mut self, name: &Path, outcome: anyhow::Result<&'static str>) {
        match outcome {
            Ok(words) => *self.outcomes.entry(words).or_default() += 1,
            Err(error) => self.fail(name, error),
        }
    }

    pub fn fail(&mut self, name: &Path, error: anyhow::Error) {
        let name = name.to_string_lossy().into_owned();
        let message = error.to_string();
        match self.total {
            1 => self.sole_failure = Some(error),
            _ if message.contains(&name) => output::error(&error),
            _ => output::error(&anyhow!("{name}: {}", message.trim_start_matches("error: ").trim_end())),
        }
        self.failed.push(name);
    }

    pub fn conclude(self, common: &Common) -> anyhow::Result<()> {
        self.sole_failure.map_or(Ok(()), Err)?;
        let mut counts = Vec::from_iter(&self.outcomes);
        counts.sort_by_key(|&(_, count)| Reverse(count));
        let counts =
            Vec::from_iter(counts.iter().map(|(words, count)| format!("{count} {words}"))).join(", ");
        if let failures @ 1.. = self.failed.len() {
            let others = if counts.is_empty() { counts } else { format!("; {counts}") };
            bail!("{failures} of {} scenes failed ({}){others}", self.total, output::a_few(&self.failed));
        }
        if self.total > 1 && !common.json {
            output::note(format_args!("{}: {counts}", counted(self.total as u64, "scene")));
        }
        Ok(())
    }
}
