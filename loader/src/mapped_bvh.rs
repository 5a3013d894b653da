//! The BVH of a scene part, checked and in place.

use raykiln_cache_format::{Part, Records, Section};
use raykiln_kernels::layout::{Bvh, Node, Pair, Placement, Remainder, TriangleTag, Vertex};
use raykiln_kernels::validate::{are_sound_pairs, is_sound_tree};
use rayon::prelude::*;

use crate::Error;
use crate::format::{self, Gas};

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
        if !is_sound(&mapped.bvh(), &scene.records(&format::GASES)?, is_large) {
            return Err(scene.malformed("its BVH points outside itself").into());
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
            ias: scene.records(&format::IAS)?,
            placements: scene.records(&format::PLACEMENTS)?,
            nodes: scene.records(&format::NODES)?,
            pairs: scene.records(&format::PAIRS)?,
            tags: scene.records(&format::TAGS)?,
            vertices: scene.records(&format::VERTICES)?,
            remainders: scene.records_if_any(&format::REMAINDERS)?,
        })
    }

    /// The bytes of the arrays, in their order, to copy while they are still being checked.
    #[cfg(feature = "cuda")]
    pub(crate) fn unchecked_arrays(scene: &Part) -> [&[u8]; 7] {
        MappedBvh::sections(scene).map(|section| section.map_or(&[][..], Section::unverified))
    }

    fn sections(scene: &Part) -> [Option<&Section>; 7] {
        use format::{IAS, NODES, PAIRS, PLACEMENTS, REMAINDERS, TAGS, VERTICES};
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

fn is_sound(bvh: &Bvh, gases: &[Gas], is_large: bool) -> bool {
    let is_sound_gas = |gas: &Gas| {
        let arrays = (
            bvh.nodes.get(gas.nodes.range()),
            bvh.pairs.get(gas.pairs.range()),
            bvh.vertices.get(gas.vertices.range()),
        );
        let (Some(nodes), Some(pairs), Some(vertices)) = arrays else { return false };
        is_sound_tree(nodes, pairs.len()) && are_sound_pairs(pairs, vertices.len())
    };
    let is_sound_placement = |placement: &Placement| {
        let root = placement.root as usize;
        gases.get(gases.partition_point(|gas| gas.nodes.range().end <= root)).is_some_and(|gas| {
            gas.nodes.range().contains(&root)
                && (gas.pairs.first, gas.vertices.first) == (placement.first_pair, placement.first_vertex)
        })
    };
    bvh.tags.len() == bvh.pairs.len()
        && bvh.nodes.len().max(bvh.pairs.len()).max(bvh.placements.len()) <= i32::MAX as usize
        && [0, bvh.placements.len()].contains(&bvh.remainders.len())
        && bvh.ias.is_empty() == bvh.placements.is_empty()
        && is_sound_tree(bvh.ias, bvh.placements.len())
        && if is_large {
            gases.par_iter().all(is_sound_gas)
                && bvh.placements.par_iter().with_min_len(1 << 14).all(is_sound_placement)
        } else {
            gases.iter().all(is_sound_gas) && bvh.placements.iter().all(is_sound_placement)
        }
}
