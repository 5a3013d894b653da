//! How the scenes of one `bake` fared.

use std::path::Path;

use anyhow::{anyhow, bail};
use raykiln_baker::Outcome;

use crate::options::Common;
use crate::output::{self, counted};

const WORDS: [(Outcome, &str); 3] =
    [(Outcome::Miss, "baked"), (Outcome::Remote, "from the remote"), (Outcome::Hit, "already in the cache")];

#[derive(Default)]
pub struct Tally {
    total: usize,
    pub outcomes: Vec<Outcome>,
    failed: Vec<String>,
    /// Where there is one scene, its failure is the command's.
    sole_failure: Option<anyhow::Error>,
}

impl Tally {
    pub fn of(total: usize) -> Tally {
        Tally { total, ..Tally::default() }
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
        let count = |(outcome, words)| match self.outcomes.iter().filter(|&&found| found == outcome).count() {
            0 => None,
            count => Some(format!("{count} {words}")),
        };
        let counts = Vec::from_iter(WORDS.into_iter().filter_map(count)).join(", ");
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
