// What every back end does for a user's program. `src/program.rs` holds the twins of these structs.
#pragma once
#include "raykiln.cuh"
#include "sieve.cuh"

struct Tally {
    u64 rays, invalid_rays;
    // Of one invalid ray.
    raykiln::Index index;
    raykiln::Ray ray;
};

struct Services {
    // Null where nothing is counted.
    Tally* tally;
    u32 counts_rays, unused;
};

static_assert(sizeof(Tally) == 72 && sizeof(SiftedBvh) == 112, "as in program.rs");

DEVICE const Services& services() { return *reinterpret_cast<const Services*>(raykiln_launch.back_end); }

// What the back end has been told of its scene.
template <class Scene> DEVICE const Scene& scene_as() {
    static_assert(sizeof(Services) + sizeof(Scene) <= sizeof(raykiln_launch.back_end));
    return *reinterpret_cast<const Scene*>(&services() + 1);
}

// What a tracer's scene begins with. On `optix`, each part is there only for a program that needs it.
DEVICE const SiftedBvh& own_tree() { return scene_as<SiftedBvh>(); }

DEVICE Vec3 ours(float3 v) { return {v.x, v.y, v.z}; }
DEVICE float3 theirs(Vec3 v) { return {v.x, v.y, v.z}; }

DEVICE Ray ours(raykiln::Ray ray) { return {ours(ray.origin), ours(ray.direction), ray.tmin, ray.tmax}; }

DEVICE raykiln::SurfaceHit theirs(Hit hit, u32 placement, u64 leaf) {
    return {{hit.t, hit.u, hit.v, hit.instance, hit.triangle}, placement, leaf};
}

DEVICE raykiln::GltfIds theirs(SourceIds ids) {
    return {ids.node, ids.mesh, ids.primitive, ids.material, ids.primitive_triangle};
}

// Counts a ray that is about to be traced as `ray`.
DEVICE Ray counted(raykiln::Ray given, const Ray& ray) {
    Tally* tally = services().tally;
    if (services().counts_rays) atomicAdd(&tally->rays, 1ull);
    if (!ray.is_valid() && tally && atomicAdd(&tally->invalid_rays, 1ull) == 0) {
        tally->index = raykiln::launch_index();
        tally->ray = given;
    }
    return ray;
}

DEVICE Ray counted(raykiln::Ray given) { return counted(given, ours(given)); }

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

// Of a hit. `in_scene` is given the mesh's normal, or zero where it has none.
template <class InScene>
DEVICE raykiln::HitAttributes attributes_of(const Ids& ids, raykiln::SurfaceHit hit, InScene in_scene) {
    auto [normal, texcoord, color] = ids.surfaces->attributes({hit.instance, hit.triangle, hit.u, hit.v});
    return {theirs(in_scene(ours(normal))), {texcoord.x, texcoord.y}, {color.x, color.y, color.z, color.w}};
}

DEVICE float opacity_of(const Ids& ids, raykiln::SurfaceHit hit) {
    return fmaxf(opacity_at(ids.surfaces, hit.instance, hit.triangle, hit.u, hit.v), 0.0f);
}
