//! The kinds of rays that are measured.

use std::fmt;

use glam::{DVec3, Vec3};
use raykiln_kernels::source::SeenSurface;
use raykiln_loader::{Bundle, Error, Projection, Ray, Surface, Tracer};

use super::surface::surface_rays;
use crate::view::framing::{framing_eye, lens, looking_along};
use crate::view::lens::Lens;
use crate::view::look::{Measure, Seen};

/// The side of a picture is a multiple of both sides of a tile.
const TILE: [u32; 2] = [8, 4];
const FIELD_OF_VIEW: f64 = 35.0;
/// How far occlusion rays reach, as a part of the scene's diagonal.
const OCCLUSION_RANGE: f64 = 0.1;
/// How far a bounce starts from its surface, for the size of the coordinates. Any peer can trace from there.
const CLEARANCE: f32 = 1.0 / (1 << 17) as f32;

/// From the most coherent to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RayKind {
    /// From a camera that frames the scene, in tiles of 8 by 4 pixels.
    Camera,
    /// Cosine-weighted bounces off what that camera sees, in pixel order.
    Diffuse,
    /// The same bounces, a tenth of the scene's diagonal long, asking only whether they hit.
    Occlusion,
    /// From random points of the surface in random directions, in random order.
    Surface,
}

impl RayKind {
    /// Every kind.
    pub const ALL: [RayKind; 4] = [RayKind::Camera, RayKind::Diffuse, RayKind::Occlusion, RayKind::Surface];
}

impl fmt::Display for RayKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// Rays of one kind.
pub struct Workload {
    /// Which.
    pub kind: RayKind,
    /// None where the scene has nothing for them to start from.
    pub rays: Vec<Ray>,
}

impl Workload {
    /// About `count` rays, the same on every run. `tracer` finds what the camera sees.
    pub fn new(bundle: &Bundle, tracer: &Tracer, kind: RayKind, count: usize) -> Result<Workload, Error> {
        let Some([low, high]) = bundle.bounds().map(|bounds| bounds.map(DVec3::from)) else {
            return Ok(Workload { kind, rays: Vec::new() });
        };
        let (centre, yfov) = (low.midpoint(high), FIELD_OF_VIEW.to_radians());
        let eye = framing_eye([low, high], centre, DVec3::Y, yfov, 1.0);
        let side = (count.isqrt() as u32).next_multiple_of(TILE[0]);
        let camera =
            looking_along(eye, (centre - eye).normalize(), DVec3::Y, Projection::Perspective { yfov });
        let lens = lens(&camera, side, side);
        let rays = match kind {
            RayKind::Camera => {
                (0..side * side).map(|index| lens.camera_ray(tiled_pixel(index, side))).collect()
            }
            RayKind::Diffuse => bounces(tracer, &lens, f32::INFINITY)?,
            RayKind::Occlusion => bounces(tracer, &lens, (low.distance(high) * OCCLUSION_RANGE) as f32)?,
            RayKind::Surface => surface_rays(bundle, count)?,
        };
        Ok(Workload { kind, rays })
    }
}

fn tiled_pixel(index: u32, side: u32) -> u32 {
    let [width, height] = TILE;
    let (tile, within) = (index / (width * height), index % (width * height));
    (tile / (side / width) * height + within / width) * side + tile % (side / width) * width + within % width
}

/// One bounce from each pixel that sees something, pass after pass, until there are as many as pixels.
fn bounces(tracer: &Tracer, lens: &Lens, range: f32) -> Result<Vec<Ray>, Error> {
    let pixels = lens.width * lens.height;
    let seen = Seen::through(lens, tracer, 0..lens.height, Measure::Surface)?;
    let lit: Vec<u32> = (0..pixels).filter(|&pixel| seen.hits[pixel as usize].is_hit()).collect();
    let bounce = |(index, &pixel): (usize, &u32)| {
        let (camera, normal) = (lens.camera_ray(pixel), seen.normals[pixel as usize]);
        let (eye, way) =
            (Vec3::from(camera.origin), Vec3::from(camera.direction) * seen.hits[pixel as usize].t);
        let offset = CLEARANCE * (eye.abs().max_element() + way.abs().max_element());
        let surface = Surface { position: (eye + way).as_dvec3().into(), normal, offset };
        SeenSurface::new(surface, camera.direction)
            .ambient_ray(pixel, (index / lit.len()) as u32, range)
            .rounded()
    };
    Ok(lit.iter().cycle().take(pixels as usize).enumerate().map(bounce).collect())
}
