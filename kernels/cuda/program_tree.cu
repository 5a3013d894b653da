// What a user's program calls on both back ends, as it takes our own tree.
#include "program_walk.cuh"

DEVICE SiftedBvh sifted(raykiln::Filter filter) { return {services().bvh, {filter.rules, services().ids}}; }

extern "C" __device__ raykiln::SurfaceHit raykiln_tree_closest_hit(raykiln::Ray ray, raykiln::Filter filter) {
    return closest_hit(sifted(filter), ray);
}

extern "C" __device__ u32 raykiln_tree_occluded(raykiln::Ray ray, raykiln::Filter filter) {
    return occluded(sifted(filter), ray);
}

extern "C" __device__ u32 raykiln_tree_next_hits(raykiln::Ray given, raykiln::Filter filter,
                                                 raykiln::SurfaceHit last, raykiln::SurfaceHit* hits) {
    Ray ray = last ? ours(given) : counted(given);
    if (last) ray.tmin = last.t;
    Crossings<raykiln::detail::ROUND> round;
    round.begin(NO_ID, last ? Found{{last.t, 0.0f, 0.0f}, last.instance, 0, u32(last.leaf)} : Found::none());
    return trace(sifted(filter), ray, round, [&](const auto& walk, const auto& found) {
        const Bvh& bvh = services().bvh;
#pragma unroll 1
        for (u32 i = 0; i < found.count; i++)
            hits[walk.list().rank(bvh, walk.list()[i], found.count)] = theirs(FoundIn{bvh, walk.list()[i]});
        return found.count;
    });
}
