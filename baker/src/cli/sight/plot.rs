//! Draws the scene from above, with the region that each observer sees.

use glam::{DVec2, DVec3, Vec3};
use raykiln_cache_format::PendingFile;
use raykiln_loader::{Camera, Projection, Sight, Tracer};

use crate::cli::kept::Kept;
use crate::cli::{output, picture};
use crate::view::framing;
use crate::view::look::{Measure, Seen};

const SIDE: u32 = 1024;
/// More regions than this would hide each other.
const MAX_OBSERVERS: usize = 64;
/// The part of the picture that the scene and the observers may fill.
const FILL: f64 = 0.94;
const REGION_OPACITY: f32 = 0.45;
const DOT_RADIUS: f64 = 4.0;
const COLOURS: [Vec3; 5] = [
    Vec3::new(0.95, 0.55, 0.05),
    Vec3::new(0.05, 0.45, 0.9),
    Vec3::new(0.0, 0.65, 0.4),
    Vec3::new(0.85, 0.2, 0.5),
    Vec3::new(0.55, 0.35, 0.9),
];

/// Azimuth 0 is to the right, and azimuth 90 towards the top.
pub fn draw(
    mut file: PendingFile,
    tracer: &Tracer,
    kept: &Kept,
    sight: &Sight,
    all: &[[f64; 3]],
) -> anyhow::Result<PendingFile> {
    let spaced = all.iter().step_by(all.len().div_ceil(MAX_OBSERVERS).max(1));
    let observers = Vec::from_iter(spaced.copied().filter(|&observer| DVec3::from(observer).is_finite()));
    if all.len() > MAX_OBSERVERS {
        output::note(format_args!("the plot shows {} of the {} observers", observers.len(), all.len()));
    }
    let axes = sight.axes().map(DVec3::from);
    let local = |point: DVec3| DVec3::from(axes.map(|axis| axis.dot(point)));
    let places = Vec::from_iter(observers.iter().map(|&observer| local(observer.into())));
    let bounds = kept.bounds()?.unwrap_or_default();
    let corners =
        (0..8).map(|corner| local(DVec3::from([0, 1, 2].map(|axis| bounds[corner >> axis & 1][axis]))));
    let (low, high) = corners
        .chain(places.iter().copied())
        .fold((DVec3::MAX, DVec3::MIN), |(low, high), it| (low.min(it), high.max(it)));
    let (centre, extent) = (low.midpoint(high), (high - low).truncate().max_element());
    // What is one point from above fits a picture of any width.
    let width = if extent > 0.0 { extent / FILL } else { 1.0 };

    let eye = axes[0] * centre.x + axes[1] * centre.y + axes[2] * (high.z + width);
    let camera =
        framing::looking_along(eye, -axes[2], axes[1], Projection::Orthographic { half_height: width / 2.0 });
    let mut pixels = relief(tracer, &camera, width as f32 / 24.0)?;

    let on_picture =
        |point: DVec2| ((point - centre.truncate()) * DVec2::new(1.0, -1.0) / width + 0.5) * f64::from(SIDE);
    let angles_of = |index| (sight.angles(index).map(f64::to_radians), index as usize);
    let mut angles = Vec::from_iter((0..sight.directions).map(angles_of));
    angles.sort_by(|(first, _), (second, _)| first[0].total_cmp(&second[0]));
    let mut distances = vec![0.0; angles.len()];
    for ((&observer, place), colour) in observers.iter().zip(&places).zip(COLOURS.into_iter().cycle()) {
        tracer.sight64(sight, &[observer], &mut distances, None)?;
        let end = |&([azimuth, elevation], index): &([f64; 2], usize)| {
            let reach = (f64::from(distances[index].min(sight.range).min(f32::MAX)) * elevation.cos())
                .min(4.0 * width);
            on_picture(place.truncate() + DVec2::from_angle(azimuth) * reach)
        };
        fill(&mut pixels, &Vec::from_iter(angles.iter().map(end)), colour, REGION_OPACITY);
    }
    let spokes = (0..16).map(|step| DVec2::from_angle(f64::from(step) * std::f64::consts::TAU / 16.0));
    for (place, colour) in places.iter().zip(COLOURS.into_iter().cycle()) {
        for (radius, colour) in [(DOT_RADIUS + 1.5, Vec3::ZERO), (DOT_RADIUS, colour)] {
            let around = spokes.clone().map(|spoke| on_picture(place.truncate()) + spoke * radius);
            fill(&mut pixels, &Vec::from_iter(around), colour, 1.0);
        }
    }
    let rounded = |pixel: &Vec3| pixel.to_array().map(|channel| (channel * 255.0).round() as u8);
    let bytes = Vec::from_iter(pixels.iter().map(rounded));
    picture::write(&mut file, [SIDE; 2], &bytes).map(|()| file)
}

/// Grey, and darker within `range` of corners and walls.
fn relief(tracer: &Tracer, camera: &Camera, range: f32) -> anyhow::Result<Vec<Vec3>> {
    const SAMPLES: u32 = 8;
    let measure = Measure::Occlusion { samples: SAMPLES, range };
    let seen = Seen::through(&framing::lens(camera, SIDE, SIDE), tracer, 0..SIDE, measure)?;
    let grey = |(hit, &count): (&raykiln_loader::Hit, &u32)| {
        if hit.is_hit() { 0.85 - 0.6 * count as f32 / SAMPLES as f32 } else { 1.0 }
    };
    Ok(seen.hits.iter().zip(&seen.counts).map(grey).map(Vec3::splat).collect())
}

/// Tints the pixels whose centres are inside a polygon.
fn fill(pixels: &mut [Vec3], polygon: &[DVec2], colour: Vec3, opacity: f32) {
    let first_pixel_after = |position: f64| (position - 0.5).ceil().clamp(0.0, f64::from(SIDE)) as usize;
    let mut crossings = vec![Vec::new(); SIDE as usize];
    for (from, to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        let crossing = |row: usize| from.lerp(*to, (row as f64 + 0.5 - from.y) / (to.y - from.y)).x;
        let rows = first_pixel_after(from.y.min(to.y))..first_pixel_after(from.y.max(to.y));
        rows.for_each(|row| crossings[row].push(first_pixel_after(crossing(row))));
    }
    for (row, mut crossings) in pixels.chunks_mut(SIDE as usize).zip(crossings) {
        crossings.sort_unstable();
        for &[begin, end] in crossings.as_chunks().0 {
            row[begin..end].iter_mut().for_each(|pixel| *pixel = pixel.lerp(colour, opacity));
        }
    }
}
