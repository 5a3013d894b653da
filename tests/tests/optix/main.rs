//! What is particular to the `optix` back end. The conformance suite covers its hits.

mod decisions;
mod launches;
mod own_pipeline;
mod plan;
mod restoring;

use fastrand::Rng;
use glam::{DAffine3, DVec3};
use raykiln_baker::scene::{Primitive, Scene};
use raykiln_fixtures::{Shape, cuboid, height_grid, sphere};
use raykiln_loader::{Backend, Bundle, Cache, PartOrigin, Ray, Report, Tracer};
use raykiln_tests::empty_cache;
use raykiln_tests::reference::Reference;
use raykiln_tests::scenes::{aimed_rays, placed};

fn at(x: f64, y: f64) -> DAffine3 {
    DAffine3::from_translation(DVec3::new(x, y, 0.0))
}

/// Cuts a mesh into primitives that begin at these triangles and have these materials.
fn paint(scene: &mut Scene, mesh: usize, starts: &[(u32, u32)]) {
    let primitive = |(index, &(first, material))| Primitive::new(first, index, Some(material));
    scene.meshes[mesh].primitives = (0..).zip(starts).map(primitive).collect();
}

/// Ground and a box that share a GAS, and a sphere that is placed twice. There are rays for it.
fn yard(ground_cells: u32) -> (Scene, Vec<Ray>) {
    let shapes: [Shape; 3] = [height_grid(ground_cells, 1), sphere(2), cuboid([-3.0; 3], [-2.0; 3])];
    let mut scene =
        placed(shapes, [(0, at(0.0, 0.0)), (1, at(2.0, 4.0)), (2, at(0.0, 0.0)), (1, at(6.0, 4.0))]);
    paint(&mut scene, 1, &[(0, 0), (50, 1)]);
    let rays = aimed_rays(&mut Rng::with_seed(1), &Reference::new(&scene), 300);
    (scene, rays)
}

/// Five meshes side by side, each large enough for a pack of its own.
fn props() -> Scene {
    placed(
        (0..5).map(|seed| height_grid(70, seed)),
        (0..5).map(|mesh| (mesh, at(f64::from(mesh + 1) * 100.0, 0.0))),
    )
}

fn start(bundle: &Bundle, cache: &Cache) -> Tracer {
    Tracer::builder().backend(Backend::Optix).cache(cache.clone()).build(bundle).unwrap()
}

/// Where the accel and the pipeline came from.
fn origins(report: &Report) -> [PartOrigin; 2] {
    ["optix-accel", "optix-pipeline"]
        .map(|kind| report.parts.iter().find(|part| part.kind == kind).unwrap().origin)
}
