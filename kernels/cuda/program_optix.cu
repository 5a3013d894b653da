// What a user's program calls on the `optix` back end.
#include "optix/scene.cuh"
#include "program_surface.cuh"

static_assert(sizeof(Services) + sizeof(Scene) <= sizeof(raykiln_launch.back_end));

DEVICE const Scene& scene() { return *reinterpret_cast<const Scene*>(&services() + 1); }

// Marks the placement of a hit that OptiX found. The others are in our own tree.
constexpr u32 OF_OPTIX = 1u << 31;

extern "C" __device__ uint3 raykiln_thread() {
    return {optix::launch_index(), optix::launch_index_y(), optix::launch_index_z()};
}

extern "C" __device__ raykiln::SurfaceHit raykiln_closest_hit(raykiln::Ray ray) {
    Scene::Found found = scene().trace<Kind::Closest>(counted(ray));
    return theirs(found.hit(), found.placement | OF_OPTIX, reinterpret_cast<u64>(found.record));
}

extern "C" __device__ u32 raykiln_occluded(raykiln::Ray ray) {
    return scene().trace<Kind::Any>(counted(ray)).hit().is_hit();
}

extern "C" __global__ void __closesthit__triangle() { scene().report_hit(); }

DEVICE PlacedTriangle triangle_of(raykiln::SurfaceHit hit) {
    if (!(hit.placement & OF_OPTIX)) return placed_triangle(services().bvh, hit.placement, hit.leaf);
    Hit where = {hit.t, hit.u, hit.v, hit.instance, hit.triangle};
    return Scene::Found{scene(), where, hit.placement ^ OF_OPTIX,
                        reinterpret_cast<const HitRecord*>(hit.leaf)}
        .triangle();
}

DEVICE TriangleTag tag_of(raykiln::SurfaceHit hit) {
    return hit.placement & OF_OPTIX ? TriangleTag{0} : services().bvh.tags[hit.leaf];
}
