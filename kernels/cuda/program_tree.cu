// What a user's program calls on both of a tracer's back ends, as it takes our own tree.
#include "program_points.cuh"
#include "program_walk.cuh"

DEVICE SiftedBvh sifted(raykiln::Scope scope) {
    SiftedBvh tree = own_tree();
    if (scope.filter.rules) tree.sieve.rules = reinterpret_cast<const Rules*>(scope.filter.rules);
    return tree;
}

extern "C" __device__ raykiln::SurfaceHit raykiln_tree_closest_hit(raykiln::Ray ray, raykiln::Scope scope) {
    return closest_hit(sifted(scope), ray);
}

extern "C" __device__ u32 raykiln_tree_occluded(raykiln::Ray ray, raykiln::Scope scope) {
    return occluded(sifted(scope), ray);
}

extern "C" __device__ u32 raykiln_tree_next_hits(raykiln::Ray given, raykiln::Scope scope,
                                                 raykiln::detail::Round* before) {
    raykiln::SurfaceHit *hits = before->hits, last = hits[raykiln::detail::ROUND - 1];
    Ray ray = last ? ours(given) : counted(given);
    if (last) ray.tmin = last.t;
    Crossings<raykiln::detail::ROUND> round;
    round.begin(NO_ID, last ? Found{{last.t, 0.0f, 0.0f}, last.instance, 0, u32(last.leaf)} : Found::none());
    return trace(sifted(scope), ray, round, [&](const auto& walk, const auto& found) {
        const Bvh& bvh = own_tree();
#pragma unroll 1
        for (u32 i = 0; i < found.count; i++)
            hits[walk.list().rank(bvh, walk.list()[i], found.count)] = theirs(FoundIn{bvh, walk.list()[i]});
        return found.count;
    });
}

extern "C" __device__ raykiln::ClosestPoint raykiln_tree_closest_point(float3 point, float reach,
                                                                       raykiln::Scope scope) {
    SiftedBvh tree = sifted(scope);
    Closest closest = Closest::within(reach);
    if (is_counted_as_valid(point, reach >= 0.0f)) search(InBody::alone(tree, widened(ours(point))), closest);
    return theirs(theirs(FoundIn{tree, closest.found}), point, closest);
}

extern "C" __device__ float raykiln_tree_winding_number(float3 point, u32 is_wanted, raykiln::Scope scope) {
    SiftedBvh tree = sifted(scope);
    Piles<1> piles;
    auto sum = [&](float nearness) {
        return sum_angles(InBody::alone(tree, widened(ours(point))), nearness, piles);
    };
    return is_counted_as_valid(point, true) ? winding_number(is_wanted, sum) : 0.0f;
}
