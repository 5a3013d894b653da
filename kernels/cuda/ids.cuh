// From a hit back to its source. The twin of `src/ids.rs`, which documents it.
#pragma once
#include "ray.cuh"
#include "raykiln/surfaces.cuh"

using raykiln::Surfaces, raykiln::detail::InstanceIds, raykiln::detail::PrimitiveIds;

struct SourceIds {
    u32 node, mesh, primitive, material, primitive_triangle;
};

struct Ids {
    const InstanceIds* instances;
    const PrimitiveIds* primitives;
    const Surfaces* surfaces;
    u32 instance_count, unused;

    // The instance must have primitives.
    DEVICE u32 primitive_at(u32 instance, u32 triangle) const {
        return raykiln::detail::primitive_at(primitives, instances[instance].primitives, triangle);
    }

    DEVICE SourceIds of(u32 instance, u32 triangle) const {
        InstanceIds ids = {NO_ID, NO_ID, {}};
        if (instance < instance_count) ids = instances[instance];
        if (ids.primitives.count == 0) return {ids.node, ids.mesh, NO_ID, NO_ID, NO_ID};
        PrimitiveIds run = primitives[primitive_at(instance, triangle)];
        return {ids.node, ids.mesh, run.primitive, run.material, triangle - run.first_triangle};
    }
};

DEVICE raykiln::Point point_of(const Hit& hit) { return {hit.instance, hit.triangle, hit.u, hit.v}; }

// Apart, so that its registers are not taken from the walk.
__device__ __noinline__ inline float opacity_at(const Surfaces* surfaces, u32 instance, u32 triangle, float u,
                                                float v) {
    return surfaces->opacity({instance, triangle, u, v});
}
