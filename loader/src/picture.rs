//! What the pixels of a picture see. `raykiln render` turns that into colours.

use std::ops::Range;

use raykiln_kernels::view::Lens;
use rayon::prelude::*;

use crate::{Error, Hit, Query, Ray, Tracer};

/// What to find out about each pixel, besides its hit and normal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Measure {
    /// Nothing.
    Surface,
    /// How many of `samples` rays that leave the surface meet something within `range`.
    Occlusion {
        /// Rays for each pixel.
        samples: u32,
        /// Their length.
        range: f32,
    },
    /// How many steps its traversal takes.
    Steps,
}

/// A run of pixels.
pub struct Pixels {
    /// What each sees.
    pub hits: Vec<Hit>,
    /// The normal there.
    pub normals: Vec<[f32; 3]>,
    /// The [`Measure`] of each; zero for [`Measure::Surface`].
    pub counts: Vec<u32>,
}

impl Tracer {
    /// Traces a run of a picture's pixels. On a GPU their rays are made there.
    #[doc(hidden)]
    pub fn look(&self, lens: &Lens, pixels: Range<u32>, measure: Measure) -> Result<Pixels, Error> {
        self.bundle.while_unchanged(|| self.trace_pixels(lens, pixels, measure))
    }

    fn trace_pixels(&self, lens: &Lens, pixels: Range<u32>, measure: Measure) -> Result<Pixels, Error> {
        #[cfg(feature = "cuda")]
        if let Some(gpu) = &self.gpu {
            return gpu.look(lens, pixels, measure);
        }
        let rays: Vec<Ray> = pixels.clone().map(|pixel| lens.camera_ray(pixel)).collect();
        let (mut hits, mut normals) = (vec![Hit::MISS; rays.len()], vec![[0.0; 3]; rays.len()]);
        self.trace(Query::closest_hits(&rays, &mut hits).normals(&mut normals))?;

        let mut counts = vec![0; rays.len()];
        match measure {
            Measure::Surface => {}
            Measure::Steps => {
                self.trace(Query { rays: &rays, steps: Some(&mut counts), ..Query::default() })?;
            }
            Measure::Occlusion { samples, range } => {
                (&mut counts, pixels, &hits, &normals).into_par_iter().for_each(
                    |(count, pixel, hit, &normal)| {
                        let is_occluded = |&sample: &u32| {
                            self.is_occluded(&lens.ambient_ray(pixel, hit, normal, sample, range))
                        };
                        *count =
                            if hit.is_hit() { (0..samples).filter(is_occluded).count() as u32 } else { 0 };
                    },
                );
            }
        }
        Ok(Pixels { hits, normals, counts })
    }
}
