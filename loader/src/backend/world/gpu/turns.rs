//! What a world keeps on a GPU, and how its work takes turns.
//!
//! It does one thing at a time. On the host that is a lock, and on the GPU a turnstile, which graphs pass too.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use raykiln_kernels::cuda::crossings::Crossings;
use raykiln_kernels::cuda::points::Points;
use raykiln_kernels::cuda::trace::Walkers;
use raykiln_kernels::cuda::world::{LoneWalkers, Stage, WorldWork};
use raykiln_kernels::cuda::{self, Buffer, Context, Module, Retiring, Stream, Turnstile, Working};
use raykiln_kernels::ptx;
use raykiln_kernels::world::{Change, tier_and_slot};

use super::table::Tables;
use crate::backend::Code;
use crate::backend::gpu::Lanes;
use crate::backend::world::roster::Roster;
use crate::lazy::Lazy;
use crate::targets::{PartFinder, load_module};
use crate::{Backend, Cache, Error, Key, Report};

pub(super) type Pose = [[f64; 4]; 3];

pub type GpuWorld = Retiring<WorldOnGpu>;

pub struct WorldOnGpu {
    pub(super) walkers: Walkers<WorldWork>,
    general_walkers: Lazy<Walkers<WorldWork>>,
    lone_walkers: Lazy<LoneWalkers>,
    crossings: Lazy<Crossings<WorldWork>>,
    points: Lazy<Points>,
    refitters: Lazy<Module>,
    #[cfg(feature = "optix")]
    pub(super) optix: Option<super::optix::WorldOptix>,
    /// By their files' keys. A graph may hold any.
    pub(super) programs: Mutex<HashMap<Key, Arc<dyn Code>>>,
    pub(super) bodies: Mutex<Bodies>,
    pub(super) cache: Option<Cache>,
    pub(super) stream: Stream,
    pub(super) turnstile: Turnstile,
    pub(super) scratch: Buffer<u32>,
    pub(super) lanes: Lanes,
}

pub(super) struct Bodies {
    pub(super) roster: Roster,
    pub(super) stage: Stage,
    pub(super) tables: Tables,
    /// Of the latest bodies, which the stage has room for and gets all at once.
    pub(super) first_poses: Vec<Pose>,
}

fn module(ptx: &str, context: &Context, cache: Option<&Cache>, report: &mut Report) -> Result<Module, Error> {
    Ok(load_module(ptx, context, &mut PartFinder { bundled: &[], store: cache.map(Cache::store), report })?.0)
}

impl Working for WorldOnGpu {
    fn module(&self) -> &Module {
        self.walkers.module()
    }

    fn wait(&self) -> Result<(), cuda::Error> {
        self.turnstile.drain()
    }
}

impl WorldOnGpu {
    #[cfg_attr(not(feature = "optix"), expect(unused_variables))]
    pub fn start(
        context: &Context,
        (backend, environments): (Backend, u32),
        cache: Option<Cache>,
        report: &mut Report,
    ) -> Result<GpuWorld, Error> {
        let (module, stream) = (module(ptx::WORLD, context, cache.as_ref(), report)?, Stream::new(context)?);
        let (walkers, stage) =
            (Walkers::of_world(&module), Stage::new(&module, &stream, environments as usize)?);
        walkers.load()?;
        let bodies = Bodies {
            roster: Roster::new(environments),
            stage,
            tables: Tables::default(),
            first_poses: Vec::new(),
        };
        report.backend = Backend::Cuda;
        Ok(Retiring::from(WorldOnGpu {
            #[cfg(feature = "optix")]
            optix: super::optix::WorldOptix::start(backend, context, cache.as_ref(), report)?,
            refitters: Lazy::default(),
            programs: Mutex::default(),
            walkers,
            general_walkers: Lazy::default(),
            lone_walkers: Lazy::default(),
            crossings: Lazy::default(),
            points: Lazy::default(),
            bodies: Mutex::new(bodies),
            cache,
            stream,
            turnstile: Turnstile::new(context)?,
            scratch: Buffer::new(context, 1)?,
            lanes: Lanes::with_own_threads(),
        }))
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Bodies> {
        self.bodies.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn load(&self, ptx: &str) -> Result<Module, Error> {
        module(ptx, self.stream.context(), self.cache.as_ref(), &mut Report::default())
    }

    pub(super) fn general_walkers(&self) -> Result<&Walkers<WorldWork>, Error> {
        self.general_walkers.get_or_make(|| {
            let walkers = Walkers::general_of_world(&self.load(ptx::WORLD_GENERAL)?);
            Ok(walkers.load().map(|()| walkers)?)
        })
    }

    pub(super) fn lone_walkers(&self) -> Result<&LoneWalkers, Error> {
        self.lone_walkers.get_or_make(|| Ok(LoneWalkers::load(&self.load(ptx::WORLD_LONE)?)?))
    }

    pub(super) fn refitters(&self) -> Result<&Module, Error> {
        self.refitters.get_or_make(|| self.load(ptx::REFIT))
    }

    pub(super) fn crossings(&self) -> Result<&Crossings<WorldWork>, Error> {
        self.crossings.get_or_make(|| Ok(Crossings::of_world(&self.load(ptx::WORLD_CROSSINGS)?)?))
    }

    pub(super) fn points(&self) -> Result<&Points, Error> {
        self.points.get_or_make(|| Ok(Points::of_world(&self.load(ptx::WORLD_POINTS)?)?))
    }

    /// Gives the stage the bodies that have been added.
    pub(super) fn catch_up(
        &self,
        Bodies { roster, stage, first_poses, .. }: &mut Bodies,
    ) -> Result<(), Error> {
        if first_poses.is_empty() {
            return Ok(());
        }
        let (first, streams) = ((roster.kins.len() - first_poses.len()) as u32, (&self.stream, &self.stream));
        self.turnstile.pass(&self.stream, || {
            stage.append(&self.stream, roster.seats.each_ref().map(Vec::as_slice), &roster.kins)?;
            (0..2).try_for_each(|tier| {
                let is_own = |(id, _): &(u32, Pose)| tier_and_slot(roster.kins[*id as usize].seat).0 == tier;
                let (ids, poses): (Vec<_>, Vec<_>) =
                    (first..).zip(first_poses.iter().copied()).filter(is_own).unzip();
                if ids.is_empty() {
                    return Ok(());
                }
                let change = Change::Poses((&poses).into());
                let (values, at) = change.packed();
                // SAFETY: each of these bodies has a pose, which is delivered with the change.
                unsafe { stage.change(streams, (&ids, [tier == 0, tier == 1], true), (&values, at)) }
            })
        })?;
        first_poses.clear();
        Ok(())
    }

    /// Calls `work` in its turn on `stream`, with all trees up to date. A graph does not capture their building.
    pub(super) fn in_turn<T>(
        &self,
        bodies: &mut Bodies,
        stream: &Stream,
        work: impl FnOnce(&mut Stage) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.catch_up(bodies)?;
        if stream.is_captured() {
            self.turnstile.pass(&self.stream, || bodies.stage.plant(&self.stream))?;
            bodies.stage.hold_for_graph(None);
        }
        self.turnstile.pass(stream, || {
            bodies.stage.plant(stream)?;
            work(&mut bodies.stage)
        })
    }
}
