//! What is particular to the `cuda` back end and the GPU builder. The conformance suite covers their hits.

mod builder;
mod device_buffers;
mod pipeline;
mod points;
mod program_queries;
mod programs;
mod queries;
mod streaming;
mod surfaces;
mod world_programs;

use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use fastrand::Rng;
use raykiln_loader::{Backend, Bundle, Ray, Tracer};
use raykiln_tests::reference::Reference;
use raykiln_tests::scenes::{aimed_rays, jumble};
use raykiln_tests::{Answers, bake};

static GPU: RwLock<()> = RwLock::new(());

fn share_gpu() -> RwLockReadGuard<'static, ()> {
    GPU.read().unwrap_or_else(PoisonError::into_inner)
}

/// For a test that fills the GPU's memory, or watches its context.
fn take_gpu() -> RwLockWriteGuard<'static, ()> {
    GPU.write().unwrap_or_else(PoisonError::into_inner)
}

/// A bundle, rays of which every hundredth is invalid, and the CPU's answers.
fn example(backend: Backend, ray_count: usize) -> (Bundle, Vec<Ray>, Answers) {
    let mut random = Rng::with_seed(8);
    let scene = jumble(&mut random);
    let mut rays = aimed_rays(&mut random, &Reference::new(&scene), ray_count);
    rays.iter_mut().step_by(100).for_each(|ray| ray.direction = [0.0; 3]);
    let bundle = bake(&scene, backend);
    let answers = Answers::of(&Tracer::builder().backend(Backend::Cpu).build(&bundle).unwrap(), &rays);
    (bundle, rays, answers)
}
