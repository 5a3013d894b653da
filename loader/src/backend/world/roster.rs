//! Which bodies a world has, and in which seats.

use std::collections::HashMap;
use std::sync::Arc;

use raykiln_kernels::world::{Change, Kin, MAX_BODIES, OWN_TIER, Seat, tier_and_slot};

use super::asset::{Asset, Identity};
use crate::{Bundle, Error, RaySource};

/// The kernels count them in 32 bits.
const MAX_POSES: usize = 1 << 30;

/// A body that is to be added.
pub struct Newcomer {
    pub asset: Asset,
    pub pose: [[f64; 4]; 3],
    pub is_shared: bool,
    pub part_of: Option<u32>,
}

#[derive(Clone, Default)]
pub struct Roster {
    pub environments: usize,
    /// By tier, and then by slot.
    pub seats: [Vec<Seat>; 2],
    /// By id.
    pub kins: Vec<Kin>,
    /// As seats count them, each with how many bodies it has.
    assets: Vec<Option<(Arc<Asset>, usize)>>,
    vacant_assets: Vec<u32>,
    assets_by_identity: HashMap<Identity, u32>,
    /// Changes whenever the assets do.
    pub revision: u64,
}

fn refuse<T>(fault: String) -> Result<T, Error> {
    Err(Error::BadQuery(fault))
}

impl Roster {
    pub fn new(environments: u32) -> Roster {
        Roster { environments: environments as usize, ..Roster::default() }
    }

    /// How many poses each body of a tier has.
    pub fn poses_in(&self, tier: usize) -> usize {
        if tier == 0 { 1 } else { self.environments }
    }

    pub fn assets(&self) -> impl Iterator<Item = Option<&Arc<Asset>>> {
        self.assets.iter().map(|used| used.as_ref().map(|(asset, _)| asset))
    }

    pub fn bundles(&self) -> Vec<Bundle> {
        self.assets().flatten().map(|asset| asset.scene.bundle.clone()).collect()
    }

    pub fn bodies(&self) -> Vec<u32> {
        let mut ids = Vec::from_iter(self.seats.iter().flatten().map(|seat| seat.id));
        ids.sort_unstable();
        ids
    }

    pub fn seat_of(&self, id: i64) -> Result<u32, Error> {
        match usize::try_from(id).ok().and_then(|id| self.kins.get(id)) {
            Some(Kin { seat: Kin::NONE, .. }) => {
                refuse(format!("there is no body {id}: it has been removed"))
            }
            Some(kin) => Ok(kin.seat),
            None => refuse(format!(
                "there is no body {id}: the world has been given {}, from 0 on",
                self.kins.len()
            )),
        }
    }

    /// A body's seat, and what it is made of, with that one's index.
    pub fn body(&self, id: u32) -> Result<(u32, usize, &Arc<Asset>), Error> {
        let seat = self.seat_of(id.into())?;
        let (tier, slot) = tier_and_slot(seat);
        let index = self.seats[tier][slot].asset as usize;
        Ok((seat, index, &self.assets[index].as_ref().expect("a body has an asset").0))
    }

    /// The tier that it would join. With one environment, all bodies have one tree.
    pub fn tier_for(&self, body: &Newcomer) -> Result<usize, Error> {
        body.part_of.map(|whole| self.seat_of(whole.into())).transpose()?;
        let tier = usize::from(!body.is_shared && self.environments > 1);
        let count = self.seats[tier].len() + 1;
        if count > MAX_BODIES
            || count * self.poses_in(tier) > MAX_POSES
            || self.kins.len() == i32::MAX as usize
        {
            return refuse(
                "a world has at most 2^24 bodies at once, 2^30 poses of them, and 2^31 ids in all".into(),
            );
        }
        Ok(tier)
    }

    /// Gives it the last slot of its [tier](Roster::tier_for), and returns its id.
    pub fn add(&mut self, tier: usize, Newcomer { asset, part_of, .. }: Newcomer) -> u32 {
        let (id, extent) = (self.kins.len() as u32, asset.scene.extent);
        let seat = tier as u32 * OWN_TIER + self.seats[tier].len() as u32;
        let known = asset.identity().and_then(|identity| self.assets_by_identity.get(&identity).copied());
        let index = known.unwrap_or_else(|| {
            let index = self.vacant_assets.pop().unwrap_or(self.assets.len() as u32);
            self.assets_by_identity.extend(asset.identity().zip(Some(index)));
            self.revision += 1;
            index
        });
        self.assets.resize(self.assets.len().max(index as usize + 1), None);
        self.assets[index as usize].get_or_insert_with(|| (Arc::new(asset), 0)).1 += 1;
        self.seats[tier].push(Seat { extent, id, asset: index });
        self.kins.push(Kin { seat, part_of: part_of.unwrap_or(Kin::NONE) });
        id
    }

    /// Empties a seat, which its tier's last body then takes.
    pub fn vacate(&mut self, seat: u32) {
        let (tier, slot) = tier_and_slot(seat);
        let Seat { id, asset, .. } = self.seats[tier].swap_remove(slot);
        self.kins[id as usize].seat = Kin::NONE;
        if let Some(moved) = self.seats[tier].get(slot) {
            self.kins[moved.id as usize].seat = seat;
        }
        let is_unused = |(_, bodies): &mut (Arc<Asset>, usize)| {
            *bodies -= 1;
            *bodies == 0
        };
        if let Some((unused, _)) = self.assets[asset as usize].take_if(is_unused) {
            unused.identity().map(|identity| self.assets_by_identity.remove(&identity));
            self.vacant_assets.push(asset);
            self.revision += 1;
        }
    }

    /// Whether a change of these bodies touches each tier. Fails unless it fits them.
    pub fn tiers_of<Memory: Copy>(&self, ids: &[u32], change: &Change<Memory>) -> Result<[bool; 2], Error> {
        let (mut is_touched, varies) =
            ([false; 2], change.varies(ids.len(), self.environments).or_else(refuse)?);
        for &id in ids {
            let (tier, _) = tier_and_slot(self.seat_of(id.into())?);
            if tier == 0 && varies {
                return refuse(format!(
                    "body {id} is shared, so it takes one value for all environments, and not one for each"
                ));
            }
            is_touched[tier] = true;
        }
        if !ids.is_sorted_by(|a, b| a < b) {
            let mut sorted = ids.to_vec();
            sorted.sort_unstable();
            if let Some([id, _]) = sorted.array_windows().find(|[a, b]| a == b) {
                return refuse(format!("body {id} is listed twice"));
            }
        }
        if ids.len() * self.poses_in(is_touched[1].into()) > MAX_POSES {
            return refuse("at most 2^30 poses change at once; change the shared bodies apart".into());
        }
        Ok(is_touched)
    }

    /// Fails on an environment or a body that the world lacks.
    pub fn check_ids(&self, rays: &RaySource) -> Result<(), Error> {
        let RaySource::Arrays(arrays) = rays else { return Ok(()) };
        let ([mut environments, ignored], count) = (arrays.every_id(), self.environments);
        if let Some(id) = environments.find(|id| !(0..count as i64).contains(id)) {
            return refuse(format!("there is no environment {id}: the world has {count}, from 0 on"));
        }
        ignored.filter(|&id| id != -1).try_for_each(|id| self.seat_of(id).map(drop))
    }
}
