// What a user's program calls on the `cuda` back end.
#include "program_surface.cuh"
#include "program_walk.cuh"

extern "C" __device__ uint3 raykiln_thread() {
    return {blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
            blockIdx.z * blockDim.z + threadIdx.z};
}

extern "C" __device__ raykiln::SurfaceHit raykiln_closest_hit(raykiln::Ray ray) {
    return closest_hit(services().bvh, ray);
}

extern "C" __device__ u32 raykiln_occluded(raykiln::Ray ray) { return occluded(services().bvh, ray); }

DEVICE PlacedTriangle triangle_of(raykiln::SurfaceHit hit) {
    return placed_triangle(services().bvh, hit.placement, hit.leaf);
}

DEVICE TriangleTag tag_of(raykiln::SurfaceHit hit) { return services().bvh.tags[hit.leaf]; }
