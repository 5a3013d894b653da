//! Fits vertices that came in `f64` into `f32`.

use glam::DVec3;
use rayon::prelude::*;

use crate::Error;

/// Rounding is harmless where it moves no vertex by more than this, in glTF's metres, nor by this part of the mesh.
const HARMLESS: f64 = 1.0 / (1 << 16) as f64;
/// Centres lie on a grid, so that neighbours share theirs and with it a GAS. Its step is this long where the mesh is
/// shorter, but at most this many of the mesh's lengths.
const CELL: f64 = 256.0;
/// A triangle is blurred where a corner moves by more than about a centimetre, and by this part of its size.
const BLUR: (f64, f64) = (1.0 / 128.0, 1e-3);

/// How many vertices are worth a thread.
const RUN: usize = 1 << 14;

fn rounding(vertex: DVec3) -> f64 {
    (vertex - vertex.as_vec3().as_dvec3()).abs().max_element()
}

/// A centre, which is zero unless another is needed, and the vertices less that.
pub fn centred(vertices: &[[f64; 3]]) -> (DVec3, Vec<[f32; 3]>) {
    let finite = || {
        vertices
            .par_iter()
            .with_min_len(RUN)
            .map(|&vertex| DVec3::from(vertex))
            .filter(|vertex| vertex.as_vec3().is_finite())
    };
    let (low, high) = finite()
        .map(|vertex| (vertex, vertex))
        .reduce(|| (DVec3::MAX, DVec3::MIN), |a, b| (a.0.min(b.0), a.1.max(b.1)));
    let size = (high - low).max_element();
    let mut centre = DVec3::ZERO;
    if size > 0.0 && finite().any(|vertex| rounding(vertex) > HARMLESS * size.min(1.0)) {
        let step =
            (high - low).max(DVec3::splat(CELL * size.min(1.0))).map(|length| length.log2().floor().exp2());
        centre = (low.midpoint(high) / step).round() * step;
    }
    (
        centre,
        vertices
            .par_iter()
            .with_min_len(RUN)
            .map(|&vertex| (DVec3::from(vertex) - centre).as_vec3().into())
            .collect(),
    )
}

/// Fails where rounding blurs a triangle even about `centre`.
pub fn check_resolved(vertices: &[[f64; 3]], centre: DVec3, triangles: &[[u32; 3]]) -> Result<(), Error> {
    if vertices.par_iter().with_min_len(RUN).all(|&vertex| rounding(DVec3::from(vertex) - centre) <= BLUR.0) {
        return Ok(());
    }
    let corner =
        |index: u32| vertices.get(index as usize).map_or(DVec3::NAN, |&vertex| DVec3::from(vertex) - centre);
    for (number, corners @ [a, b, c]) in triangles.iter().map(|indices| indices.map(corner)).enumerate() {
        let moved = corners.map(rounding).into_iter().fold(0.0, f64::max);
        let (size, has_area) =
            ((a.max(b).max(c) - a.min(b).min(c)).max_element(), (b - a).cross(c - a) != DVec3::ZERO);
        if moved > BLUR.0.max(BLUR.1 * size) && has_area && (a + b + c).as_vec3().is_finite() {
            return Err(Error::BadScene(format!(
                "a mesh is too wide for f32, which would move a corner of its triangle {number} by {moved:.2}; \
                 split it into meshes that each lie within 100 km"
            )));
        }
    }
    Ok(())
}
