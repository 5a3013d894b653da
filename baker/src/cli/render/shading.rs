//! From what pixels see to their colours.

use clap::ValueEnum;
use glam::Vec3;
use raykiln_loader::{Camera, Tracer};
use rayon::prelude::*;

use crate::view::framing;
use crate::view::look::{Measure, Seen};

/// The height of the small picture that sets the scales of the real one.
const SURVEY_ROWS: u32 = 64;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Mode {
    /// Ambient occlusion: white where a surface is open to its surroundings
    Ao,
    /// The base colour under sun and sky; a bundle needs --attributes
    Color,
    /// The front's normal, with X, Y and Z as red, green and blue
    Normals,
    /// White for the nearest surfaces, to dark for the furthest
    Depth,
    /// A colour for each instance
    Instances,
    /// Traversal steps, from black through red to white
    Cost,
}

pub struct Shader {
    mode: Mode,
    /// The least, median and greatest depth in view.
    depths: [f32; 3],
    most_steps: f32,
}

impl Shader {
    /// Looks at the scene coarsely, to fit the colours to what is in view.
    pub fn survey(
        tracer: &Tracer,
        camera: &Camera,
        [width, height]: [u32; 2],
        mode: Mode,
    ) -> anyhow::Result<Shader> {
        let lens = framing::lens(camera, (SURVEY_ROWS * width).div_ceil(height).min(1024), SURVEY_ROWS);
        let measure = if mode == Mode::Cost { Measure::Steps } else { Measure::Surface };
        let Seen { hits, counts, .. } = Seen::through(&lens, tracer, 0..lens.height, measure)?;
        let mut depths: Vec<f32> = hits.iter().filter(|hit| hit.is_hit()).map(|hit| hit.t).collect();
        depths.sort_by(f32::total_cmp);
        let depth_at = |index| depths.get(index).copied().unwrap_or(1.0);
        let depths = [0, depths.len() / 2, depths.len().saturating_sub(1)].map(depth_at);
        Ok(Shader { mode, depths, most_steps: counts.into_iter().fold(1, u32::max) as f32 })
    }

    pub fn typical_distance(&self) -> f32 {
        self.depths[1]
    }

    pub fn colours(&self, band: &Seen, measure: Measure) -> Vec<Vec3> {
        (0..band.hits.len()).into_par_iter().map(|pixel| self.colour(band, pixel, measure)).collect()
    }

    fn colour(&self, band: &Seen, pixel: usize, measure: Measure) -> Vec3 {
        let (hit, count) = (band.hits[pixel], band.counts[pixel] as f32);
        match (self.mode, measure) {
            (Mode::Cost, _) => {
                (3.0 * count / self.most_steps - Vec3::new(0.0, 1.0, 2.0)).clamp(Vec3::ZERO, Vec3::ONE)
            }
            (Mode::Ao, _) if !hit.is_hit() => Vec3::ONE,
            _ if !hit.is_hit() => Vec3::ZERO,
            // A little below the white of the sky, so that open surfaces keep their outline.
            (_, Measure::Occlusion { samples, .. }) => {
                Vec3::splat(0.06 + 0.86 * (1.0 - count / samples as f32))
            }
            (Mode::Normals, _) => Vec3::from(band.normals[pixel]) * 0.5 + 0.5,
            (Mode::Depth, _) => {
                let [least, _, greatest] = self.depths;
                let share = (hit.t - least) / (greatest - least).max(f32::MIN_POSITIVE);
                Vec3::splat(1.0 - 0.85 * share.clamp(0.0, 1.0))
            }
            _ => {
                // Multiples of the golden ratio keep neighbouring ids far apart.
                let [_, red, green, blue] = (hit.instance + 1).wrapping_mul(0x9e37_79b9).to_le_bytes();
                Vec3::new(red.into(), green.into(), blue.into()) / 340.0 + 0.25
            }
        }
    }
}
