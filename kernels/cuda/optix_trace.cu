// The programs of the `optix` back end. `src/optix/trace.rs` holds the twin of their parameter.
#include "batch.cuh"
#include "optix/scene.cuh"

struct Work {
    Scene scene;
    Ids ids;
    Batch batch;
};

extern "C" {
__constant__ Work work;
}

template <Kind kind> DEVICE Scene::Found trace() {
    return work.scene.trace<kind>(work.batch.counted(work.batch.source.f32_ray(optix::launch_index())));
}

extern "C" __global__ void __raygen__closest_hits() {
    work.batch.resolve(optix::launch_index(), optix::launch_index(), trace<Kind::Closest>(), work.ids);
}

extern "C" __global__ void __raygen__occluded() {
    work.batch.store<u8>(OCCLUDED, optix::launch_index(), trace<Kind::Any>().hit().is_hit());
}

extern "C" __global__ void __closesthit__triangle() { work.scene.report_hit(); }
