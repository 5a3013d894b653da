//! A world's kernels.

use bytemuck::{Pod, zeroed_vec};
use raykiln_kernels::cuda::world::{Changing, DeviceAsset, DeviceTier, DeviceWorld, Planting, WorldWork};
use raykiln_kernels::world::{Change, Fork, Kin, OWN_TIER, Posed, Seat};
use raykiln_loader::{Field, Kind, RaySource};

use super::bundle::Emulated;
use super::launches::{address, ask, places};
use crate::plan::{Plan, rows_of};
use crate::table::Table;

unsafe extern "C" {
    fn change_on_host(work: &Changing, is_of_poses: bool);
    fn plant_on_host(work: &Planting, kernel: usize);
    fn tour_on_host(work: &WorldWork, places: i32);
}

/// Zeros for a kernel to write, which live as long as `memory`.
fn room_for<T: Pod>(count: usize, memory: &mut Vec<Vec<u128>>) -> u64 {
    memory.push_mut(zeroed_vec((count * size_of::<T>()).div_ceil(16))).as_mut_ptr().expose_provenance() as u64
}

/// A world that the CUDA kernels have built on this machine.
pub struct EmulatedWorld {
    world: DeviceWorld,
    assets: Vec<DeviceAsset>,
    /// All that those point to.
    _held: Box<dyn Send + Sync>,
}

impl EmulatedWorld {
    /// `bundles` has one for each of the plan's scenes, with its origin.
    pub fn new(plan: &Plan, bundles: Vec<(Emulated, [f64; 3])>) -> EmulatedWorld {
        let (mut seats, mut kins, mut memory) = ([Vec::new(), Vec::new()], Vec::new(), Vec::new());
        for (id, body) in (0..).zip(&plan.bodies) {
            let (tier, (bundle, origin)) = (usize::from(!body.is_shared), &bundles[body.scene]);
            let seat =
                if body.is_removed { Kin::NONE } else { tier as u32 * OWN_TIER + seats[tier].len() as u32 };
            kins.push(Kin { seat, part_of: body.part_of.unwrap_or(Kin::NONE) });
            seats[tier].extend((!body.is_removed).then(|| Seat {
                extent: bundle.extent(*origin),
                id,
                asset: body.scene as u32,
            }));
        }
        let tiers = [(0, 1), (1, plan.environments)].map(|(tier, environments)| {
            let (count, all) = (seats[tier].len() as u32, seats[tier].len() * environments);
            let arrays = [
                address(&seats[tier]),
                room_for::<Posed>(all, &mut memory),
                room_for::<Fork>(all, &mut memory),
            ];
            DeviceTier { arrays, count, environments: environments as u32 }
        });
        let world = DeviceWorld { tiers, kins: address(&kins), id_count: kins.len() as u64 };

        for (id, body) in (0u32..).zip(&plan.bodies).filter(|(_, body)| !body.is_removed) {
            let poses = Vec::from_iter(body.poses.iter().copied().map(rows_of));
            let flags = Vec::from_iter(body.is_visible.iter().copied().map(u32::from));
            for change in [Change::Poses((&poses).into()), Change::Visible(flags[..].into())] {
                let ((values, at), mut aligned) = (change.packed(), zeroed_vec::<u64>(16 * poses.len()));
                bytemuck::cast_slice_mut::<_, u8>(&mut aligned)[..values.len()].copy_from_slice(&values);
                let ids = [id];
                let work =
                    Changing::new(world, (address(&ids), 1), poses.len(), at(address(&aligned)), false);
                // SAFETY: the body has a seat, and a value for each of its environments.
                unsafe { change_on_host(&work, matches!(change, Change::Poses(_))) };
            }
        }
        for (tier, tier_bit) in tiers.into_iter().zip([0, OWN_TIER]) {
            let mut room =
                |bytes: u32| room_for::<u8>((bytes * tier.count * tier.environments) as usize, &mut memory);
            let planting = Planting {
                tier,
                surveys: room(16),
                keyed: [room(16), room(16)],
                meetings: room(4),
                run: 1,
                tier_bit,
            };
            // SAFETY: each array has room for every body in every environment.
            planting.launches().iter().for_each(|(kernel, work)| unsafe { plant_on_host(work, *kernel) });
        }
        let bundles = Vec::from_iter(bundles.into_iter().map(|(bundle, _)| bundle));
        EmulatedWorld {
            world,
            assets: bundles.iter().map(Emulated::asset).collect(),
            _held: Box::new((bundles, seats, kins, memory)),
        }
    }

    /// Answers a query.
    pub fn ask(&self, kind: Kind, rays: RaySource, fields: &[Field]) -> Table {
        let launch = |kind, batch| {
            let mut rays_taken = 0u32;
            let work = self.world.work(
                address(&self.assets),
                batch,
                (&raw mut rays_taken).expose_provenance() as u64,
            );
            // SAFETY: the trees are sound, and the batch's arrays have room for its rays, which no other launch has.
            unsafe { tour_on_host(&work, places(kind)) }
        };
        ask(&launch, kind, rays, fields)
    }
}
