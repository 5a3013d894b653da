//! What a world's rays are traced with.

use bytemuck::{Pod, Zeroable};

use super::tier::DeviceTier;
use crate::batch::Batch;
use crate::cuda::DeviceBvh;
use crate::cuda::crossings::Crossings;
use crate::cuda::trace::Walkers;
use crate::cuda::{Address, Error, Module};
use crate::sieve::DeviceSieve;

/// The twin of `World` in `cuda/world/records.cuh`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct DeviceWorld {
    /// The shared bodies, and the others.
    pub tiers: [DeviceTier; 2],
    /// A [`Kin`](crate::world::Kin) for each id.
    pub kins: Address,
    /// How many those are.
    pub id_count: u64,
}

/// What some bodies are made of, under a query's filter.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct DeviceAsset {
    /// Their bundle's tree.
    pub bvh: DeviceBvh,
    /// It always has the ids.
    pub sieve: DeviceSieve,
}

/// The twin of `WorldWork` in `cuda/world/work.cuh`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct WorldWork {
    pub(super) world: DeviceWorld,
    assets: Address,
    pub(super) batch: Batch,
    rays_taken: Address,
}

impl DeviceWorld {
    /// What its kernels are launched with, for an order's batch and scratch. `assets` has a [`DeviceAsset`] for each that a seat names.
    pub fn work(self, assets: Address, batch: Batch, scratch: Address) -> WorldWork {
        WorldWork { world: self, assets, batch, rays_taken: scratch }
    }
}

impl Walkers<WorldWork> {
    /// Those of [`crate::ptx::WORLD`], for rays of the grade `f32` with no filter.
    pub fn of_world(module: &Module) -> Self {
        Walkers::named(module, ["world_closest_hits", "world_occluded"])
    }

    /// Those of [`crate::ptx::WORLD_GENERAL`].
    pub fn general_of_world(module: &Module) -> Self {
        Walkers::named(module, ["general_world_closest_hits", "general_world_occluded"])
    }
}

impl Crossings<WorldWork> {
    /// Loads those of [`crate::ptx::WORLD_CROSSINGS`].
    pub fn of_world(module: &Module) -> Result<Self, Error> {
        Crossings::named(
            module,
            ["world_crossings", "world_crossings", "world_first_hits", "world_transmittance"],
            "world_resolve_pool",
        )
    }
}
