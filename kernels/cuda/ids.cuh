// From a hit back to its source. The twin of `src/ids.rs`, which documents it.
#pragma once
#include "ray.cuh"
#include "raykiln/surfaces.cuh"

using raykiln::Surfaces, raykiln::detail::InstanceIds, raykiln::detail::PrimitiveIds;

struct SourceIds {
    u32 node, mesh, primitive, material, primitive_triangle;
};

// The twin of that in the format's `parts/polygons.rs`.
struct PolygonRun {
    u32 first_primitive, first_triangle, first_polygon, ends;
};

struct Family;

// These follow a scene's surfaces, and are not for programs to see.
struct OwnTables {
    const Family* windings;
    const PolygonRun* polygons;
    u64 polygon_runs;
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

    DEVICE const OwnTables& own_tables() const { return *reinterpret_cast<const OwnTables*>(surfaces + 1); }

    DEVICE u32 polygon(u32 instance, u32 triangle) const {
        if (instance >= instance_count || instances[instance].primitives.count == 0) return triangle;
        u32 mesh = instances[instance].primitives.first, begun = 0;
        const PolygonRun* runs = own_tables().polygons;
#pragma unroll 1
        for (u32 end = own_tables().polygon_runs; begun < end;) {
            u32 middle = (begun + end) / 2;
            bool has_begun = (u64(runs[middle].first_primitive) << 32 | runs[middle].first_triangle) <=
                             (u64(mesh) << 32 | triangle);
            has_begun ? begun = middle + 1 : end = middle;
        }
        if (begun == 0 || runs[begun - 1].first_primitive != mesh) return triangle;
        PolygonRun run = runs[begun - 1];
        u32 before = triangle - run.first_triangle;
        return run.first_polygon + before / 32 * __popc(run.ends) + __popc(run.ends & ~(~0u << before % 32));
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
