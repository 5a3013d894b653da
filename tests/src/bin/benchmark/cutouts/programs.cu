// The closest hit or any, with an any-hit program that tests for holes.
#include "optix/hit_record.cuh"
#include "optix/intrinsics.cuh"
#include "raykiln/surfaces.cuh"

struct Masking {
    u64 scene;
    const Ray* rays;
    // Infinite for a miss, and zero for any hit.
    float* distances;
    const raykiln::Surfaces* surfaces;
    // For a flattened scene, each triangle's instance and its number there.
    const uint2* ids;
    u64 flags;
};

extern "C" {
__constant__ Masking masking;
}

extern "C" __global__ void __raygen__trace() {
    Ray ray = masking.rays[optix::launch_index()];
    ray.tmax = fminf(ray.tmax, optix::GREATEST_T);
    u32 t[optix::PAYLOAD_WORDS] = {};
    optix::trace<1>(masking.scene, ray, masking.flags, 1, t);
    masking.distances[optix::launch_index()] = __uint_as_float(t[0]);
}

extern "C" __global__ void __anyhit__mask() {
    auto record = reinterpret_cast<const HitRecord*>(optix::record_address());
    uint2 ids = masking.ids
                    ? masking.ids[optix::hit_triangle()]
                    : uint2{optix::hit_instance_id() + record->instance_offset, optix::hit_triangle()};
    float2 weights = optix::hit_weights();
    if (!masking.surfaces->is_solid({ids.x, ids.y, weights.x, weights.y}))
        asm volatile("call _optix_ignore_intersection, ();");
}

extern "C" __global__ void __closesthit__note() { optix::set_payload(0, __float_as_uint(optix::hit_t())); }

extern "C" __global__ void __miss__note() { optix::set_payload(0, 0x7f800000); }
