//! Users' ray programs: the header that they include, and what a launch hands them.

use bytemuck::{Pod, Zeroable};
use raykiln_cache_format::parts::program::{Compiled, MAX_ARGUMENT_BYTES};

use crate::Ray;
use crate::cuda::Address;
use crate::cuda::DeviceBvh;
use crate::cuda::world::DeviceWorld;
use crate::sieve::DeviceSieve;

/// What a program includes, by name. The first is the one that users know.
pub const HEADERS: [(&str, &str); 2] = [
    ("raykiln.cuh", include_str!("../cuda/raykiln.cuh")),
    ("raykiln/entry.cuh", include_str!("../cuda/raykiln/entry.cuh")),
];

/// For an application's own pipeline.
pub const SURFACES_HEADER: &str = include_str!("../cuda/raykiln/surfaces.cuh");

/// A program's whole PTX for the `cuda` back end, and for a scene with holes or without.
pub fn cuda_ptx(Compiled { ptx, settings, .. }: &Compiled, has_holes: bool) -> String {
    crate::ptx::link_for_cuda(ptx, settings.max_registers, has_holes)
}

/// The constant that a launch fills. The twin of `Launch` in `cuda/raykiln/entry.cuh`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct LaunchConstant {
    /// Where the part of the launch that runs now begins.
    pub first: [u64; 3],
    /// Its size.
    pub extent: [u64; 3],
    /// The whole launch's.
    pub dimensions: [u64; 3],
    /// What every back end needs.
    pub services: Services,
    /// A [`WorldScene`]; or an [`OwnTree`], and then what OptiX knows of the scene. The rest is zeros.
    pub scene: [u8; 168],
    /// The program's parameters, laid out as the members of a struct.
    pub arguments: [u8; MAX_ARGUMENT_BYTES],
}

const _: () = assert!(std::mem::offset_of!(LaunchConstant, arguments) == 256);

/// The twin of `Services` in `cuda/program_services.cuh`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Services {
    /// A [`Tally`], or null.
    pub tally: Address,
    /// 1 where valid rays are to be counted too, else 0.
    pub counts_rays: u32,
    /// Zero.
    pub unused: u32,
}

/// What `own_tree` in `cuda/program_services.cuh` gives.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct OwnTree {
    /// On `optix`, only for a program that [needs it](crate::ptx::uses_own_tree).
    pub bvh: DeviceBvh,
    /// The rules of the scene's holes; and for a program that [needs them](crate::ptx::uses_ids), the ids.
    pub sieve: DeviceSieve,
}

/// The twin of `WorldScene` in `cuda/program_world.cu`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct WorldScene {
    /// Its bodies.
    pub world: DeviceWorld,
    /// Its assets, under their own filters alone.
    pub assets: Address,
}

/// What a launch has traced.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Tally {
    /// All rays, if they were counted.
    pub rays: u64,
    /// The invalid ones.
    pub invalid_rays: u64,
    /// The launch index of one of those.
    pub index: [u64; 3],
    /// That ray.
    pub ray: Ray,
}

const _: () = assert!(size_of::<OwnTree>() == 112 && size_of::<Tally>() == 72);
