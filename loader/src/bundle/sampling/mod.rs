//! Seeded random points of a scene's surface, uniform by area.
//!
//! An instance whose matrix has the cofactors C turns a triangle's area vector N into C N. The length of that is at
//! most Σ |column k of C| |Nₖ|, and each term of the sum is a factor of the instance times one of the triangle. So
//! [`surface`] draws by that bound, from a table over instances and [`shadows`] over unique triangles, and keeps a
//! draw by the share of the bound that is real. Without shear that is at least 1/√3, however flat the instance.

mod running_totals;
mod sample;
mod shadows;
mod surface;

use bytemuck::Zeroable;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use rand_xoshiro::{SplitMix64, Xoshiro256PlusPlus};
use rayon::prelude::*;

pub use self::sample::Sample;
use self::surface::Surface;
use super::{Bundle, Selector};
use crate::Error;

impl Bundle {
    /// `count` independent points, uniform by area over the triangles that lie under one of the `nodes` and have one
    /// of the `materials`. An empty list leaves nothing out but holes.
    ///
    /// A seed gives the same points on every machine, and a greater count only adds to them.
    pub fn sample_surface(
        &self,
        count: usize,
        seed: u64,
        nodes: &[Selector],
        materials: &[Selector],
    ) -> Result<Vec<Sample>, Error> {
        let mut samples = Vec::new();
        samples
            .try_reserve_exact(count)
            .map_err(|_| Error::BadQuery(format!("{count} samples do not fit in memory; ask for fewer")))?;
        let catalog = self.catalog()?;
        self.while_unchanged(|| {
            let surface = Surface::new(
                (&catalog, self.has_holes().then(|| self.ids()).transpose()?.map(|it| &**it)),
                nodes,
                materials,
            )?;
            samples.resize(count, Sample::zeroed());
            // Each sample has a generator of its own. Mixing the seed keeps those of neighbouring seeds apart.
            let first = SplitMix64::seed_from_u64(seed).next_u64();
            samples.par_iter_mut().enumerate().try_for_each(|(index, sample)| {
                let mut random = Xoshiro256PlusPlus::seed_from_u64(first.wrapping_add(index as u64));
                surface.sample(&mut || below_one(random.next_u64())).map(|found| *sample = found)
            })?;
            Ok(samples)
        })
    }
}

fn below_one(bits: u64) -> f64 {
    (bits >> (u64::BITS - f64::MANTISSA_DIGITS)) as f64 / (1u64 << f64::MANTISSA_DIGITS) as f64
}
