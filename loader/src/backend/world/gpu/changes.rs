//! Changing a world's bodies on a GPU.

use std::ffi::c_void;

use raykiln_kernels::cuda::{Address, LentStream, Stream};
use raykiln_kernels::world::Change;

use super::table::uploaded;
use super::turns::{Bodies, GpuWorld, Pose};
use crate::backend::world::{Arranging, Baked, Newcomer};
use crate::{Bundle, Error};

impl GpuWorld {
    /// # Safety
    /// As for `Stage::change`, but that the ids are checked here.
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
