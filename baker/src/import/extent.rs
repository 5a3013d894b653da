//! Where a scene lies: its bounds, and whether `f32` can resolve it there.

use glam::{DVec3, Vec3A};
use raykiln_kernels::build::Bounds;
use rayon::prelude::*;

use crate::scene::{MAX_COORDINATE, Mesh, Scene, is_finite};

/// The step between neighbouring `f32` values at the far side of the bounds, seen from `origin`, where that
/// is coarse and a nearer origin would make it finer.
pub fn coarse_step(bounds: Bounds<DVec3>, origin: DVec3) -> Option<f32> {
    /// Fewer steps than this across a scene show in any picture of it.
    const MIN_STEPS_ACROSS: f64 = 10_000.0;
    /// glTF's unit is the metre, and steps of a centimetre matter even in a city.
    const MAX_STEP: f64 = 0.01;
    /// How many times its own size a scene must be away for re-centring to be worth advising.
    const MIN_SIZES_AWAY: f64 = 4.0;

    let size = bounds.extent().max_element();
    let distance = (bounds.low - origin).abs().max((bounds.high - origin).abs()).max_element();
    let farthest = (distance as f32).min(MAX_COORDINATE);
    let step = farthest.next_up() - farthest;
    let coarse = f64::from(step) > MAX_STEP.min(size / MIN_STEPS_ACROSS);
    (coarse && size > 0.0 && distance > MIN_SIZES_AWAY * size).then_some(step)
}

/// The box around the placed boxes of the meshes' finite triangles, if there are any, and how many are not finite.
pub fn of_scene(scene: &Scene) -> (Option<Bounds<DVec3>>, usize) {
    let (boxes, non_finite): (Vec<Bounds>, Vec<usize>) = scene.meshes.par_iter().map(of_mesh).unzip();
    let placed = scene.instances.par_iter().filter_map(|instance| {
        let bounds = boxes[instance.mesh as usize];
        bounds.low.is_finite().then(|| Bounds::<DVec3>::from(bounds).transformed(&instance.transform))
    });
    (placed.reduce_with(Bounds::union), non_finite.into_iter().sum())
}

fn of_mesh(mesh: &Mesh) -> (Bounds, usize) {
    const TRIANGLES_PER_TASK: usize = 1 << 16;
    let of_run = |triangles: &[[u32; 3]]| {
        let (mut bounds, mut non_finite) = (Bounds::EMPTY, 0);
        for indices in triangles {
            let corners = indices.map(|index| mesh.vertices[index as usize]);
            match corners.into_iter().all(is_finite) {
                true => bounds = bounds.union(Bounds::around(corners.map(Vec3A::from))),
                false => non_finite += 1,
            }
        }
        (bounds, non_finite)
    };
    let runs = mesh.triangles.par_chunks(TRIANGLES_PER_TASK).map(of_run);
    runs.reduce(Default::default, |a, b| (a.0.union(b.0), a.1 + b.1))
}
