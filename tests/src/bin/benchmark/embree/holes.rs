//! A filter callback that refuses the hits in holes.

use raykiln_kernels::ids::Ids;
use raykiln_loader::Hit;

use super::api::Candidate;

/// Each triangle's instance and its number there, and what they lead to.
pub type Holes<'a> = (&'a [[u32; 2]], &'a Ids);

pub unsafe extern "C" fn refuse_holes(candidate: &Candidate) {
    // SAFETY: the geometry's data is its holes, and Embree gives a row of `rays` for each word of a hit.
    unsafe {
        let (&(triangles, ids), rays) = (&*candidate.of_geometry.cast::<Holes>(), candidate.rays as usize);
        for lane in (0..rays).filter(|&lane| *candidate.is_valid.add(lane) != 0) {
            let [u, v, triangle] = [3, 4, 5].map(|row| *candidate.hit.cast::<u32>().add(row * rays + lane));
            let [instance, triangle] = triangles[triangle as usize];
            if ids.opacity(&Hit { t: 0.0, u: f32::from_bits(u), v: f32::from_bits(v), instance, triangle })
                < 0.0
            {
                *candidate.is_valid.add(lane) = 0;
            }
        }
    }
}
