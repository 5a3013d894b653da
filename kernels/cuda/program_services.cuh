// What both back ends do for a user's program. `src/program.rs` holds the twins of these structs.
#pragma once
#include "ids.cuh"
#include "layout.cuh"
#include "raykiln.cuh"

struct Tally {
    u64 rays, invalid_rays;
    // Of one invalid ray.
    raykiln::Index index;
    raykiln::Ray ray;
};

struct Services {
    Ids ids;
    // Null where nothing is counted.
    Tally* tally;
    u32 counts_rays, unused;
    // On `optix`, only for a program that needs it.
    Bvh bvh;
};

static_assert(sizeof(Tally) == 72 && sizeof(Services) == 104, "as in program.rs");

DEVICE const Services& services() { return *reinterpret_cast<const Services*>(raykiln_launch.back_end); }

DEVICE Vec3 ours(float3 v) { return {v.x, v.y, v.z}; }
DEVICE float3 theirs(Vec3 v) { return {v.x, v.y, v.z}; }

DEVICE Ray ours(raykiln::Ray ray) { return {ours(ray.origin), ours(ray.direction), ray.tmin, ray.tmax}; }

DEVICE raykiln::SurfaceHit theirs(Hit hit, u32 placement, u64 leaf) {
    return {{hit.t, hit.u, hit.v, hit.instance, hit.triangle}, placement, leaf};
}

// Counts a ray that is about to be traced.
DEVICE Ray counted(raykiln::Ray given) {
    Ray ray = ours(given);
    Tally* tally = services().tally;
    if (services().counts_rays) atomicAdd(&tally->rays, 1ull);
    if (!ray.is_valid() && tally && atomicAdd(&tally->invalid_rays, 1ull) == 0) {
        tally->index = raykiln::launch_index();
        tally->ray = given;
    }
    return ray;
}
