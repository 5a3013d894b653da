//! The BVH of a scene part, checked and in place.

use bytemuck::Pod;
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
    members: Records<u32>,
}

/// A scene part whose BVH has been looked at, and perhaps not all hashed.
pub struct Checking<'a> {
    scene: &'a Part,
    is_sound: bool,
}

impl<'a> Checking<'a> {
    /// Does all that takes time, but hashes a large scene only for as long as `goes_on`.
    pub fn begin(scene: &'a Part, goes_on: impl Fn() -> bool + Sync) -> Checking<'a> {
        let (sections, is_large) = (MappedBvh::sections(scene), scene.size() >= PARALLEL_BYTES);
        let arrays = unverified(sections).zip(scene.records(&scene::GASES).ok());
        let is_sound = arrays.is_some_and(|(bvh, gases)| is_sound(&bvh, &gases, is_large));
        let chunks = |section: &Section| 0..section.size().div_ceil(Section::CHUNK_BYTES);
        if is_large {
            // Side by side, so that no thread waits for the end of each.
            sections.par_iter().flatten().for_each(|section| {
                chunks(section)
                    .into_par_iter()
                    .filter(|_| goes_on())
                    .for_each(|chunk| section.hash_ahead(chunk));
            });
        } else {
            sections.iter().flatten().for_each(|it| chunks(it).for_each(|chunk| it.hash_ahead(chunk)));
        }
        Checking { scene, is_sound }
    }

    /// Does the rest.
    pub fn finish(self) -> Result<MappedBvh, Error> {
        let mapped = MappedBvh::map(self.scene)?;
        self.scene.records(&scene::GASES)?;
        if self.is_sound { Ok(mapped) } else { Err(self.scene.malformed("its BVH points outside itself")) }
    }
}

fn unverified(
    [ias, placements, nodes, pairs, tags, vertices, remainders, members]: [Option<&Section>; 8],
) -> Option<Bvh<'_>> {
    fn array<T: Pod>(section: Option<&Section>) -> Option<&[T]> {
        section
            .filter(|it| it.size() > 0)
            .map_or(Some(&[]), |it| bytemuck::try_cast_slice(it.unverified()).ok())
    }
    Some(Bvh {
        ias: array(ias)?,
        placements: array(placements)?,
        nodes: array(nodes)?,
        pairs: array(pairs)?,
        tags: array(tags)?,
        vertices: array(vertices)?,
        remainders: array(remainders)?,
        members: array(members)?,
    })
}

impl MappedBvh {
    /// Checks the hashes, which also pages the arrays in, and that traversal would stay within them.
    pub fn verified(scene: &Part) -> Result<MappedBvh, Error> {
        Checking::begin(scene, || true).finish()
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
            members: scene.records_if_any(&scene::MEMBERS)?,
        })
    }

    /// The sections of the arrays, in their order, to copy while they are still being checked.
    pub fn sections(scene: &Part) -> [Option<&Section>; 8] {
        use scene::{IAS, MEMBERS, NODES, PAIRS, PLACEMENTS, REMAINDERS, TAGS, VERTICES};
        [
            IAS.name,
            PLACEMENTS.name,
            NODES.name,
            PAIRS.name,
            TAGS.name,
            VERTICES.name,
            REMAINDERS.name,
            MEMBERS.name,
        ]
        .map(|name| scene.sections().iter().find(|section| section.name() == name))
    }

    /// The arrays.
    #[inline]
    pub fn bvh(&self) -> Bvh<'_> {
        let MappedBvh { ias, placements, nodes, pairs, tags, vertices, remainders, members } = self;
        Bvh { ias, placements, nodes, pairs, tags, vertices, remainders, members }
    }
}
