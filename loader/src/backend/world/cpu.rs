//! A world on the `cpu` back end.
//!
//! A query takes the bodies as they are when it starts, and holds no lock. A change that comes meanwhile copies them.

use std::convert::Infallible;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use bytemuck::Zeroable;
use raykiln_kernels::cpu::{InstructionSet, Scene, WorldScene};
use raykiln_kernels::field::FieldSet;
use raykiln_kernels::world::{self, Change, Fork, Posed, Standing, Tier, plant, tier_and_slot};

use super::asset::Baked;
use super::roster::{Newcomer, Roster};
use super::seam::Arranging;
use crate::backend::Answering;
use crate::backend::cpu::{in_runs, spread};
use crate::lazy::Lazy;
use crate::{AllHits, Bundle, Error, Filter, Query, RaySource};

pub struct CpuWorld {
    bodies: Mutex<Arc<Bodies>>,
    instructions: InstructionSet,
}

#[derive(Clone)]
struct Bodies {
    roster: Roster,
    /// These are by tier.
    posed: [Vec<Posed>; 2],
    forks: [Vec<Fork>; 2],
    is_stale: [bool; 2],
}

impl Bodies {
    fn apply(&mut self, ids: &[u32], change: Change<&[u8]>) {
        for (index, &id) in ids.iter().enumerate() {
            let (tier, slot) = tier_and_slot(self.roster.kins[id as usize].seat);
            let (each, extent) = (self.roster.poses_in(tier), &self.roster.seats[tier][slot].extent);
            for (environment, posed) in self.posed[tier][slot * each..][..each].iter_mut().enumerate() {
                change.apply(environment * ids.len() + index, extent, posed);
            }
            self.is_stale[tier] = true;
        }
    }

    fn plant(&mut self) {
        for tier in (0..2).filter(|&tier| self.is_stale[tier]) {
            self.forks[tier].resize(self.posed[tier].len(), Fork::zeroed());
            plant(tier, self.roster.poses_in(tier), &self.posed[tier], &mut self.forks[tier]);
        }
        self.is_stale = [false; 2];
    }

    fn world(&self) -> world::World<'_> {
        let tiers = [0, 1].map(|tier| Tier {
            seats: &self.roster.seats[tier],
            posed: &self.posed[tier],
            forks: &self.forks[tier],
            environments: self.roster.poses_in(tier),
        });
        world::World { tiers, kins: &self.roster.kins }
    }
}

impl CpuWorld {
    pub fn new(environments: u32, instructions: InstructionSet) -> CpuWorld {
        let (roster, is_stale) = (Roster::new(environments), [false; 2]);
        let bodies = Bodies { roster, posed: Default::default(), forks: Default::default(), is_stale };
        CpuWorld { bodies: Mutex::new(Arc::new(bodies)), instructions }
    }

    fn lock(&self) -> MutexGuard<'_, Arc<Bodies>> {
        self.bodies.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The result of `trace`, unless a bundle's file has changed before or during it.
    fn with_scene<T>(
        &self,
        rays: &RaySource,
        filter: Option<&Filter>,
        trace: impl FnOnce(&WorldScene) -> T,
    ) -> Result<T, Error> {
        let bodies = {
            let mut latest = self.lock();
            if latest.is_stale != [false; 2] {
                Arc::make_mut(&mut latest).plant();
            }
            latest.clone()
        };
        bodies.roster.check_ids(rays)?;
        // A query costs nothing for the bundles that no ray meets.
        let assets = Vec::from_iter(bodies.roster.assets().map(|asset| (asset, Lazy::default())));
        let (scenes, nothing) = (Vec::from_iter(assets.iter().map(|_| Lazy::default())), Scene::default());
        let fault = OnceLock::new();
        let open = |index: usize| {
            let (Some(asset), sieve) = &assets[index] else { return Ok::<_, Error>(nothing) };
            let (Baked { bundle, mapped, ids, .. }, sieve) =
                (&*asset.baked, sieve.get_or_make(|| asset.sieve(filter))?);
            bundle.check_unchanged().map(|()| Scene {
                bvh: mapped.bvh(),
                sieve: sieve.as_deref(),
                ids: Some(ids),
            })
        };
        let scene_of = |index: u32| {
            let opened = || {
                Ok::<_, Infallible>(open(index as usize).map_err(|error| fault.set(error)).unwrap_or(nothing))
            };
            let Ok(scene) = scenes[index as usize].get_or_make(opened);
            scene
        };
        let scene = WorldScene { world: bodies.world(), assets: &scene_of, instructions: self.instructions };
        // Another scene's bytes may lead a walk out of its arrays.
        let result = catch_unwind(AssertUnwindSafe(|| trace(&scene)));
        let met = assets.iter().filter_map(|(asset, sieve)| sieve.get().and(*asset));
        fault.into_inner().map_or(Ok(()), Err)?;
        met.into_iter().try_for_each(|asset| asset.baked.bundle.check_unchanged())?;
        Ok(result.unwrap_or_else(|panic| resume_unwind(panic)))
    }
}

impl Answering for CpuWorld {
    fn answer(&self, query: Query, filter: Option<&Filter>) -> Result<u64, Error> {
        self.with_scene(&{ query.source }, filter, |scene| {
            spread(query, &|Query { kind, source, run, columns }| scene.trace(kind, (&source, run), columns))
        })
    }

    fn list_all(
        &self,
        rays: &RaySource,
        fields: FieldSet,
        filter: Option<&Filter>,
    ) -> Result<AllHits, Error> {
        self.with_scene(rays, filter, |scene| {
            let runs = in_runs(rays.count(), |run| scene.list_all((rays, run)));
            let invalid_rays = runs.iter().map(|run| run.invalid_rays).sum();
            AllHits::joined(
                (&runs, invalid_rays),
                fields,
                |run| &run.ends,
                |run, columns| run.resolve(scene, rays, columns),
            )
        })
    }

    fn prepare(&self, filter: Option<&Filter>) -> Result<(), Error> {
        let assets = Vec::from_iter(self.lock().roster.assets().flatten().cloned());
        assets.iter().try_for_each(|asset| asset.sieve(filter).map(drop))?;
        self.with_scene(&RaySource::Rays(&[]), filter, |_| ())
    }
}

impl Arranging for CpuWorld {
    fn add(&self, body: Newcomer) -> Result<u32, Error> {
        let mut latest = self.lock();
        let (tier, bodies, pose) = (latest.roster.tier_for(&body)?, Arc::make_mut(&mut latest), [body.pose]);
        let (posed, each) = (&mut bodies.posed[tier], bodies.roster.poses_in(tier));
        posed
            .try_reserve(each)
            .map_err(|_| Error::BadQuery(format!("there is no memory for {each} more poses")))?;
        posed.resize(posed.len() + each, Posed::zeroed());
        let id = bodies.roster.add(tier, body);
        bodies.apply(&[id], Change::Poses((&pose).into()));
        Ok(id)
    }

    fn remove(&self, id: u32) -> Result<(), Error> {
        let mut latest = self.lock();
        let (seat, bodies) = (latest.roster.seat_of(id.into())?, Arc::make_mut(&mut latest));
        let (tier, slot) = tier_and_slot(seat);
        let (posed, each) = (&mut bodies.posed[tier], bodies.roster.poses_in(tier));
        let last = posed.len() - each;
        posed.copy_within(last.., slot * each);
        posed.truncate(last);
        bodies.roster.vacate(seat);
        bodies.is_stale[tier] = true;
        Ok(())
    }

    fn change(&self, ids: &[u32], change: Change<&[u8]>) -> Result<(), Error> {
        let mut latest = self.lock();
        latest.roster.tiers_of(ids, &change)?;
        Arc::make_mut(&mut latest).apply(ids, change);
        Ok(())
    }

    fn check_body(&self, id: i64) -> Result<(), Error> {
        self.lock().roster.seat_of(id).map(drop)
    }

    fn bodies(&self) -> Vec<u32> {
        self.lock().roster.bodies()
    }

    fn bundles(&self) -> Vec<Bundle> {
        self.lock().roster.bundles()
    }

    fn broken_poses(&self) -> Result<u64, Error> {
        Ok(self.lock().posed.iter().flatten().filter(|posed| posed.standing == Standing::BROKEN).count()
            as u64)
    }
}
