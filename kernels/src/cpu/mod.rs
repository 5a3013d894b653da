//! Traversal on the CPU, in place. It finds the same bits as the CUDA kernels.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod box_test;
mod descent;
mod exact_test;
mod leaves;
mod local_ray;
mod packet;
mod placed;
mod probe;
mod resolve;
mod stack;
mod triangle_test;
mod walk;

pub use descent::PACKET_RAYS;
pub use resolve::Columns;
pub use walk::Walk;

use std::ops::Range;

use raykiln_cache_format::parts::tree::Bvh;

use self::packet::Packet;
use crate::field::Field;
use crate::source::RaySource;
use crate::{Detail, Kind, Ray};

/// After a packet has scattered, the next is tried this many rays on.
const LONE_RAYS: usize = 8 * PACKET_RAYS;

/// The instructions that traversal uses.
#[derive(Clone, Copy)]
pub struct InstructionSet {
    #[cfg(target_arch = "x86_64")]
    avx2: Option<avx2::Avx2>,
}

/// Calls `run` with a set's instructions. A closure could not be generic over them.
macro_rules! dispatch {
    ($set:expr, $run:path, $bvh:expr, $rays:expr, $kind:expr) => {{
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = $set.avx2 {
            // Each kind is compiled apart.
            return avx2.run(
                #[inline(always)]
                || match $kind {
                    Kind::Closest => $run($bvh, $rays, Kind::Closest, avx2),
                    Kind::Any => $run($bvh, $rays, Kind::Any, avx2),
                },
            );
        }
        $run($bvh, $rays, $kind, probe::Portable)
    }};
}

impl InstructionSet {
    /// Only what every processor has.
    pub const PORTABLE: InstructionSet = InstructionSet {
        #[cfg(target_arch = "x86_64")]
        avx2: None,
    };

    /// The best that this processor has.
    pub fn detect() -> InstructionSet {
        InstructionSet {
            #[cfg(target_arch = "x86_64")]
            avx2: avx2::Avx2::detect(),
        }
    }

    /// `"AVX2"` or `"portable"`.
    pub fn name(self) -> &'static str {
        #[cfg(target_arch = "x86_64")]
        if self.avx2.is_some() {
            return "AVX2";
        }
        "portable"
    }

    /// Traces one ray.
    pub fn walk<'a>(self, bvh: &'a Bvh<'a>, ray: &'a Ray, detail: &'a Detail, kind: Kind) -> Walk<'a> {
        dispatch!(self, Walk::run, bvh, (ray, detail), kind)
    }

    /// Traces rays together, if they are so alike that this may be faster.
    fn walk_together<'a>(
        self,
        bvh: &'a Bvh<'a>,
        rays: (&'a [Ray; PACKET_RAYS], &'a [Detail; PACKET_RAYS]),
        kind: Kind,
    ) -> Option<Packet<'a>> {
        dispatch!(self, packet::run, bvh, rays, kind)
    }

    /// Traces a run of a source's rays into columns that are as long, and returns how many were invalid.
    pub fn trace(
        self,
        bvh: &Bvh,
        kind: Kind,
        (source, run): (RaySource, Range<usize>),
        mut columns: Columns,
    ) -> u64 {
        // Only lone rays count their steps.
        let mut next_packet = if columns.wants(Field::Steps) { usize::MAX } else { 0 };
        let (mut made, mut details) =
            ([Ray::new([0.0; 3], [0.0; 3]); PACKET_RAYS], [Detail::NONE; PACKET_RAYS]);
        let mut invalid_rays = 0;
        for first in (0..run.len()).step_by(PACKET_RAYS) {
            let own = run.start + first..run.end.min(run.start + first + PACKET_RAYS);
            let rays = if let RaySource::Rays(rays) = source {
                &rays[own]
            } else {
                (0..)
                    .zip(own.clone())
                    .for_each(|(lane, index)| (made[lane], details[lane]) = source.ray(index));
                &made[..own.len()]
            };
            invalid_rays += rays.iter().filter(|ray| !ray.is_valid()).count() as u64;
            let packet = rays.as_array().filter(|_| first >= next_packet);
            if let Some(packet) = &packet.and_then(|rays| self.walk_together(bvh, (rays, &details), kind)) {
                (first..).zip(&packet.walks).for_each(|(index, walk)| columns.resolve(index, walk));
                next_packet = first + if packet.has_scattered { LONE_RAYS } else { 0 };
            } else {
                for (index, (ray, detail)) in (first..).zip(rays.iter().zip(&details)) {
                    columns.resolve(index, &self.walk(bvh, ray, detail, kind));
                }
            }
        }
        invalid_rays
    }
}
