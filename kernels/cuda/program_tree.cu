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
    Found list[raykiln::detail::ROUND];
    Crossings round;
    round.begin(list, raykiln::detail::ROUND,
                last ? Found{{last.t}, last.instance, 0, u32(last.leaf)} : Found::none());
    u32 count =
        trace(sifted(filter), ray, round, [](const auto&, const Crossings& found) { return found.count; });
#pragma unroll 1
    for (u32 i = 0; i < count; i++) hits[i] = theirs(FoundIn{services().bvh, list[i]});
    return count;
}
