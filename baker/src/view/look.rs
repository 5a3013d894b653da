//! What the pixels of a picture see. `raykiln render` turns that into colours.

use std::ops::Range;

use raykiln_kernels::source::{Ambience, SeenSurface};
use raykiln_loader::{Error, Field, Hit, Query, RaySource, Surface, Tracer};
use rayon::prelude::*;

use super::lens::Lens;

/// What to find out about each pixel, besides its hit and normal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Measure {
    /// Nothing.
    Surface,
    /// How many of `samples` rays that leave the surface meet something within `range`.
    Occlusion {
        /// Rays for each pixel: at least one.
        samples: u32,
        /// Their length.
        range: f32,
    },
    /// How many steps its traversal takes.
    Steps,
}

/// What a run of pixels sees.
pub struct Seen {
    /// For each.
    pub hits: Vec<Hit>,
    /// The normal there.
    pub normals: Vec<[f32; 3]>,
    /// The [`Measure`] of each; zero for [`Measure::Surface`].
    pub counts: Vec<u32>,
}

impl Seen {
    /// Traces some rows of a picture.
    pub fn through(lens: &Lens, tracer: &Tracer, rows: Range<u32>, measure: Measure) -> Result<Seen, Error> {
        let first_pixel = rows.start * lens.width;
        lens.with_rays(rows, |rays| Seen::along(rays.into(), (lens, first_pixel), tracer, measure))
    }

    fn along(
        rays: RaySource,
        (lens, first_pixel): (&Lens, u32),
        tracer: &Tracer,
        measure: Measure,
    ) -> Result<Seen, Error> {
        let count = rays.count();
        let mut seen = Seen {
            hits: bytemuck::zeroed_vec(count),
            normals: vec![[0.0; 3]; count],
            counts: vec![0; count],
        };
        let mut query = Query::closest(rays).field(Field::Hit, &mut seen.hits);
        query = query.normals(&mut seen.normals);
        let (mut positions, mut offsets) = (Vec::new(), Vec::new());
        match measure {
            Measure::Surface => {}
            Measure::Steps => query = query.field(Field::Steps, &mut seen.counts),
            Measure::Occlusion { .. } => {
                (positions, offsets) = (vec![[0.0; 3]; count], vec![0.0; count]);
                query = query.field(Field::Position64, &mut positions).field(Field::Offset, &mut offsets);
            }
        }
        tracer.trace(query)?;

        if let Measure::Occlusion { samples, range } = measure {
            let surface = |pixel: usize| {
                let (position, normal, offset) = (positions[pixel], seen.normals[pixel], offsets[pixel]);
                SeenSurface::new(
                    Surface { position, normal, offset },
                    lens.camera_ray(first_pixel + pixel as u32).direction,
                )
            };
            let surfaces: Vec<_> = (0..count).into_par_iter().map(surface).collect();
            let ambience =
                Ambience { seen: &surfaces, first_pixel, samples, range, is_f64: lens.needs_f64() };
            seen.counts = hidden_sky(tracer, &ambience)?;
        }
        Ok(seen)
    }
}

/// For each of its surfaces, how many of its rays meet anything.
pub fn hidden_sky(tracer: &Tracer, ambience: &Ambience) -> Result<Vec<u32>, Error> {
    let mut occluded = vec![false; ambience.seen.len() * ambience.samples as usize];
    tracer.trace(Query::any(RaySource::Ambient(ambience), &mut occluded))?;
    let total = |flags: &[bool]| flags.iter().copied().map(u32::from).sum::<u32>();
    Ok(occluded.par_chunks(ambience.samples as usize).map(total).collect())
}
