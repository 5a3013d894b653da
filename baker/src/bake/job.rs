//! One bake under way: its phases, its use of the GPU, and how it comes by each part.

use std::convert::Infallible;
use std::sync::mpsc::Sender;
use std::sync::{MutexGuard, PoisonError};
use std::time::Instant;

use raykiln_cache_format::parts::scene::SCENE;
use raykiln_cache_format::{Key, Lock, Part, Store};
use raykiln_kernels::cuda::{self, Context};
use raykiln_loader::{Backend, Bundle, FileError, Report};

use super::baker::{Baker, Subject};
use crate::Error;
use crate::step::{Input, Step, StepName};

/// With fewer distinct triangles and instances than this, the CPU has built a scene before a GPU has started.
const WORTH_A_GPU: u64 = 250_000;

pub struct Job<'a> {
    pub baker: &'a Baker,
    pub store: &'a Store,
    pub subject: Subject<'a>,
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

/// A part that the cache could not give.
pub struct Miss {
    pub name: StepName,
    pub key: Key,
    pub was_damaged: bool,
    pub remedy: Remedy,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Remedy {
    /// The job had it at hand.
    Copied,
    Fetched,
    Made,
}

impl<'a> Job<'a> {
    pub fn new(baker: &'a Baker, subject: Subject<'a>, importing: Option<Sender<Infallible>>) -> Self {
        Job {
            baker,
            store: baker.cache.store(),
            subject,
            backend: baker.backend,
            report: Report::default(),
            started: Instant::now(),
            steps: Vec::new(),
            misses: Vec::new(),
            scene_claim: None,
            importing,
        }
    }

    /// The bundle that is being baked again.
    pub fn original(&self) -> Option<&'a Bundle> {
        if let Subject::Bundle(bundle) = self.subject { Some(bundle) } else { None }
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

    /// A phase whose C libraries may read the environment.
    pub fn foreign_phase<T>(&mut self, name: &'static str, work: impl FnOnce() -> T) -> Result<T, Error> {
        let _reading = cuda::ENVIRONMENT.read();
        self.phase(name, work)
    }

    /// The part of a step. `make` is called only where no cache has it, and by one process at a time; it may
    /// have no part to give. The remote is not asked for one that is `Copied`.
    pub fn obtain(
        &mut self,
        step: Step,
        mut remedy: Remedy,
        make: impl FnOnce(&mut Self) -> Result<Option<Part>, Error>,
    ) -> Result<Option<Part>, Error> {
        let (name, key, store) = (step.name.clone(), step.key, self.store);
        self.steps.push(step);
        if let Some(Ok(part)) = self.look_up(key)? {
            return Ok(Some(part));
        }
        let claim = self.phase("wait", || store.claim(key))??;
        // Whoever held the claim may have made it.
        let damage = match self.look_up(key)? {
            Some(Ok(part)) => return Ok(Some(part)),
            found => found.and_then(Result::err),
        };
        self.report.notes.extend(damage.iter().map(|error| format!("replacing what the cache had: {error}")));

        let mut part = if remedy == Remedy::Copied { None } else { self.fetch(key)? };
        if part.is_some() {
            remedy = Remedy::Fetched;
        } else if let Some(new) = make(self)? {
            self.phase("write", || store.put_part(&new))??;
            part = Some(new);
        }
        if name.kind() == SCENE {
            self.scene_claim = Some(claim);
        }
        self.misses.push(Miss { name, key, was_damaged: damage.is_some(), remedy });
        Ok(part)
    }

    /// Publishes a part that is at hand, unless the cache has it.
    pub fn keep(&mut self, part: &Part, inputs: Vec<Input>) -> Result<Part, Error> {
        let step = Step::new(StepName::new(part.kind()), part.key(), inputs);
        Ok(self.obtain(step, Remedy::Copied, |_| Ok(Some(part.clone())))?.expect("it is at hand"))
    }

    /// What the cache has under this key: a whole part, or a damaged one.
    pub fn look_up(&mut self, key: Key) -> Result<Option<Result<Part, FileError>>, Error> {
        let (baker, store) = (self.baker, self.store);
        if baker.is_forced {
            return Ok(None);
        }
        let verified = |part: Part| if baker.verifies_hits { part.verify().map(|()| part) } else { Ok(part) };
        let found = self.phase("look up", || store.whole_part(key).and_then(verified))?;
        Ok((!found.as_ref().is_err_and(FileError::is_not_found)).then_some(found))
    }

    /// Brings a part from the remote into the cache. Whatever goes wrong there is a warning.
    #[cfg_attr(not(feature = "object_store"), expect(unused_variables, reason = "there is no remote"))]
    fn fetch(&mut self, key: Key) -> Result<Option<Part>, Error> {
        #[cfg(feature = "object_store")]
        if let Some(remote) = self.baker.remote.as_ref().filter(|_| !self.baker.is_forced) {
            let store = self.store;
            match self.foreign_phase("fetch", || remote.fetch(key, store))? {
                Ok(part) => return Ok(part),
                Err(cause) => self.report.notes.push(format!("baking without the remote {remote}: {cause}")),
            }
        }
        Ok(None)
    }

    /// Where something is new, sends the remote that and whatever else it lacks of the entry.
    #[cfg(feature = "object_store")]
    pub fn share(&mut self, entry: &raykiln_cache_format::Entry) -> Result<(), Error> {
        let made = self.misses.iter().filter(|miss| miss.remedy == Remedy::Made);
        let made = Vec::from_iter(made.map(|miss| miss.key));
        let is_new = self.misses.iter().any(|miss| miss.remedy != Remedy::Fetched);
        if let Some(remote) = self.baker.remote.as_ref().filter(|remote| is_new && remote.is_writable())
            && let Err(cause) = self.foreign_phase("upload", || remote.send(entry, &made))?
        {
            self.report.notes.push(format!("not sent to the remote {remote}: {cause}"));
        }
        Ok(())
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

    /// Nobody need wait once the entry is published.
    pub fn let_others_go_on(&mut self) {
        (self.scene_claim, self.importing) = (None, None);
    }
}
