//! The BVH of a scene part, checked and in place.

use rayon::prelude::*;

use super::scene;
use super::soundness::is_sound;
use super::tree::{Bvh, Node, Pair, Placement, Remainder, TriangleTag, Vertex};
use crate::{Error, Part, Records, Section};

/// A smaller scene has been checked before a pool of threads has started.
const PARALLEL_BYTES: u64 = 3 << 20;

/// Keeps the arrays of a [`Bvh`] mapped.
pub struct MappedBvh {
    ias: Records<Node>,
    placements: Records<Placement>,
    nodes: Records<Node>,
    pairs: Records<Pair>,
    tags: Records<[TriangleTag; 2]>,
    vertices: Records<Vertex>,
    remainders: Records<Remainder>,
}

impl MappedBvh {
    /// Checks the hashes, which also pages the arrays in, and that traversal would stay within them.
    pub fn verified(scene: &Part) -> Result<MappedBvh, Error> {
        let is_large = scene.size() >= PARALLEL_BYTES;
        if is_large {
            // Side by side, so that no thread waits for the end of each.
            MappedBvh::sections(scene)
                .par_iter()
                .flatten()
                .try_for_each(|section| section.verified().map(drop))?;
        }
        let mapped = MappedBvh::map(scene)?;
        if !is_sound(&mapped.bvh(), &scene.records(&scene::GASES)?, is_large) {
            return Err(scene.malformed("its BVH points outside itself"));
        }
        Ok(mapped)
    }

    /// Reads nothing.
    ///
    /// # Safety
    /// The part must be as a baker wrote it.
    pub unsafe fn trusted(scene: &Part) -> Result<MappedBvh, Error> {
        // SAFETY: as the caller promised.
        scene.sections().iter().for_each(|section| unsafe { section.assume_intact() });
        MappedBvh::map(scene)
    }

    fn map(scene: &Part) -> Result<MappedBvh, Error> {
        Ok(MappedBvh {
            ias: scene.records(&scene::IAS)?,
            placements: scene.records(&scene::PLACEMENTS)?,
            nodes: scene.records(&scene::NODES)?,
            pairs: scene.records(&scene::PAIRS)?,
            tags: scene.records(&scene::TAGS)?,
            vertices: scene.records(&scene::VERTICES)?,
            remainders: scene.records_if_any(&scene::REMAINDERS)?,
        })
    }

    /// The bytes of the arrays, in their order, to copy while they are still being checked.
    pub fn unchecked_arrays(scene: &Part) -> [&[u8]; 7] {
        MappedBvh::sections(scene).map(|section| section.map_or(&[][..], Section::unverified))
    }

    fn sections(scene: &Part) -> [Option<&Section>; 7] {
        use scene::{IAS, NODES, PAIRS, PLACEMENTS, REMAINDERS, TAGS, VERTICES};
        [IAS.name, PLACEMENTS.name, NODES.name, PAIRS.name, TAGS.name, VERTICES.name, REMAINDERS.name]
            .map(|name| scene.sections().iter().find(|section| section.name() == name))
    }

    /// The arrays.
    #[inline]
    pub fn bvh(&self) -> Bvh<'_> {
        let MappedBvh { ias, placements, nodes, pairs, tags, vertices, remainders } = self;
        Bvh { ias, placements, nodes, pairs, tags, vertices, remainders }
    }
}
