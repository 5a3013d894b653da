//! Runs walks with the best instructions that this processor has.

use std::ops::Range;

#[cfg(target_arch = "x86_64")]
use super::avx2;
use super::batch::Batch;
use super::collectors::Collector;
use super::inlining::with_features;
use super::probe::Instructions;
use super::scene::Scene;
use super::walk::Walk;
use crate::source::RaySource;
use crate::{Detail, Ray};

/// Evaluates `$work` with a set's `$instructions`. A closure could not be generic over them.
macro_rules! dispatch {
    ($set:expr, |$instructions:ident| $work:expr) => {{
        #[cfg(target_arch = "x86_64")]
        if let Some($instructions) = $set.avx2 {
            return $work;
        }
        #[cfg(not(target_arch = "x86_64"))]
        let _ = $set;
        let $instructions = $crate::cpu::probe::Portable;
        $work
    }};
}
pub(super) use dispatch;

/// The instructions that traversal uses.
#[derive(Clone, Copy)]
pub struct InstructionSet {
    #[cfg(target_arch = "x86_64")]
    pub(super) avx2: Option<avx2::Avx2>,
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

    /// Traces one ray, and returns its steps.
    pub(super) fn walk(
        self,
        scene: &Scene,
        (ray, detail): (&Ray, &Detail),
        collector: &mut impl Collector,
    ) -> u32 {
        dispatch!(self, |instructions| with_features!(
            instructions,
            Walk::new(scene, ray, detail, collector).run(instructions)
        ))
    }

    /// Traces a run of a source's rays, and calls `finish` for each with its place in the run: in turn if the collector takes
    /// all hits. Only lone rays count their steps, which is all of them if they `are_lone`. Returns how many were invalid.
    pub(super) fn walk_each<C: Collector + Clone>(
        self,
        scene: &Scene,
        (source, run): (&RaySource, Range<usize>),
        collector: (C, bool),
        finish: impl FnMut(usize, (&Ray, &Detail), &mut C, u32),
    ) -> u64 {
        dispatch!(self, |instructions| Batch { scene, instructions, source, run }.trace(collector, finish))
    }
}
