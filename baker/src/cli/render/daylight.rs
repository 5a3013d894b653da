//! Base colours under sun and sky. Glass is seen through, and dims the sun.

use std::ops::Range;

use bytemuck::zeroed_vec;
use glam::{DVec3, Vec3, Vec4};
use raykiln_kernels::source::{Ambience, SeenSurface};
use raykiln_loader::{Bundle, Camera, Field, Hit, Query, Ray64, Surface, Tracer};
use rayon::prelude::*;

use crate::view::lens::Lens;
use crate::view::look::hidden_sky;
use crate::view::to_srgb;

const SUN: Vec3 = Vec3::new(0.95, 0.88, 0.74);
const SKY: Vec3 = Vec3::new(0.52, 0.57, 0.66);
/// The part of the sky's light that stands for what surfaces throw on each other.
const BOUNCED: f32 = 0.25;
const BACKGROUND: Vec3 = Vec3::new(0.74, 0.82, 0.93);
/// A pixel looks through no more surfaces, nor once less than this part of it is left.
const MOST_LAYERS: usize = 16;
const LEAST_SHARE: f32 = 1.0 / 256.0;

pub struct Daylight<'a> {
    pub bundle: &'a Bundle,
    pub tracer: &'a Tracer,
    pub lens: &'a Lens,
    pub to_sun: DVec3,
    /// Of the rays that look for the sky.
    pub samples: u32,
    pub range: f32,
}

/// What a ray has met.
struct Lit {
    surface: Surface<f64>,
    /// Linear.
    colour: Vec3,
    opacity: f32,
}

/// It is high over the camera's left shoulder.
pub fn sun_behind(camera: &Camera) -> DVec3 {
    let (forward, up) = (DVec3::from(camera.forward), DVec3::from(camera.up));
    (1.2 * up - 0.3 * forward - 0.8 * forward.cross(up)).normalize_or(up)
}

impl Daylight<'_> {
    /// Those of each pixel of these rows, in sRGB.
    pub fn colours(&self, rows: Range<u32>) -> anyhow::Result<Vec<Vec3>> {
        let pixels = rows.start * self.lens.width..rows.end * self.lens.width;
        let mut rays = Vec::from_iter(pixels.clone().map(|pixel| self.lens.exact_ray(pixel)));
        let mut sums = vec![Vec3::ZERO; rays.len()];
        // For each ray, its pixel and how much of that is left.
        let mut shares = Vec::from_iter((0..rays.len()).map(|pixel| (pixel, 1.0)));
        for layer in 1..=MOST_LAYERS {
            let (mut next_rays, mut next_shares) = (Vec::new(), Vec::new());
            for ((lit, ray), (pixel, share)) in self.along(&rays, pixels.start)?.iter().zip(rays).zip(shares)
            {
                let left = share * (1.0 - lit.opacity);
                let goes_on = left >= LEAST_SHARE && layer < MOST_LAYERS;
                sums[pixel] += lit.colour * if goes_on { share - left } else { share };
                if goes_on {
                    let (origin, direction) = (lit.surface.spawn(ray.direction), DVec3::from(ray.direction));
                    let behind = (DVec3::from(origin) - DVec3::from(ray.origin)).dot(direction)
                        / direction.length_squared();
                    next_rays
                        .push(Ray64::new(origin, ray.direction).within(0.0, (ray.tmax - behind).max(0.0)));
                    next_shares.push((pixel, left));
                }
            }
            (rays, shares) = (next_rays, next_shares);
        }
        Ok(sums.into_par_iter().map(|sum| sum.map(to_srgb)).collect())
    }

    fn along(&self, rays: &[Ray64], first_pixel: u32) -> anyhow::Result<Vec<Lit>> {
        let Daylight { bundle, tracer, lens, to_sun, samples, range } = *self;
        let count = rays.len();
        let (mut hits, mut colours): (Vec<Hit>, Vec<[f32; 4]>) = (zeroed_vec(count), zeroed_vec(count));
        let (mut positions, mut offsets): (Vec<[f64; 3]>, Vec<f32>) = (zeroed_vec(count), zeroed_vec(count));
        let (mut normals, mut smooth): (Vec<[f32; 3]>, Vec<[f32; 3]>) =
            (zeroed_vec(count), zeroed_vec(count));
        let query = Query::closest(rays).field(Field::Hit, &mut hits).field(Field::Color, &mut colours);
        let query = query.field(Field::Position64, &mut positions).field(Field::Offset, &mut offsets);
        tracer.trace(query.normals(&mut normals).field(Field::ShadingNormal, &mut smooth))?;

        let each = || (0..count).into_par_iter();
        let surface =
            |at: usize| Surface { position: positions[at], normal: normals[at], offset: offsets[at] };
        let direction = |at: usize| DVec3::from(rays[at].direction);
        // It starts on the side that is seen, and so meets its own surface where the sun is behind that.
        let to_sun_from = |at| Ray64::new(surface(at).spawn((-direction(at)).into()), to_sun.into());
        let sunlight = tracer.transmittance(&each().map(to_sun_from).collect::<Vec<_>>())?;
        let seen: Vec<_> =
            each().map(|at| SeenSurface::new(surface(at), direction(at).as_vec3().into())).collect();
        let hidden = hidden_sky(
            tracer,
            &Ambience { seen: &seen, first_pixel, samples, range, is_f64: lens.needs_f64() },
        )?;

        let ids = bundle.ids()?;
        let lit = |at: usize| {
            let side = -Vec3::from(normals[at]).dot(direction(at).as_vec3()).signum();
            let sun = SUN * sunlight[at] * (side * Vec3::from(smooth[at]).dot(to_sun.as_vec3())).max(0.0);
            let sky = SKY * (1.0 - (1.0 - BOUNCED) * hidden[at] as f32 / samples as f32);
            let colour =
                if hits[at].is_hit() { Vec4::from(colours[at]).truncate() * (sun + sky) } else { BACKGROUND };
            Lit { surface: surface(at), colour, opacity: ids.opacity(&hits[at]) }
        };
        Ok(each().map(lit).collect())
    }
}
