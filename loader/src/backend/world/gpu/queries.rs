//! Tracing a world on a GPU.

use std::ffi::c_void;
use std::sync::{Arc, MutexGuard};

use raykiln_kernels::Grade;
use raykiln_kernels::cuda::trace::Order;
use raykiln_kernels::cuda::world::{DeviceWorld, WorldWork};
use raykiln_kernels::cuda::{Address, Context, LentStream, Stream};
use raykiln_kernels::field::{FieldSet, Needs};
use raykiln_kernels::program::WorldScene;
use raykiln_kernels::source::grade_of;

use super::table::Table;
use super::turns::{Bodies, GpuWorld, WorldOnGpu};
use crate::backend::gpu::{Columns, Target};
use crate::backend::{Answering, Launching, Queueing, Ready, Room};
use crate::{AllHits, Bundle, Counters, DeviceQuery, Error, Filter, Kind, Query, RaySource};

impl WorldOnGpu {
    /// Locks the bodies for a query. What that needs, and rayon's threads may make, is made before.
    fn lock_for(
        &self,
        (kind, grade, fields): (Kind, Grade, FieldSet),
        filter: Option<&Filter>,
    ) -> Result<MutexGuard<'_, Bodies>, Error> {
        if fields.needs(Needs::Attributes) {
            self.provide(&self.assets_and_environments().0, |_| fields)?;
        }
        if fields.needs(Needs::Windings) {
            self.make_windings(filter)?;
        }
        if kind.is_of_points() {
            self.points()?;
        } else if !matches!(kind, Kind::Closest | Kind::Any) {
            self.crossings()?;
        } else if grade != Grade::F32 || filter.is_some() {
            self.general_walkers()?;
        } else if self.lock().roster.seats.each_ref().map(Vec::len) == [1, 0] {
            self.lone_walkers()?;
        }
        self.lock_under(filter.as_slice())
    }

    fn lock_under(&self, filters: &[&Filter]) -> Result<MutexGuard<'_, Bodies>, Error> {
        for &filter in filters {
            let assets = Vec::from_iter(self.lock().roster.assets().flatten().cloned());
            assets.iter().try_for_each(|asset| asset.sieve(Some(filter)).map(drop))?;
        }
        Ok(self.lock())
    }

    /// The world for a query on `stream`.
    fn through(
        &self,
        bodies: &mut Bodies,
        filter: Option<&Filter>,
        stream: &Stream,
    ) -> Result<Sifted<'_>, Error> {
        self.catch_up(bodies)?;
        let table = bodies.tables.get(&bodies.roster, filter, || self.table_of(&bodies.roster, filter))?;
        match stream.is_captured() {
            true => bodies.stage.hold_for_graph(Some(table.clone())),
            false => bodies.tables.tidy(&bodies.roster),
        }
        let first_asset = bodies.roster.seats[0].first().map_or(0, |seat| seat.asset as usize);
        Ok(Sifted { gpu: self, world: bodies.stage.on_device(), table, first_asset })
    }

    /// Calls `trace`, whose lanes have streams of their own, once all earlier work is done.
    fn for_host<T>(
        &self,
        (kind, rays, fields): (Kind, &RaySource, FieldSet),
        filter: Option<&Filter>,
        trace: impl FnOnce(&Sifted) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut bodies = self.lock_for((kind, grade_of(rays), fields), filter)?;
        bodies.roster.check_ids(rays)?;
        let target = self.through(&mut bodies, filter, &self.stream)?;
        self.in_turn(&mut bodies, &self.stream, |_| {
            self.stream.wait().map_err(Error::from).and_then(|()| trace(&target))
        })
    }
}

/// The world under a filter.
struct Sifted<'a> {
    gpu: &'a WorldOnGpu,
    world: DeviceWorld,
    table: Arc<Table>,
    /// That of the first shared body.
    first_asset: usize,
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

    fn provide(&self, fields: FieldSet) -> Result<(), Error> {
        let assets = self.table.held.iter().take_while(|_| fields.needs(Needs::Attributes));
        self.gpu.provide(assets.map(|(asset, _)| asset), |_| fields)?;
        if fields.needs(Needs::Windings) { self.gpu.provide_windings(&self.table) } else { Ok(()) }
    }

    unsafe fn enqueue(&self, order: Order) -> Result<(), Error> {
        let work = self.work(&order);
        #[cfg(feature = "optix")]
        if let (Some(optix), Some(binding)) = (&self.gpu.optix, &self.table.optix)
            && order.suits_optix()
        {
            // SAFETY: the table keeps its assets, and the caller vouches for the rest.
            return Ok(unsafe { binding.enqueue(&optix.pipeline, &order, work) }?);
        }
        // SAFETY: each BVH was verified or vouched for, and the caller vouches for the rest.
        Ok(unsafe {
            if order.kind.is_of_points() {
                self.gpu.points()?.enqueue(order, |order| self.work(order))
            } else if !matches!(order.kind, Kind::Closest | Kind::Any) {
                self.gpu.crossings()?.enqueue(&order, work)
            } else if order.batch.source.grade() != Grade::F32 || self.table.is_sifted {
                self.gpu.general_walkers()?.enqueue(&order, work)
            } else if let Some(lone) = work.lone(|| self.table.rows[self.first_asset].bvh) {
                self.gpu.lone_walkers()?.enqueue(&order, lone)
            } else {
                self.gpu.walkers.enqueue(&order, work)
            }
        }?)
    }

    unsafe fn list_all(&self, order: Order, splits: Address, columns: Columns) -> Result<usize, Error> {
        // SAFETY: as above.
        unsafe { self.gpu.crossings()?.list_all(|order| self.work(order), order, splits, columns) }
    }
}

impl Queueing for GpuWorld {
    fn context(&self) -> &Context {
        self.stream.context()
    }

    fn program(&self, name: &str, _is_captured: bool) -> Result<Ready, Error> {
        self.find_program(name)
    }

    fn with_scene(
        &self,
        stream: &Stream,
        (filters, fields): (&[&Filter], FieldSet),
        launch: Launching,
    ) -> Result<(), Error> {
        if fields.needs(Needs::Windings) {
            filters
                .iter()
                .copied()
                .map(Some)
                .chain([None])
                .try_for_each(|filter| self.make_windings(filter))?;
        }
        let mut bodies = self.lock_under(filters)?;
        let mut address_under = |filter| {
            let target = self.through(&mut bodies, filter, stream)?;
            target.provide(fields).map(|()| target.table.assets.address())
        };
        let assets = address_under(None)?;
        let addresses =
            filters.iter().map(|&filter| address_under(Some(filter))).collect::<Result<Vec<_>, _>>()?;
        self.in_turn(&mut bodies, stream, |stage| {
            launch(bytemuck::bytes_of(&WorldScene { world: stage.on_device(), assets }), &addresses)
        })
    }

    unsafe fn enqueue(
        &self,
        query: DeviceQuery,
        filter: Option<&Filter>,
        stream: *mut c_void,
    ) -> Result<(), Error> {
        // SAFETY: the turnstile keeps other work from the scratch, and the caller vouches for the rest.
        unsafe {
            let stream = LentStream::new(self.stream.context(), stream)?;
            let mut bodies = self.lock_for((query.kind, query.grade(), query.wanted()), filter)?;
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
            let mut bodies = self.lock_for((Kind::All, Grade::F32, FieldSet::default()), filter)?;
            let target = self.through(&mut bodies, filter, &stream)?;
            self.in_turn(&mut bodies, &stream, |_| target.list_query(query, &stream, room))
        }
    }
}

impl Answering for GpuWorld {
    fn answer(&self, query: Query, filter: Option<&Filter>) -> Result<u64, Error> {
        self.for_host((query.kind, &{ query.source }, query.columns.wanted()), filter, |target| {
            self.lanes.trace(target, query)
        })
    }

    fn list_all(
        &self,
        rays: &RaySource,
        fields: FieldSet,
        filter: Option<&Filter>,
    ) -> Result<AllHits, Error> {
        Ok(self
            .for_host((Kind::All, rays, fields), filter, |target| self.lanes.list_all(target, rays, fields))?
            .joined())
    }

    fn prepare(&self, filter: Option<&Filter>) -> Result<(), Error> {
        self.load_programs()?;
        self.provide(&self.assets_and_environments().0, Bundle::fields_to_prepare)?;
        self.general_walkers()?;
        self.lock_for((Kind::Closest, Grade::F32, FieldSet::default()), None).map(drop)?;
        self.crossings()?;
        self.for_host((Kind::Nearest, &RaySource::Rays(&[]), FieldSet::default()), filter, |_| Ok(()))
    }

    fn counters(&self) -> Counters {
        let compilations = self.stream.context().compilations();
        #[cfg(feature = "optix")]
        if let Some(activity) = self.optix.as_ref().map(|optix| optix.context.activity()) {
            return Counters {
                compilations: compilations + activity.modules_compiled,
                builds: activity.structures_built,
            };
        }
        Counters { compilations, builds: 0 }
    }

    fn queueing(&self) -> Option<&dyn Queueing> {
        Some(self)
    }
}
