//! One bake under way: its phases, and its use of the GPU.

use std::convert::Infallible;
use std::sync::mpsc::Sender;
use std::sync::{MutexGuard, PoisonError};
use std::time::Instant;

use raykiln_cache_format::parts::scene::SCENE;
use raykiln_cache_format::{Key, Lock, Store};
use raykiln_kernels::cuda::{self, Context};
use raykiln_loader::{Backend, Bundle, Cache, Report};

use super::baker::{Baker, Subject};
use crate::Error;
use crate::step::{Input, Step, StepName};

/// With fewer distinct triangles and instances than this, the CPU has built a scene before a GPU has started.
const WORTH_A_GPU: u64 = 250_000;

pub struct Job<'a> {
    pub baker: &'a Baker,
    /// `None` for a bake in memory.
    pub store: Option<&'a Store>,
    pub subject: Subject<'a>,
    /// Whether it only finds out what is lacking.
    pub is_dry: bool,
    /// Whether it checks each part that it finds, and not only those whose files have changed.
    pub verifies: bool,
    /// Falls from `Auto` to `Cpu` once the GPU has proved absent or of no use.
    pub backend: Backend,
    pub report: Report,
    pub started: Instant,
    pub steps: Vec<Step>,
    pub misses: Vec<Miss>,
    /// Keeps other bakes of this scene waiting until its entry is published.
    scene_claim: Option<Lock>,
    /// Dropping it lets the next bake of a batch begin.
    importing: Option<Sender<Infallible>>,
}

/// A step whose parts the cache could not all give.
pub struct Miss {
    pub name: StepName,
    pub key: Key,
    pub was_damaged: bool,
    pub remedy: Remedy,
    /// The parts that were not found anywhere.
    #[cfg_attr(not(feature = "object_store"), expect(dead_code, reason = "there is no remote"))]
    pub new: Vec<Key>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Remedy {
    /// The job had them at hand.
    Copied,
    Fetched,
    Made,
}

impl<'a> Job<'a> {
    pub fn new(baker: &'a Baker, subject: Subject<'a>, importing: Option<Sender<Infallible>>) -> Self {
        Job {
            baker,
            store: baker.cache.as_ref().map(Cache::store),
            subject,
            is_dry: false,
            verifies: baker.verifies_hits,
            backend: baker.backend,
            report: Report::default(),
            started: Instant::now(),
            steps: Vec::new(),
            misses: Vec::new(),
            scene_claim: None,
            importing,
        }
    }

    pub fn writable_store(&self) -> Option<&'a Store> {
        self.store.filter(|_| !self.is_dry)
    }

    /// The bundle that is being baked again.
    pub fn original(&self) -> Option<&'a Bundle> {
        if let Subject::Bundle(bundle) = self.subject { Some(bundle) } else { None }
    }

    /// The key of the scene's step, once that has been taken.
    pub fn scene_key(&self) -> Option<Key> {
        self.steps.iter().find(|step| step.name.kind() == SCENE).map(|step| step.key)
    }

    /// What the parts of this kind were made from, for a step that depends on them.
    pub fn inputs_of(&self, kind: &str) -> Vec<Input> {
        self.steps
            .iter()
            .filter(|step| step.name.kind() == kind)
            .flat_map(|step| step.inputs.clone())
            .collect()
    }

    /// Announces `work` and times it. It fails only if the bake is cancelled.
    pub fn phase<T>(&mut self, name: &'static str, work: impl FnOnce() -> T) -> Result<T, Error> {
        self.baker.announce(name)?;
        Ok(self.report.phases.time(name, work))
    }

    /// Does `work` if this bake is for a GPU. Only `Auto` may do without.
    pub fn on_gpu<T>(
        &mut self,
        size: u64,
        work: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        let is_optional = self.backend == Backend::Auto;
        if self.backend == Backend::Cpu || is_optional && size < WORTH_A_GPU {
            return Ok(None);
        }
        let cause = match work(self) {
            Ok(done) => return Ok(Some(done)),
            Err(error) if !is_optional || matches!(error, Error::Cancelled) => return Err(error),
            Err(Error::Loader(raykiln_loader::Error::Cuda(
                cuda::Error::NoDriver | cuda::Error::NoDevice(_),
            ))) => None,
            Err(Error::OutOfGpuMemory) => Some("the GPU ran out of memory".into()),
            Err(error) => Some(error.to_string()),
        };
        self.report.notes.extend(cause.map(|cause| format!("baking on the CPU: {cause}")));
        self.backend = Backend::Cpu;
        Ok(None)
    }

    pub fn context(&mut self) -> Result<&'a Context, Error> {
        let baker = self.baker;
        Ok(self.phase("context", || baker.context())??)
    }

    /// Lets the next bake of a batch begin, and waits until the one before has built what it needs.
    pub fn take_workbench(&mut self) -> MutexGuard<'a, ()> {
        self.importing = None;
        self.baker.workbench.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn hold_until_published(&mut self, scene_claim: Option<Lock>) {
        self.scene_claim = scene_claim;
    }

    /// Nobody need wait once the entry is published.
    pub fn let_others_go_on(&mut self) {
        (self.scene_claim, self.importing) = (None, None);
    }
}
