//! Changing a world's bodies on a GPU.

use std::ffi::c_void;

use raykiln_kernels::cuda::world::Stage;
use raykiln_kernels::cuda::{Address, LentStream, Stream};
use raykiln_kernels::refit::Vertices;
use raykiln_kernels::world::Change;

use super::turns::{Bodies, GpuWorld, Pose, WorldOnGpu};
use crate::Error;
use crate::backend::world::{Arranging, Newcomer, QueueingChanges, Roster};

impl WorldOnGpu {
    /// Queues `change` in its turn.
    fn change_on(
        &self,
        stream: &Stream,
        change: impl FnOnce(&Roster, &mut Stage) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut bodies = self.lock();
        match stream.is_captured() {
            true => self.in_turn(&mut bodies, &self.stream, |_| Ok(()))?,
            false => self.catch_up(&mut bodies)?,
        }
        let Bodies { roster, stage, .. } = &mut *bodies;
        self.turnstile.pass(stream, || {
            change(roster, stage)?;
            // Else the next query builds the trees, once for any number of changes.
            Ok(if stage.is_in_graph() { stage.plant(stream) } else { Ok(()) }?)
        })
    }

    /// # Safety
    /// As for `Stage::change`, but that the ids are checked here.
    unsafe fn change_values<Memory: Copy>(
        &self,
        stream: &Stream,
        (ids, change): (&[u32], Change<Memory>),
        values: (&[u8], impl FnOnce(Address) -> Change<u64>),
    ) -> Result<(), Error> {
        self.change_on(stream, |roster, stage| {
            let tiers = roster.tiers_of(ids, &change)?;
            // SAFETY: as the caller promised.
            Ok(unsafe { stage.change((stream, &self.stream), (ids, tiers, false), values) }?)
        })
    }

    /// # Safety
    /// As for `Stage::reshape`. The body is deformable.
    unsafe fn change_vertices(
        &self,
        stream: &Stream,
        id: u32,
        values: (&[u8], impl FnOnce(Address) -> Vertices<u64>),
    ) -> Result<(), Error> {
        self.change_on(stream, |roster, stage| {
            let (seat, _, asset) = roster.body(id)?;
            let shape = asset.shape.as_ref().expect("a deformable body has a shape");
            // SAFETY: as the caller promised.
            Ok(unsafe { stage.reshape((stream, &self.stream), (seat, shape), values) }?)
        })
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

impl QueueingChanges for GpuWorld {
    unsafe fn enqueue_change(
        &self,
        ids: &[u32],
        change: Change<u64>,
        stream: *mut c_void,
    ) -> Result<(), Error> {
        // SAFETY: as the caller promised.
        unsafe {
            self.change_values(
                &*LentStream::new(self.stream.context(), stream)?,
                (ids, change),
                (&[], |_| change),
            )
        }
    }

    unsafe fn enqueue_vertices(
        &self,
        id: u32,
        vertices: Vertices<u64>,
        stream: *mut c_void,
    ) -> Result<(), Error> {
        // SAFETY: as the caller promised.
        unsafe {
            self.change_vertices(&*LentStream::new(self.stream.context(), stream)?, id, (&[], |_| vertices))
        }
    }
}

impl Arranging for GpuWorld {
    fn add(&self, mut body: Newcomer) -> Result<u32, Error> {
        self.welcome(&mut body.asset)?;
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
        unsafe { self.change_values(&self.stream, (ids, change), (&values, at)) }
    }

    fn reshape(&self, id: u32, vertices: Vertices<&[u8]>) -> Result<(), Error> {
        let (values, at) = vertices.packed();
        // SAFETY: likewise.
        unsafe { self.change_vertices(&self.stream, id, (&values, at)) }
    }

    fn roster(&self, read: &mut dyn FnMut(&Roster)) {
        read(&self.lock().roster);
    }

    fn on_gpu(&self) -> Option<&dyn QueueingChanges> {
        Some(self)
    }

    fn broken_poses(&self) -> Result<u64, Error> {
        self.in_turn(&mut self.lock(), &self.stream, |stage| Ok(stage.broken_poses(&self.stream)?))
    }
}
