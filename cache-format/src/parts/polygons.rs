//! Which of its source's polygons each triangle is a part of.

use bytemuck::{Pod, Zeroable};

use crate::SectionFormat;

/// Of the scene part, and sorted. A mesh that has none numbers its polygons as its triangles.
pub const POLYGONS: SectionFormat<PolygonRun> = SectionFormat::optional("polygons", 1);

/// Triangles whose polygons follow each other. It ends where the next begins.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct PolygonRun {
    /// Its mesh, by where the primitives of that begin.
    pub first_primitive: u32,
    /// In that mesh.
    pub first_triangle: u32,
    /// That triangle's.
    pub first_polygon: u32,
    /// A bit for each triangle that is the last of its polygon. After 32 they repeat.
    pub ends: u32,
}

impl PolygonRun {
    /// Adds the runs of a mesh whose triangles have these polygons.
    pub fn append(runs: &mut Vec<PolygonRun>, first_primitive: u32, polygons: &[u32]) {
        let first = runs.len();
        for (triangle, &polygon) in (0..).zip(polygons) {
            if let Some(run) = runs[first..].last_mut() {
                let before = triangle - 1 - run.first_triangle;
                if before < u32::BITS && polygon == run.polygon(triangle).wrapping_add(1) {
                    run.ends |= 1 << before;
                }
                if run.polygon(triangle) == polygon {
                    continue;
                }
            }
            runs.push(PolygonRun {
                first_primitive,
                first_triangle: triangle,
                first_polygon: polygon,
                ends: 0,
            });
        }
    }

    /// That of a mesh's triangle. The twin of the search in `cuda/ids.cuh`.
    pub fn find(runs: &[PolygonRun], first_primitive: u32, triangle: u32) -> u32 {
        let begun = runs
            .partition_point(|run| (run.first_primitive, run.first_triangle) <= (first_primitive, triangle));
        let own = runs[..begun].last().filter(|run| run.first_primitive == first_primitive);
        own.map_or(triangle, |run| run.polygon(triangle))
    }

    fn polygon(&self, triangle: u32) -> u32 {
        let before = triangle.wrapping_sub(self.first_triangle);
        let (rounds, rest) = (before / u32::BITS, self.ends & !(u32::MAX << (before % u32::BITS)));
        self.first_polygon.wrapping_add(rounds * self.ends.count_ones() + rest.count_ones())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn runs_of(polygons: &[u32]) -> usize {
        let mut runs = Vec::new();
        [3, 5].into_iter().for_each(|mesh| PolygonRun::append(&mut runs, mesh, polygons));
        for (triangle, &polygon) in (0..).zip(polygons) {
            let found = [2, 3, 4, 5].map(|mesh| PolygonRun::find(&runs, mesh, triangle));
            assert_eq!(found, [triangle, polygon, triangle, polygon]);
        }
        runs.len() / 2
    }

    #[test]
    fn any_polygons_are_found_again_and_regular_ones_take_one_run() {
        let of = |polygon: fn(u32) -> u32| runs_of(&Vec::from_iter((0..1000).map(polygon)));
        assert_eq!([of(|at| at + 7), of(|at| at / 2), of(|at| at / 4), of(|_| 9)], [1; 4]);
        assert!(of(|at| at / 3) <= 32 && of(|at| (at * 50).isqrt() / 7) <= 32);
        assert_eq!([of(|at| 2 * at), of(|at| u32::MAX - at)], [1000; 2]);
    }
}
