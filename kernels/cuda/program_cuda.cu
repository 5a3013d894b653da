// What a user's program calls on the `cuda` back end.
#include "program_services.cuh"
#include "walk.cuh"

extern "C" __device__ uint3 raykiln_thread() {
    return {blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
            blockIdx.z * blockDim.z + threadIdx.z};
}

template <Kind kind, class Finish> DEVICE auto trace(raykiln::Ray ray, Finish finish) {
    Stack stack;
    WalkNotes notes = {};
    Walk<kind> walk(scene<Bvh>(), stack, notes);
    walk.start(counted(ray));
    walk.finish();
    return finish(walk, notes);
}

extern "C" __device__ raykiln::SurfaceHit raykiln_closest_hit(raykiln::Ray ray) {
    return trace<Kind::Closest>(ray, [](const auto& walk, const WalkNotes& notes) {
        return theirs(walk.hit(), notes.hit_placement, notes.hit_tag);
    });
}

extern "C" __device__ u32 raykiln_occluded(raykiln::Ray ray) {
    return trace<Kind::Any>(ray, [](const auto& walk, const WalkNotes&) { return walk.has_hit(); });
}

DEVICE PlacedTriangle triangle_of(raykiln::SurfaceHit hit) {
    return placed_triangle(scene<Bvh>(), hit.placement, hit.leaf);
}

DEVICE TriangleTag tag_of(raykiln::SurfaceHit hit) { return scene<Bvh>().tags[hit.leaf]; }
