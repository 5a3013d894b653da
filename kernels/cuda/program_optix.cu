// What a user's program calls on the `optix` back end.
#include "optix/scene.cuh"
#include "program_surface.cuh"

struct BothScenes : SiftedBvh {
    Scene of_optix;
};

DEVICE const Scene& scene() { return scene_as<BothScenes>().of_optix; }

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

extern "C" __global__ void __closesthit__triangle() { scene().report_hit(optix::record_address()); }

DEVICE PlacedTriangle triangle_of(raykiln::SurfaceHit hit) {
    if (!(hit.placement & OF_OPTIX)) return placed_triangle(own_tree(), hit.placement, hit.leaf);
    Hit where = {hit.t, hit.u, hit.v, hit.instance, hit.triangle};
    return Scene::Found{scene().placements, scene().remainders, where, hit.placement ^ OF_OPTIX,
                        reinterpret_cast<const HitRecord*>(hit.leaf)}
        .triangle();
}

DEVICE TriangleTag tag_of(raykiln::SurfaceHit hit) {
    return hit.placement & OF_OPTIX ? TriangleTag{0} : own_tree().tags[hit.leaf];
}
