//! A point of a primitive.

use raykiln_cache_format::parts::scene::Run;

#[derive(Clone, Copy)]
pub struct Point {
    pub primitive: usize,
    /// From its start.
    pub triangle: u32,
    pub u: f32,
    pub v: f32,
}

impl Point {
    /// Of a value at each corner. It is exact where they are all the same.
    #[inline(always)]
    pub(super) fn among(&self, a: f32, b: f32, c: f32) -> f32 {
        self.v.mul_add(c - a, self.u.mul_add(b - a, a))
    }
}

/// A number beyond the run stands for its last.
#[inline(always)]
pub fn place_in(run: Run, own: u32) -> usize {
    run.first as usize + own.min(run.count - 1) as usize
}
