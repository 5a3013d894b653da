//! A world's kernels.

use bytemuck::{Pod, Zeroable, zeroed_vec};
use glam::Vec3;
use raykiln_kernels::cuda::DeviceBvh;
use raykiln_kernels::cuda::world::{
    Changing, DeviceAsset, DeviceTier, DeviceWorld, Fitted, Fork, LoneWork, Planting, Refitting, WorldWork,
};
use raykiln_kernels::refit::Vertices;
use raykiln_kernels::world::{Change, Kin, OWN_TIER, Posed, Seat};
use raykiln_kernels::{Grade, batch::Batch};
use raykiln_loader::{Field, Kind, RaySource, Series};

use super::bundle::Emulated;
use super::launches::{LAUNCH_RAYS, address, ask, each_point_kernel, places};
use crate::plan::{Plan, rows_of};
use crate::table::Table;

unsafe extern "C" {
    fn change_on_host(work: &Changing, is_of_poses: bool);
    fn plant_on_host(work: &Planting, kernel: usize);
    fn trace_lone_on_host(work: &LoneWork, is_plain: bool);
    fn refit_on_host(work: &Refitting);
    fn tour_on_host(work: &WorldWork, is_general: bool, places: i32);
    fn world_points_on_host(work: &WorldWork, winds: bool);
}

/// Zeros for a kernel to write, which live as long as `memory`.
fn room_for<T: Pod>(count: usize, memory: &mut Vec<Vec<u128>>) -> u64 {
    memory.push_mut(zeroed_vec((count * size_of::<T>()).div_ceil(16))).as_mut_ptr().expose_provenance() as u64
}

/// The address of a copy that a kernel may write. Zero for none.
fn copy_of(bytes: &[u8], memory: &mut Vec<Vec<u128>>) -> u64 {
    let words = memory.push_mut(bytemuck::pod_collect_to_vec(bytes));
    if bytes.is_empty() { 0 } else { words.as_mut_ptr().expose_provenance() as u64 }
}

/// The tree of the body in this seat, after each set of vertices in turn.
fn reshaped(
    bundle: &Emulated,
    (world, seat): (DeviceWorld, u32),
    shapes: &[Vec<[f64; 3]>],
    memory: &mut Vec<Vec<u128>>,
) -> DeviceBvh {
    let (rig, rest) = (bundle.rig(), bundle.bvh());
    let (arrays, joints) = (rest.arrays().map(|bytes| copy_of(bytes, memory)), rig.joints(&rest));
    let tree = DeviceBvh::new(arrays, rest.arrays());
    let [pairs, own_joints] = [bytemuck::cast_slice(&rig.source.source_pairs), bytemuck::cast_slice(&joints)]
        .map(|it| copy_of(it, memory));
    let arrays = [pairs, address(&rig.source.runs), own_joints, room_for::<Fitted>(joints.len(), memory)];
    for vertices in shapes {
        let given = Vertices(Series::new(address(vertices), vertices.len(), size_of::<[f64; 3]>()).in_f64());
        if let (work, [1..=u32::MAX, ..]) =
            Refitting::new(tree, arrays, &rig, &rest).launches(world, seat, given)
        {
            // SAFETY: the tree is a copy of the rig's, and the vertices are as many as it has.
            unsafe { refit_on_host(&work) };
        }
    }
    tree
}

/// A world that the CUDA kernels have built on this machine.
pub struct EmulatedWorld {
    world: DeviceWorld,
    assets: Vec<DeviceAsset>,
    /// That of the first shared body.
    first_asset: usize,
    /// All that those point to.
    _held: Box<dyn Send + Sync>,
}

impl EmulatedWorld {
    /// `bundles` has one for each of the plan's scenes, with its origin.
    pub fn new(plan: &Plan, bundles: Vec<(Emulated, [f64; 3])>) -> EmulatedWorld {
        let (mut seats, mut kins, mut memory) = ([Vec::new(), Vec::new()], Vec::new(), Vec::new());
        for (id, body) in (0..).zip(&plan.bodies) {
            let (tier, (bundle, origin)) =
                (usize::from(!body.is_shared && plan.environments > 1), &bundles[body.scene]);
            let seat =
                if body.is_removed { Kin::NONE } else { tier as u32 * OWN_TIER + seats[tier].len() as u32 };
            kins.push(Kin { seat, part_of: body.part_of.unwrap_or(Kin::NONE) });
            seats[tier].extend((!body.is_removed).then(|| Seat {
                extent: bundle.extent(*origin),
                id,
                asset: id,
            }));
        }
        let tiers = [(0, 1), (1, plan.environments)].map(|(tier, environments)| {
            let (count, all) = (seats[tier].len() as u32, seats[tier].len() * environments);
            let arrays = [
                copy_of(bytemuck::cast_slice(&seats[tier]), &mut memory),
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
        let mut assets = Vec::from_iter(plan.bodies.iter().map(|body| bundles[body.scene].0.asset()));
        for ((body, asset), kin) in plan.bodies.iter().zip(&mut assets).zip(&kins) {
            if !body.is_removed && !body.shapes.is_empty() {
                asset.bvh = reshaped(&bundles[body.scene].0, (world, kin.seat), &body.shapes, &mut memory);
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
        assets.push(Zeroable::zeroed());
        EmulatedWorld {
            world,
            assets,
            first_asset: seats[0].first().map_or(0, |seat| seat.asset as usize),
            _held: Box::new((bundles, kins, memory)),
        }
    }

    /// The longest side of each box of its first tree.
    pub fn box_lengths(&self) -> Vec<f32> {
        let DeviceTier { arrays: [.., forks], count, .. } = self.world.tiers[0];
        let forks = std::ptr::with_exposed_provenance::<[[f32; 4]; 2]>(forks as usize);
        // SAFETY: it holds a fork of two boxes for each body.
        let boxes = unsafe { std::slice::from_raw_parts(forks, 2 * count as usize) };
        boxes
            .iter()
            .map(|[low, high]| (Vec3::from_slice(high) - Vec3::from_slice(low)).max_element())
            .collect()
    }

    /// Answers a query.
    pub fn ask(&self, kind: Kind, rays: RaySource, fields: &[Field]) -> Table {
        let launch = |kind, batch: Batch| {
            let mut rays_taken = 0u32;
            let work = self.world.work(
                address(&self.assets),
                batch,
                (&raw mut rays_taken).expose_provenance() as u64,
            );
            let is_general =
                batch.source.grade() != Grade::F32 || self.assets.iter().any(|it| it.sieve.rules != 0);
            let lone =
                work.lone(|| self.assets[self.first_asset].bvh).filter(|_| places(kind) < 0 && !is_general);
            // SAFETY: the trees are sound, and the batch's arrays have room for its rays, which no other launch has.
            unsafe {
                match lone {
                    _ if kind.is_of_points() => each_point_kernel(kind, batch, |batch, winds| {
                        world_points_on_host(&self.world.work(address(&self.assets), batch, 0), winds);
                    }),
                    Some(lone) => trace_lone_on_host(&lone, lone.is_plain()),
                    None => tour_on_host(&work, is_general, places(kind)),
                }
            }
        };
        ask((&launch, LAUNCH_RAYS), kind, rays, fields)
    }
}
