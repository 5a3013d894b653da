//! Where a scene lies: its bounds, and whether `f32` can resolve it there.

use glam::{DVec3, Vec3A};
use raykiln_kernels::build::Bounds;
use rayon::prelude::*;

use crate::scene::{MAX_COORDINATE, Mesh, Scene};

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

/// What one pass over a scene's triangles finds.
#[derive(Default)]
pub struct Extent {
    /// Around the placed boxes of the meshes' finite triangles, if there are any.
    pub bounds: Option<Bounds<DVec3>>,
    pub non_finite_triangles: usize,
}

impl Extent {
    pub fn of_scene(scene: &Scene) -> Extent {
        let meshes: Vec<_> = scene.meshes.par_iter().map(Extent::of_mesh).collect();
        let placed = scene.instances.par_iter().filter_map(|instance| {
            meshes[instance.mesh as usize].bounds.map(|bounds| bounds.transformed(&instance.transform))
        });
        Extent {
            bounds: placed.reduce_with(Bounds::union),
            non_finite_triangles: meshes.iter().map(|mesh| mesh.non_finite_triangles).sum(),
        }
    }

    fn of_mesh(mesh: &Mesh) -> Extent {
        const TRIANGLES_PER_TASK: usize = 1 << 16;
        let parts = mesh
            .triangles
            .par_chunks(TRIANGLES_PER_TASK)
            .map(|triangles| Extent::of_triangles(triangles, &mesh.vertices));
        parts.reduce(Extent::default, |a, b| Extent {
            bounds: a.bounds.into_iter().chain(b.bounds).reduce(Bounds::union),
            non_finite_triangles: a.non_finite_triangles + b.non_finite_triangles,
        })
    }

    fn of_triangles(triangles: &[[u32; 3]], vertices: &[[f32; 3]]) -> Extent {
        let is_finite = |vertex: Vec3A| vertex.abs().cmple(Vec3A::splat(MAX_COORDINATE)).all();
        let mut bounds = Bounds::EMPTY;
        let mut non_finite_triangles = 0;
        for corners in triangles {
            let [a, b, c] = corners.map(|corner| Vec3A::from(vertices[corner as usize]));
            if is_finite(a) && is_finite(b) && is_finite(c) {
                bounds = bounds.union(Bounds::around([a, b, c]));
            } else {
                non_finite_triangles += 1;
            }
        }
        Extent { bounds: bounds.low.is_finite().then(|| bounds.into()), non_finite_triangles }
    }
}
