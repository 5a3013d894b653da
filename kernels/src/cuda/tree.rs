//! A BVH in GPU memory.

use bytemuck::{Pod, Zeroable, pod_collect_to_vec};
use raykiln_cache_format::Section;
use raykiln_cache_format::parts::tree::{Node, Placement};

use super::staging::PIECE_BYTES;
use super::{Address, Buffer, Error, Stream};
use crate::source::Ball;

/// Where a [`Bvh`](raykiln_cache_format::parts::tree::Bvh) is on the GPU.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct DeviceBvh {
    arrays: [Address; 8],
    placement_count: u32,
    member_count: u32,
}

impl DeviceBvh {
    /// Of the arrays at these addresses, which are copies of `sources`.
    pub fn new(arrays: [Address; 8], sources: [&[u8]; 8]) -> DeviceBvh {
        let [_, placements, .., members] = sources;
        DeviceBvh {
            arrays,
            placement_count: (placements.len() / size_of::<Placement>()) as u32,
            member_count: (members.len() / size_of::<u32>()) as u32,
        }
    }
}

/// A BVH in GPU memory.
pub struct Tree {
    _memory: Buffer<u8>,
    /// Valid while this lives.
    pub bvh: DeviceBvh,
    pub(super) ball: Ball,
}

impl Tree {
    /// Uploads the bytes of a BVH's arrays, in their order.
    pub fn upload(stream: &Stream, sources: [&[u8]; 8]) -> Result<Tree, Error> {
        Tree::upload_calling(stream, sources, |_, _| ())
    }

    /// The same for their sections. A large one is hashed on the way, which spares its check a trip to memory.
    pub fn upload_sections(stream: &Stream, sections: [Option<&Section>; 8]) -> Result<Tree, Error> {
        const _: () = assert!(PIECE_BYTES == Section::CHUNK_BYTES);
        let sources = sections.map(|section| section.map_or(&[][..], Section::unverified));
        Tree::upload_calling(stream, sources, |array, piece| {
            sections[array].iter().for_each(|it| it.hash_ahead(piece))
        })
    }

    fn upload_calling(
        stream: &Stream,
        sources: [&[u8]; 8],
        before: impl Fn(usize, usize) + Sync,
    ) -> Result<Tree, Error> {
        // Each array starts on a cache line of one allocation.
        let room = |bytes: &[u8]| bytes.len().next_multiple_of(128);
        let memory = Buffer::new(stream.context(), sources.map(room).iter().sum())?;
        let offsets: [usize; 8] = std::array::from_fn(|array| sources.map(room)[..array].iter().sum());
        let runs: [_; 8] = std::array::from_fn(|array| (offsets[array], sources[array]));
        memory.upload_runs(stream, &runs, before)?;
        let arrays =
            runs.map(|(offset, source)| if source.is_empty() { 0 } else { memory.address_of(offset) });
        let root = sources[0].get(..size_of::<Node>()).unwrap_or_default();
        Ok(Tree {
            _memory: memory,
            bvh: DeviceBvh::new(arrays, sources),
            ball: Ball::around(&pod_collect_to_vec(root)),
        })
    }
}
