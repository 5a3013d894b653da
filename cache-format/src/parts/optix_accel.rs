//! A scene as OptiX is given it, with the structures that OptiX built from that: a part for the GASes of each pack, which scenes
//! share, and an accel part for their instances.

#![allow(missing_docs, reason = "they are only shortcuts, which no other version reads")]

use bytemuck::{Pod, Zeroable};

use super::optix_options::Options;
use super::scene::{self, Run};
use super::tree::{Placement, Remainder};
use crate::{Key, KeyBuilder, Part, Section, SectionFormat};

/// The kind of the part that has the instances.
pub const KIND: &str = "optix-accel";
/// The kind of those that have the GASes.
pub const PACK: &str = "optix-pack";

/// Raised whenever the same scene would get another plan or other structures.
const REVISION: u32 = 3;

// Of both kinds.
/// One for each GAS of a pack; or one, for the IAS.
pub const STRUCTURES: SectionFormat<Stored> = SectionFormat::required("structures", 1);
/// OptiX's own, which mean nothing to us.
pub const BYTES: SectionFormat<u8> = SectionFormat::required("bytes", 1);

// Of a pack. All indices count from its own start.
pub const VERTICES: SectionFormat<[f32; 3]> = SectionFormat::required("vertices", 1);
/// What the structures are built from, where that is not the vertices themselves.
pub const WIDENED: SectionFormat<[f32; 3]> = SectionFormat::required("widened", 1);
pub const INDICES: SectionFormat<[u32; 3]> = SectionFormat::required("indices", 1);
pub const PIECES: SectionFormat<Piece> = SectionFormat::required("pieces", 1);
pub const GASES: SectionFormat<Gas> = SectionFormat::required("gases", 1);

// Of an accel.
/// The keys of its packs, in order.
pub const PACKS: SectionFormat<Key> = SectionFormat::required("packs", 1);
/// Where the IAS is stored: the hash of the bytes of each.
pub const BUILT_OVER: SectionFormat<[u8; 32]> = SectionFormat::required("built-over", 1);
pub const SURFACES: SectionFormat<Surface> = SectionFormat::required("surfaces", 1);
pub const INSTANCES: SectionFormat<Instance> = SectionFormat::required("instances", 1);
/// Our own record of each instance, from which normals come out as on the other back ends.
pub const PLACEMENTS: SectionFormat<Placement> = SectionFormat::required("placements", 1);
pub const REMAINDERS: SectionFormat<Remainder> = SectionFormat::required("remainders", 1);
/// No triangle is longer along an axis, as it is placed.
pub const LONGEST_EDGE: SectionFormat<f32> = SectionFormat::required("longest-edge", 1);

/// What [`BUILT_OVER`] holds for these packs.
pub fn hashes_of(packs: &[Part]) -> Vec<[u8; 32]> {
    let sections = packs.iter().flat_map(Part::sections);
    sections.filter(|section| section.name() == BYTES.name).map(Section::hash).copied().collect()
}

/// The keys of the parts that a target part is of no use without. Only an accel has any.
pub fn packs_of(part: &Part) -> Vec<Key> {
    part.records(&PACKS).map(|keys| keys.to_vec()).unwrap_or_default()
}

/// False where a part's IAS was built over other builds of these packs, which may have had other bounds.
pub fn fits(part: &Part, packs: &[Part]) -> bool {
    part.count(&BUILT_OVER) == 0 || part.records(&BUILT_OVER).is_ok_and(|own| *own == hashes_of(packs))
}

/// Ends the key of a part of either kind.
pub fn key_on(key: KeyBuilder, options: Options, machine: &str) -> Key {
    key.input(REVISION.to_le_bytes())
        .input(bytemuck::bytes_of(&Options { debug: false, ..options }.words()))
        .input(machine)
        .finish()
}

/// The key of the accel for a joined scene and a machine. No name changes a structure, nor does debugging, so scenes that differ
/// only in those share the part.
pub fn key(scene: &Part, options: Options, machine: &str) -> Key {
    use scene::{CAMERAS, HIERARCHY, MATERIALS, MESHES, NODE_NAMES, SUMMARY, TEXT, WARNINGS};
    let unread = [
        SUMMARY.name,
        MESHES.name,
        NODE_NAMES.name,
        HIERARCHY.name,
        MATERIALS.name,
        CAMERAS.name,
        scene::FRAMES.name,
        WARNINGS.name,
        TEXT.name,
        super::alpha::LINK.name,
        super::attributes::LINK.name,
    ];
    let read = scene.sections().iter().filter(|section| !unread.contains(&section.name()));
    // A scene whose meshes are damaged gets no part.
    let meshes = scene.records(&MESHES).ok();
    let meshes = meshes
        .iter()
        .flat_map(|all| all.iter())
        .map(|mesh| [mesh.geometry, mesh.primitives.first, mesh.primitives.count]);
    let add = |key: KeyBuilder, section: &Section| key.input(section.name()).input(section.hash());
    let key = read.fold(Key::builder("raykiln optix accel"), add);
    key_on(key.input(bytemuck::cast_slice(&Vec::from_iter(meshes))), options, machine)
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Gas {
    /// None where no ray can hit it.
    pub pieces: Run,
    /// No triangle is longer along each axis.
    pub longest_edges: [f32; 3],
}

/// Consecutive triangles of one geometry.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Piece {
    /// The whole geometry's.
    pub vertices: Run,
    /// Where the geometry's triangles begin among all.
    pub first_index: u32,
    /// Counted from there.
    pub triangles: Run,
    /// Its vertices' [`member`](super::tree::Vertex::member).
    pub member: u32,
}

/// A piece as one mesh sees it: a hit record, before there are addresses.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Surface {
    /// Among those of all packs.
    pub piece: u32,
    pub instance_offset: u32,
    pub mesh: u32,
    pub primitive: u32,
    pub material: u32,
    pub first_triangle: u32,
    pub gas: u32,
}

/// One instance of the IAS.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Instance {
    /// The rows of the matrix from its GAS's space to the scene's, less the origin.
    pub transform: [[f32; 4]; 3],
    /// OptiX's instance id: a hit's `instance`, less its record's `instance_offset`.
    pub id: u32,
    /// The GAS that it places.
    pub gas: u32,
    /// Where its records begin among the scene's hit records.
    pub first_record: u32,
}

/// Where a structure lies among the bytes. One of no size is not stored, and is built at each start.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Stored {
    pub offset: u64,
    pub size: u64,
    /// Its own.
    pub relocation: Relocation,
}

/// What OptiX must be told to use a copy of one structure. Another structure's is accepted, and faults later.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
pub struct Relocation(pub [u64; 4]);
