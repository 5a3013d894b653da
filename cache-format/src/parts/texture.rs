//! An image among a part's words, and how it is sampled. The twin of `Texture` in the kernels' `cuda/raykiln/surfaces.cuh`.

use bytemuck::{Pod, Zeroable};

/// Its texels come row by row from the top left, with no gaps.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Texture {
    /// Where they begin.
    pub first_word: u32,
    /// Across and down. Zeros where there is no image.
    pub size: [u32; 2],
    /// Along each.
    pub wraps: [Wrap; 2],
    /// 1 where the nearest texel is taken, and 0 where four are blended.
    pub is_nearest: u8,
    /// Of a texel: 1, 8 or 32.
    pub bits: u8,
}

/// What lies beyond an image's edge.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
pub struct Wrap(u8);

impl Wrap {
    /// The image again.
    pub const REPEAT: Wrap = Wrap(0);
    /// Its edge.
    pub const CLAMP: Wrap = Wrap(1);
    /// Its mirror image.
    pub const MIRROR: Wrap = Wrap(2);
}

impl Texture {
    /// No side of an image is longer.
    pub const MAX_SIDE: u32 = 1 << 15;

    /// Whether there is an image.
    #[inline]
    pub fn exists(&self) -> bool {
        self.size[0] != 0
    }

    /// Whether it lies within so many words.
    pub(super) fn fits(&self, words: usize) -> bool {
        let bits = self.size.map(u64::from).iter().product::<u64>().saturating_mul(self.bits.into());
        !self.exists()
            || self.size.iter().all(|side| (1..=Self::MAX_SIDE).contains(side))
                && [1, 8, 32].contains(&self.bits)
                && u64::from(self.first_word) + bits.div_ceil(32) <= words as u64
    }
}
