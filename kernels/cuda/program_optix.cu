// What a user's program calls on the `optix` back end.
#include "optix/scene.cuh"
#include "program_services.cuh"

extern "C" __device__ uint3 raykiln_thread() {
    return {optix::launch_index(), optix::launch_index_y(), optix::launch_index_z()};
}

extern "C" __device__ raykiln::SurfaceHit raykiln_closest_hit(raykiln::Ray ray) {
    Scene::Found found = scene<Scene>().trace<Kind::Closest>(counted(ray));
    return theirs(found.hit(), found.placement, reinterpret_cast<u64>(found.record));
}

extern "C" __device__ u32 raykiln_occluded(raykiln::Ray ray) {
    return scene<Scene>().trace<Kind::Any>(counted(ray)).hit().is_hit();
}

extern "C" __global__ void __closesthit__triangle() { scene<Scene>().report_hit(); }

DEVICE PlacedTriangle triangle_of(raykiln::SurfaceHit hit) {
    Hit where = {hit.t, hit.u, hit.v, hit.instance, hit.triangle};
    return Scene::Found{scene<Scene>(), where, hit.placement, reinterpret_cast<const HitRecord*>(hit.leaf)}
        .triangle();
}

DEVICE TriangleTag tag_of(raykiln::SurfaceHit) { return {0}; }
