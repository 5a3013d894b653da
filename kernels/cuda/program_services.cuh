// What both back ends do for a user's program. `src/program.rs` holds the twins of these structs.
#pragma once
#include "ray.cuh"
#include "raykiln.cuh"
#include "triangle_test.cuh"

struct InstanceIds {
    u32 node, mesh, first_primitive, primitive_count;
};

struct PrimitiveIds {
    u32 first_triangle, primitive, material, unused;
};

struct Tally {
    u64 rays, invalid_rays;
    // Of one invalid ray.
    raykiln::Index index;
    raykiln::Ray ray;
};

struct Services {
    const InstanceIds* instances;
    const PrimitiveIds* primitives;
    u32 instance_count, counts_rays;
    // Null where nothing is counted.
    Tally* tally;
};

static_assert(sizeof(Tally) == 72 && sizeof(Services) == 32, "as in program.rs");

DEVICE const Services& services() { return *reinterpret_cast<const Services*>(raykiln_launch.back_end); }

template <class Scene> DEVICE const Scene& scene() {
    static_assert(sizeof(Services) + sizeof(Scene) <= sizeof(raykiln_launch.back_end));
    return *reinterpret_cast<const Scene*>(&services() + 1);
}

DEVICE Vec3 ours(float3 v) { return {v.x, v.y, v.z}; }
DEVICE float3 theirs(Vec3 v) { return {v.x, v.y, v.z}; }

DEVICE raykiln::SurfaceHit theirs(Hit hit, u32 placement, u64 leaf) {
    return {{hit.t, hit.u, hit.v, hit.instance, hit.triangle}, placement, leaf};
}

// Counts a ray that is about to be traced.
DEVICE Ray counted(raykiln::Ray given) {
    Ray ray = {ours(given.origin), ours(given.direction), given.tmin, given.tmax};
    Tally* tally = services().tally;
    if (services().counts_rays) atomicAdd(&tally->rays, 1ull);
    if (!ray.is_valid() && tally && atomicAdd(&tally->invalid_rays, 1ull) == 0) {
        tally->index = raykiln::launch_index();
        tally->ray = given;
    }
    return ray;
}

// Each back end defines these.
DEVICE PlacedTriangle triangle_of(raykiln::SurfaceHit hit);
DEVICE TriangleTag tag_of(raykiln::SurfaceHit hit);

// A placement holds only the inverse of its transform. That is inverted row by row at a size that cannot
// overflow.
DEVICE float3 in_scene(const PlacedTriangle& triangle, Vec3 point) {
    const Vec3* rows = triangle.placement.to_object;
    Vec3 sum = triangle.remainder;
#pragma unroll
    for (u32 axis = 0; axis < 3; axis++) {
        Vec3 column = cross(rescaled(rows[(axis + 1) % 3]), rescaled(rows[(axis + 2) % 3]));
        sum = sum + column * (point[axis] / dot(rows[axis], column));
    }
    return theirs(sum + triangle.placement.translation);
}

extern "C" __device__ float3 raykiln_normal(raykiln::SurfaceHit hit) {
    if (!hit) return {};
    return theirs(scene_normal(triangle_of(hit)));
}

extern "C" __device__ raykiln::Triangle raykiln_vertices(raykiln::SurfaceHit hit) {
    if (!hit) return {};
    PlacedTriangle own = triangle_of(hit);
    return tag_of(hit).in_source_order(
        raykiln::Triangle{in_scene(own, own.a), in_scene(own, own.b), in_scene(own, own.c)});
}

extern "C" __device__ raykiln::GltfIds raykiln_gltf_ids(u32 instance, u32 triangle) {
    if (instance >= services().instance_count) return {NO_ID, NO_ID, NO_ID, NO_ID, NO_ID};
    InstanceIds ids = services().instances[instance];
    if (ids.primitive_count == 0) return {ids.node, ids.mesh, NO_ID, NO_ID, NO_ID};
    const PrimitiveIds* last_begun = services().primitives + ids.first_primitive;
    for (u32 left = ids.primitive_count; left > 1; left -= left / 2) {
        if (last_begun[left / 2].first_triangle <= triangle) last_begun += left / 2;
    }
    return {ids.node, ids.mesh, last_begun->primitive, last_begun->material,
            triangle - last_begun->first_triangle};
}
