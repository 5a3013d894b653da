//! A world on a GPU, which our own kernels trace.
//!
//! It does one thing at a time. On the host that is a lock, and on the GPU a turnstile, which graphs pass too.

use std::ffi::c_void;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use raykiln_kernels::cuda::crossings::Crossings;
use raykiln_kernels::cuda::trace::{Order, Walkers};
use raykiln_kernels::cuda::world::{DeviceWorld, Stage, WorldWork};
use raykiln_kernels::cuda::{Address, Buffer, Context, LentStream, Module, Stream, Turnstile};
use raykiln_kernels::field::FieldSet;
use raykiln_kernels::ptx;
use raykiln_kernels::world::Change;

use super::asset::Baked;
use super::roster::{Newcomer, Roster};
use super::seam::Arranging;
use super::table::{Table, Tables, uploaded};
use crate::backend::gpu::{Columns, Lanes, Target};
use crate::backend::{Answering, Queueing, Room};
use crate::lazy::Lazy;
use crate::targets::{PartFinder, load_module};
use crate::{AllHits, Bundle, Cache, Counters, DeviceQuery, Error, Filter, Kind, Query, RaySource, Report};

type Pose = [[f64; 4]; 3];

pub struct GpuWorld {
    walkers: Walkers<WorldWork>,
    crossings: Lazy<Crossings<WorldWork>>,
    bodies: Mutex<Bodies>,
    cache: Option<Cache>,
    stream: Stream,
    turnstile: Turnstile,
    scratch: Buffer<u32>,
    lanes: Lanes,
}

struct Bodies {
    roster: Roster,
    stage: Stage,
    tables: Tables,
    /// Of the latest bodies, which the stage has room for and gets all at once.
    first_poses: Vec<Pose>,
}

fn module(ptx: &str, context: &Context, cache: Option<&Cache>, report: &mut Report) -> Result<Module, Error> {
    Ok(load_module(ptx, context, &mut PartFinder { bundled: &[], store: cache.map(Cache::store), report })?.0)
}

impl GpuWorld {
    pub fn start(
        context: &Context,
        environments: u32,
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
        Ok(GpuWorld {
            walkers,
            crossings: Lazy::default(),
            bodies: Mutex::new(bodies),
            cache,
            stream,
            turnstile: Turnstile::new(context)?,
            scratch: Buffer::new(context, 1)?,
            lanes: Lanes::with_own_threads(),
        })
    }

    fn lock(&self) -> MutexGuard<'_, Bodies> {
        self.bodies.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn crossings(&self) -> Result<&Crossings<WorldWork>, Error> {
        self.crossings.get_or_make(|| {
            let module = module(
                ptx::WORLD_CROSSINGS,
                self.stream.context(),
                self.cache.as_ref(),
                &mut Report::default(),
            )?;
            Ok(Crossings::of_world(&module)?)
        })
    }

    /// Locks the bodies for a query. What that needs, and rayon's threads may make, is made before.
    fn lock_for(&self, kind: Kind, filter: Option<&Filter>) -> Result<MutexGuard<'_, Bodies>, Error> {
        if !matches!(kind, Kind::Closest | Kind::Any) {
            self.crossings()?;
        }
        if filter.is_some() {
            let assets = Vec::from_iter(self.lock().roster.assets().flatten().cloned());
            assets.iter().try_for_each(|asset| asset.sieve(filter).map(drop))?;
        }
        Ok(self.lock())
    }

    /// Gives the stage the bodies that have been added.
    fn catch_up(&self, Bodies { roster, stage, first_poses, .. }: &mut Bodies) -> Result<(), Error> {
        if first_poses.is_empty() {
            return Ok(());
        }
        let ids = Vec::from_iter((roster.kins.len() - first_poses.len()) as u32..roster.kins.len() as u32);
        let change = Change::Poses((&*first_poses).into());
        let (tiers, (values, at)) = (roster.tiers_of(&ids, &change)?, change.packed());
        self.turnstile.pass(&self.stream, || {
            stage.append(&self.stream, roster.seats.each_ref().map(Vec::as_slice), &roster.kins)?;
            // SAFETY: each of these bodies has a pose, which is delivered with the change.
            unsafe { stage.change((&self.stream, &self.stream), (&ids, tiers, true), (&values, at)) }
        })?;
        first_poses.clear();
        Ok(())
    }

    /// Calls `work` in its turn on `stream`, with all trees up to date. A graph does not capture their building.
    fn in_turn<T>(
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

    /// The world for a query on `stream`.
    fn through(
        &self,
        bodies: &mut Bodies,
        filter: Option<&Filter>,
        stream: &Stream,
    ) -> Result<Sifted<'_>, Error> {
        self.catch_up(bodies)?;
        let table = bodies.tables.get(&bodies.roster, filter, &self.stream)?;
        match stream.is_captured() {
            true => bodies.stage.hold_for_graph(Some(table.clone())),
            false => bodies.tables.tidy(&bodies.roster),
        }
        Ok(Sifted { gpu: self, world: bodies.stage.on_device(), table })
    }

    /// Calls `trace`, whose lanes have streams of their own, once all earlier work is done.
    fn for_host<T>(
        &self,
        (kind, rays): (Kind, &RaySource),
        filter: Option<&Filter>,
        trace: impl FnOnce(&Sifted) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut bodies = self.lock_for(kind, filter)?;
        bodies.roster.check_ids(rays)?;
        let target = self.through(&mut bodies, filter, &self.stream)?;
        self.in_turn(&mut bodies, &self.stream, |_| {
            self.stream.wait().map_err(Error::from).and_then(|()| trace(&target))
        })
    }

    /// # Safety
    /// As for [`Stage::change`], but that the ids are checked here.
    unsafe fn change_on<Memory: Copy>(
        &self,
        stream: &Stream,
        (ids, change): (&[u32], Change<Memory>),
        values: (&[u8], impl FnOnce(Address) -> Change<u64>),
    ) -> Result<(), Error> {
        let mut bodies = self.lock();
        let tiers = bodies.roster.tiers_of(ids, &change)?;
        match stream.is_captured() {
            true => self.in_turn(&mut bodies, &self.stream, |_| Ok(()))?,
            false => self.catch_up(&mut bodies)?,
        }
        let stage = &mut bodies.stage;
        Ok(self.turnstile.pass(stream, || {
            // SAFETY: as the caller promised.
            unsafe { stage.change((stream, &self.stream), (ids, tiers, false), values)? };
            // Else the next query builds the trees, once for any number of changes.
            if stage.is_in_graph() { stage.plant(stream) } else { Ok(()) }
        })?)
    }

    /// Makes room for the bodies with one more in this tier, if any, in memory that no graph holds.
    fn reserve(
        &self,
        Bodies { roster, stage, first_poses, .. }: &mut Bodies,
        tier: Option<usize>,
    ) -> Result<(), Error> {
        let counts = [0, 1].map(|own| roster.seats[own].len() + usize::from(Some(own) == tier));
        let bytes = (first_poses.len() + 1) * (size_of::<Pose>() + size_of::<u32>());
        Ok(self
            .turnstile
            .pass(&self.stream, || stage.reserve(&self.stream, counts, roster.kins.len() + 1, bytes))?)
    }
}

/// The world under a filter.
struct Sifted<'a> {
    gpu: &'a GpuWorld,
    world: DeviceWorld,
    table: Arc<Table>,
}

impl Sifted<'_> {
    fn work(&self, order: &Order) -> WorldWork {
        self.world.work(self.table.assets.address(), order.batch, order.scratch)
    }
}

impl Target for Sifted<'_> {
    fn stream(&self) -> &Stream {
        &self.gpu.stream
    }

    unsafe fn enqueue(&self, order: Order) -> Result<(), Error> {
        let work = self.work(&order);
        // SAFETY: each BVH was verified or vouched for, and the caller vouches for the rest.
        Ok(unsafe {
            match order.kind {
                Kind::Closest | Kind::Any => self.gpu.walkers.enqueue(&order, work),
                _ => self.gpu.crossings()?.enqueue(&order, work),
            }
        }?)
    }

    unsafe fn list_all(&self, order: Order, splits: Address, columns: Columns) -> Result<usize, Error> {
        // SAFETY: as above.
        unsafe { self.gpu.crossings()?.list_all(|order| self.work(order), order, splits, columns) }
    }
}

impl Queueing for GpuWorld {
    unsafe fn enqueue(
        &self,
        query: DeviceQuery,
        filter: Option<&Filter>,
        stream: *mut c_void,
    ) -> Result<(), Error> {
        // SAFETY: the turnstile keeps other work from the scratch, and the caller vouches for the rest.
        unsafe {
            let stream = LentStream::new(self.stream.context(), stream)?;
            let mut bodies = self.lock_for(query.kind, filter)?;
            let target = self.through(&mut bodies, filter, &stream)?;
            self.in_turn(&mut bodies, &stream, |_| {
                target.enqueue_query(query, &stream, self.scratch.address())
            })
        }
    }

    unsafe fn list_all_in_place(
        &self,
        query: (DeviceQuery, u64),
        filter: Option<&Filter>,
        stream: *mut c_void,
        room: Room,
    ) -> Result<usize, Error> {
        // SAFETY: as the caller promised.
        unsafe {
            let stream = LentStream::new(self.stream.context(), stream)?;
            let mut bodies = self.lock_for(Kind::All, filter)?;
            let target = self.through(&mut bodies, filter, &stream)?;
            self.in_turn(&mut bodies, &stream, |_| target.list_query(query, &stream, room))
        }
    }
}

impl Answering for GpuWorld {
    fn answer(&self, query: Query, filter: Option<&Filter>) -> Result<u64, Error> {
        self.for_host((query.kind, &{ query.source }), filter, |target| self.lanes.trace(target, query))
    }

    fn list_all(
        &self,
        rays: &RaySource,
        fields: FieldSet,
        filter: Option<&Filter>,
    ) -> Result<AllHits, Error> {
        Ok(self
            .for_host((Kind::All, rays), filter, |target| self.lanes.list_all(target, rays, fields))?
            .joined())
    }

    fn prepare(&self, filter: Option<&Filter>) -> Result<(), Error> {
        self.for_host((Kind::All, &RaySource::Rays(&[])), filter, |_| Ok(()))
    }

    fn counters(&self) -> Counters {
        Counters { compilations: self.stream.context().compilations(), builds: 0 }
    }

    fn queueing(&self) -> Option<&dyn Queueing> {
        Some(self)
    }
}

impl Arranging for GpuWorld {
    fn welcome(&self, baked: &Baked) -> Result<(), Error> {
        uploaded(baked, &self.stream).map(drop)
    }

    fn add(&self, body: Newcomer) -> Result<u32, Error> {
        let mut bodies = self.lock();
        let tier = bodies.roster.tier_for(&body)?;
        self.reserve(&mut bodies, Some(tier))?;
        bodies.first_poses.push(body.pose);
        Ok(bodies.roster.add(tier, body))
    }

    fn remove(&self, id: u32) -> Result<(), Error> {
        let mut bodies = self.lock();
        let seat = bodies.roster.seat_of(id.into())?;
        self.catch_up(&mut bodies)?;
        self.reserve(&mut bodies, None)?;
        let Bodies { roster, stage, tables, .. } = &mut *bodies;
        roster.vacate(seat);
        tables.tidy(roster);
        let seats = roster.seats.each_ref().map(Vec::as_slice);
        Ok(self
            .turnstile
            .pass(&self.stream, || stage.vacate(&self.stream, (id, seat), seats, &roster.kins))?)
    }

    fn change(&self, ids: &[u32], change: Change<&[u8]>) -> Result<(), Error> {
        let (values, at) = change.packed();
        // SAFETY: the values are delivered with the change.
        unsafe { self.change_on(&self.stream, (ids, change), (&values, at)) }
    }

    unsafe fn enqueue_change(
        &self,
        ids: &[u32],
        change: Change<u64>,
        stream: *mut c_void,
    ) -> Result<(), Error> {
        // SAFETY: as the caller promised.
        unsafe {
            self.change_on(
                &*LentStream::new(self.stream.context(), stream)?,
                (ids, change),
                (&[], |_| change),
            )
        }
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
        self.in_turn(&mut self.lock(), &self.stream, |stage| Ok(stage.broken_poses(&self.stream)?))
    }
}
