//! A world on the `cpu` back end.
//!
//! A query takes the bodies as they are when it starts, and holds no lock. A change that comes meanwhile copies them.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use bytemuck::Zeroable;
use raykiln_kernels::cpu::{InstructionSet, Scene, WorldScene};
use raykiln_kernels::field::{FieldSet, Needs};
use raykiln_kernels::refit::{Shape, Vertices};
use raykiln_kernels::world::{self, Change, Posed, Standing, Tier, Trees, tier_and_slot};

use super::asset::SharedScene;
use super::roster::{Newcomer, Roster};
use super::seam::Arranging;
use crate::backend::Answering;
use crate::backend::cpu::{in_runs, spread};
use crate::backend::windings::windings_of;
use crate::lazy::Lazy;
use crate::{AllHits, Cache, Error, Filter, Query, RaySource};

pub struct CpuWorld {
    bodies: Mutex<Arc<Bodies>>,
    instructions: InstructionSet,
    cache: Option<Cache>,
}

#[derive(Clone)]
struct Bodies {
    roster: Roster,
    /// These are by tier.
    posed: [Vec<Posed>; 2],
    /// The first query builds them, once for any number of changes.
    trees: [Arc<Lazy<Trees>>; 2],
    /// By asset, of the bodies that have been given vertices.
    shapes: HashMap<usize, Arc<Shape>>,
}

impl Bodies {
    fn apply(&mut self, ids: &[u32], change: Change<&[u8]>) {
        let mut is_changed = [false; 2];
        for (index, &id) in ids.iter().enumerate() {
            let (tier, slot) = tier_and_slot(self.roster.kins[id as usize].seat);
            let (each, extent) = (self.roster.poses_in(tier), &self.roster.seats[tier][slot].extent);
            for (environment, posed) in self.posed[tier][slot * each..][..each].iter_mut().enumerate() {
                change.apply(environment * ids.len() + index, extent, posed);
            }
            is_changed[tier] = true;
        }
        (0..2).filter(|&tier| is_changed[tier]).for_each(|tier| self.trees[tier] = Arc::default());
    }

    fn world(&self) -> world::World<'_> {
        let tiers = [0, 1].map(|tier| {
            let (posed, environments) = (&self.posed[tier], self.roster.poses_in(tier));
            let trees = self.trees[tier].get_or_init(|| Trees::over(posed, environments));
            Tier { seats: &self.roster.seats[tier], posed, trees, environments }
        });
        world::World { tiers, kins: &self.roster.kins }
    }
}

impl CpuWorld {
    pub fn new(environments: u32, instructions: InstructionSet, cache: Option<Cache>) -> CpuWorld {
        let bodies = Bodies {
            roster: Roster::new(environments),
            posed: Default::default(),
            trees: Default::default(),
            shapes: HashMap::new(),
        };
        CpuWorld { bodies: Mutex::new(Arc::new(bodies)), instructions, cache }
    }

    fn lock(&self) -> MutexGuard<'_, Arc<Bodies>> {
        self.bodies.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The result of `trace`, unless a bundle's file has changed before or during it.
    fn with_scene<T>(
        &self,
        (rays, fields): (&RaySource, FieldSet),
        filter: Option<&Filter>,
        trace: impl FnOnce(&WorldScene) -> T,
    ) -> Result<T, Error> {
        let bodies = self.lock().clone();
        bodies.roster.check_ids(rays)?;
        if fields.needs(Needs::Attributes) {
            bodies
                .roster
                .assets()
                .flatten()
                .try_for_each(|it| it.scene.bundle.attributes_for(fields).map(drop))?;
        }
        // Each thread would otherwise make them for itself.
        for asset in bodies.roster.assets().flatten().take_while(|_| fields.needs(Needs::Windings)) {
            windings_of(&asset.scene.bundle, asset.sieve(filter)?.as_deref(), self.cache.as_ref())?;
        }
        // A query costs nothing for the bundles that no ray meets.
        let assets = Vec::from_iter(bodies.roster.assets().map(|asset| (asset, Lazy::default())));
        let (scenes, nothing) = (Vec::from_iter(assets.iter().map(|_| Lazy::default())), Scene::default());
        let fault = OnceLock::new();
        let open = |index: usize| {
            let (Some(asset), sieve) = &assets[index] else { return Ok::<_, Error>(nothing) };
            let (SharedScene { bundle, mapped, ids, .. }, sieve) =
                (&*asset.scene, sieve.get_or_make(|| asset.sieve(filter))?);
            let attributes = bundle.attributes_for(fields)?;
            let windings = || windings_of(bundle, sieve.as_deref(), self.cache.as_ref());
            let windings = fields.needs(Needs::Windings).then(windings).transpose()?;
            bundle.glance().map(|()| Scene {
                bvh: bodies.shapes.get(&index).map_or(mapped.bvh(), |shape| shape.bvh(mapped.bvh())),
                sieve: sieve.as_deref(),
                ids: Some(ids),
                attributes,
                windings,
            })
        };
        let scene_of = |index: u32| {
            scenes[index as usize]
                .get_or_init(|| open(index as usize).map_err(|error| fault.set(error)).unwrap_or(nothing))
        };
        let scene = WorldScene { world: bodies.world(), assets: &scene_of, instructions: self.instructions };
        // Another scene's bytes may lead a walk out of its arrays.
        let result = catch_unwind(AssertUnwindSafe(|| trace(&scene)));
        let met = assets.iter().filter_map(|(asset, sieve)| sieve.get().and(*asset));
        fault.into_inner().map_or(Ok(()), Err)?;
        met.into_iter().try_for_each(|asset| asset.scene.bundle.glance())?;
        Ok(result.unwrap_or_else(|panic| resume_unwind(panic)))
    }
}

impl Answering for CpuWorld {
    fn answer(&self, query: Query, filter: Option<&Filter>) -> Result<u64, Error> {
        self.with_scene((&{ query.source }, query.columns.wanted()), filter, |scene| {
            spread(query, &|Query { kind, source, run, columns }| scene.trace(kind, (&source, run), columns))
        })
    }

    fn list_all(
        &self,
        rays: &RaySource,
        fields: FieldSet,
        filter: Option<&Filter>,
    ) -> Result<AllHits, Error> {
        self.with_scene((rays, fields), filter, |scene| {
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
        self.with_scene((&RaySource::Rays(&[]), FieldSet::default()), filter, |_| ())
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
        let (seat, asset, _) = latest.roster.body(id)?;
        let (bodies, (tier, slot)) = (Arc::make_mut(&mut latest), tier_and_slot(seat));
        bodies.shapes.remove(&asset);
        let (posed, each) = (&mut bodies.posed[tier], bodies.roster.poses_in(tier));
        let last = posed.len() - each;
        posed.copy_within(last.., slot * each);
        posed.truncate(last);
        bodies.roster.vacate(seat);
        bodies.trees[tier] = Arc::default();
        Ok(())
    }

    fn change(&self, ids: &[u32], change: Change<&[u8]>) -> Result<(), Error> {
        let mut latest = self.lock();
        latest.roster.tiers_of(ids, &change)?;
        Arc::make_mut(&mut latest).apply(ids, change);
        Ok(())
    }

    /// The new arrays are made before it is locked, so a query that is under way keeps the old ones.
    fn reshape(&self, id: u32, vertices: Vertices<&[u8]>) -> Result<(), Error> {
        let scene = self.lock().roster.body(id)?.2.scene.clone();
        let rig = scene.rig.as_ref().expect("the body is deformable");
        let shape = scene.bundle.while_unchanged(|| Ok(Shape::new(rig, &scene.mapped.bvh(), vertices)))?;

        let mut latest = self.lock();
        let (seat, asset, _) = latest.roster.body(id)?;
        let (bodies, (tier, slot)) = (Arc::make_mut(&mut latest), tier_and_slot(seat));
        let (each, extent) = (bodies.roster.poses_in(tier), shape.extent(&scene.extent));
        bodies.posed[tier][slot * each..][..each].iter_mut().for_each(|posed| *posed = posed.fitted(&extent));
        (bodies.roster.seats[tier][slot].extent, bodies.trees[tier]) = (extent, Arc::default());
        bodies.shapes.insert(asset, Arc::new(shape));
        Ok(())
    }

    fn roster(&self, read: &mut dyn FnMut(&Roster)) {
        read(&self.lock().roster);
    }

    fn broken_poses(&self) -> Result<u64, Error> {
        Ok(self.lock().posed.iter().flatten().filter(|posed| posed.standing == Standing::BROKEN).count()
            as u64)
    }
}
