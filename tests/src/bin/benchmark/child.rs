//! Work that is timed in a process of its own, as a real start is.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context as _, ensure};
use raykiln_baker::bench::Spread;
use raykiln_loader::{Bundle, Phases, Ray};
use serde::{Deserialize, Serialize};

use crate::scenes;

pub const FLAG: &str = "--child";

#[derive(Clone, Serialize, Deserialize)]
pub enum Task {
    BareContext,
    /// Opens the bundle, and traces on the back end with this name.
    FromBundle(Start, String),
    OptixFromGltf(Start),
    EmbreeFromGltf(Start),
    /// Bakes a file into a cache.
    Bake(PathBuf, PathBuf),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Start {
    pub file: PathBuf,
    pub cache: PathBuf,
    /// As bits, since JSON has no infinity.
    ray: [u32; 8],
    /// Where the ray must hit.
    t: f32,
}

impl Start {
    /// From `file`, with a ray that hits `bundle`.
    pub fn new(file: &Path, cache: &Path, bundle: &Bundle) -> anyhow::Result<Start> {
        let (ray, t) = scenes::ray_that_hits(bundle)?;
        Ok(Start { file: file.into(), cache: cache.into(), ray: bytemuck::cast(ray), t })
    }

    pub fn ray(&self) -> Ray {
        bytemuck::cast(self.ray)
    }

    /// Tells the parent of the first hit. Nothing has been freed yet.
    pub fn finish(&self, t: f32, phases: &Phases) -> anyhow::Result<()> {
        ensure!(
            (t - self.t).abs() < 1e-4,
            "in {}, a ray hit at {t} and not at {}",
            self.file.display(),
            self.t
        );
        tell(milliseconds(phases))
    }
}

/// The milliseconds of each phase, and of the `"whole"`: from the spawn until the child has its result.
pub type Figures = BTreeMap<String, f64>;

impl Task {
    pub fn run(&self) -> anyhow::Result<Figures> {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg(FLAG).arg(serde_json::to_string(self)?).stdout(Stdio::piped());
        let start = Instant::now();
        let mut child = command.spawn()?;
        let line = BufReader::new(child.stdout.take().context("no pipe")?).lines().next();
        let whole = start.elapsed().as_secs_f64() * 1e3;
        ensure!(child.wait()?.success(), "a child process failed");
        let figures: Figures = serde_json::from_str(&line.context("a child process said nothing")??)?;
        Ok(figures.into_iter().chain([("whole".into(), whole)]).collect())
    }
}

/// Runs the tasks in turn, so that a drift touches all alike.
pub fn alternate<const N: usize>(tasks: [Task; N], runs: usize) -> anyhow::Result<[Vec<Figures>; N]> {
    let mut all = [const { Vec::new() }; N];
    for _ in 0..runs.max(1) {
        for (task, figures) in tasks.iter().zip(&mut all) {
            figures.push(task.run()?);
        }
    }
    Ok(all)
}

/// `None` unless every run has this figure.
pub fn spread(runs: &[Figures], name: &str) -> Option<Spread> {
    runs.iter().map(|figures| figures.get(name).copied()).collect::<Option<_>>().map(Spread::of)
}

pub fn whole(runs: &[Figures]) -> Spread {
    Spread::of(runs.iter().map(|figures| figures["whole"]).collect())
}

pub fn milliseconds(phases: &Phases) -> Figures {
    phases.iter().map(|(name, time)| (name.into(), time.as_secs_f64() * 1e3)).collect()
}

pub fn tell(figures: Figures) -> anyhow::Result<()> {
    println!("{}", serde_json::to_string(&figures)?);
    Ok(())
}
