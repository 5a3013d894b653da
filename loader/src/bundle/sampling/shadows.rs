//! Picks a mesh's triangles by the area of their shadow along one of its axes.

use std::ops::Range;
use std::sync::Arc;

use glam::{DVec3, Vec3};

use super::running_totals::RunningTotals;
use crate::Triangles;

/// No ray hits a triangle with a greater coordinate.
const MAX_COORDINATE: f64 = 1e34;

/// Of one geometry, which meshes with different materials may share.
pub struct Shadows {
    triangles: Arc<Triangles>,
    by_axis: [RunningTotals; 3],
}

impl Shadows {
    pub fn new(triangles: Arc<Triangles>) -> Shadows {
        let area = |triangle| area_vector(corners(&triangles, triangle)).abs();
        let along = |axis: usize| (0..triangles.indices.len()).map(|it| area(it)[axis]).collect();
        Shadows { by_axis: [0, 1, 2].map(along), triangles }
    }
}

/// The selected triangles of one mesh.
pub struct SelectedShadows {
    all: Arc<Shadows>,
    runs: Vec<Range<usize>>,
    by_axis: [RunningTotals; 3],
}

impl SelectedShadows {
    /// Runs that the mesh does not have are left out.
    pub fn new(all: Arc<Shadows>, mut runs: Vec<Range<usize>>) -> SelectedShadows {
        runs.retain(|run| run.start < run.end && run.end <= all.triangles.indices.len());
        let of_runs = |totals: &RunningTotals| runs.iter().map(|run| totals.total_of(run.clone())).collect();
        SelectedShadows { by_axis: all.by_axis.each_ref().map(of_runs), all, runs }
    }

    pub fn totals(&self) -> DVec3 {
        self.by_axis.each_ref().map(RunningTotals::total).into()
    }

    /// A triangle's number and corners.
    pub fn pick(&self, axis: usize, random: &mut impl FnMut() -> f64) -> Option<(u32, [DVec3; 3])> {
        let run = self.runs[self.by_axis[axis].pick(random())?].clone();
        let triangle = self.all.by_axis[axis].pick_in(run, random())?;
        Some((triangle as u32, corners(&self.all.triangles, triangle)))
    }
}

fn corners(mesh: &Triangles, triangle: usize) -> [DVec3; 3] {
    mesh.indices[triangle].map(|index| Vec3::from(mesh.vertices[index as usize]).as_dvec3())
}

/// Towards the front, and twice as long as the area. Zero where no ray can hit the triangle.
pub fn area_vector(corners @ [a, b, c]: [DVec3; 3]) -> DVec3 {
    let is_finite = corners.iter().all(|corner| corner.abs().cmple(DVec3::splat(MAX_COORDINATE)).all());
    if is_finite { (b - a).cross(c - a) } else { DVec3::ZERO }
}
