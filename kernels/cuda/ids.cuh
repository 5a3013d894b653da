// From a hit back to its source. The twin of `src/ids.rs`, which documents it.
#pragma once
#include "ray.cuh"

struct InstanceIds {
    u32 node, mesh, first_primitive, primitive_count;
};

struct PrimitiveIds {
    u32 first_triangle, primitive, material, unused;
};

struct SourceIds {
    u32 node, mesh, primitive, material, primitive_triangle;
};

struct Ids {
    const InstanceIds* instances;
    const PrimitiveIds* primitives;
    u32 instance_count, unused;

    // The instance must have primitives.
    DEVICE u32 primitive_at(u32 instance, u32 triangle) const {
        u32 last_begun = instances[instance].first_primitive;
#pragma unroll 1
        for (u32 left = instances[instance].primitive_count; left > 1; left -= left / 2) {
            if (primitives[last_begun + left / 2].first_triangle <= triangle) last_begun += left / 2;
        }
        return last_begun;
    }

    DEVICE SourceIds of(u32 instance, u32 triangle) const {
        InstanceIds ids = {NO_ID, NO_ID, 0, 0};
        if (instance < instance_count) ids = instances[instance];
        if (ids.primitive_count == 0) return {ids.node, ids.mesh, NO_ID, NO_ID, NO_ID};
        PrimitiveIds run = primitives[primitive_at(instance, triangle)];
        return {ids.node, ids.mesh, run.primitive, run.material, triangle - run.first_triangle};
    }
};
