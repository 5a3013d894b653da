//! What winding numbers need of a scene. Its records are the twins of those in `cuda/points/winding.cuh`.

use bytemuck::{Pod, Zeroable};
use raykiln_cache_format::parts::scene::NONE;
use raykiln_cache_format::{Error, Part, Records, SectionFormat};

pub(crate) const FAMILIES: SectionFormat<Family> = SectionFormat::required("families", 1);

/// The rows of a [`Family`]: three for each cluster's centre...
pub(crate) const CENTRE: usize = 0;
/// ...one over its radius, which is negative where it is closed, and zero where it must always be opened...
pub(crate) const SCALE: usize = 3;
/// ...three for the sum of its triangles' normals times their areas...
pub(crate) const AREA: usize = 4;
/// ...and nine for that of each part of those, times their centres' offsets. Both are in its radius, and over 4π.
pub(crate) const MOMENTS: usize = 7;
/// A closed cluster has neither, but three for how far its box reaches from the centre, in its radius.
pub(crate) const REACH: usize = AREA;

/// Up to eight clusters of triangles, side by side.
#[repr(C, align(16))]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Family {
    pub rows: [[f32; 8]; 16],
    pub links: [Link; 8],
}

/// What a cluster is made of.
#[repr(C, align(16))]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Link {
    /// That of its smaller clusters.
    pub family: u32,
    /// Where its own pairs begin, among those of its GAS.
    pub first_leaf: u32,
    /// The placement that all of it lies within, unless a cluster above has named that.
    pub placement: u32,
    /// Two bits for each of those pairs, for the triangles that count.
    pub kept: u16,
    /// How many smaller clusters it has.
    pub children: u16,
}

impl Link {
    /// To the first family, whose only cluster is the whole scene.
    pub const ROOT: Link = Link { family: 0, first_leaf: 0, placement: NONE, kept: 0, children: 1 };
}

/// Those of one scene under one filter.
pub struct Windings(pub(crate) Records<Family>);

impl Windings {
    /// What their part says that it is for. No entry lists it, so a cache keeps it as it does a target part.
    pub const TARGET: &str = "any machine";

    /// Checks its hash.
    pub fn open(part: &Part) -> Result<Windings, Error> {
        part.records(&FAMILIES).map(Windings)
    }

    /// What a GPU needs a copy of.
    pub fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }
}
