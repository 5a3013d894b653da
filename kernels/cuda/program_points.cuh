// What a user's program asks of a point, in a tracer and in a world alike.
#pragma once
#include "points/nearest.cuh"
#include "points/winding.cuh"
#include "program_services.cuh"

// An invalid point counts as an invalid ray from there.
DEVICE bool is_counted_as_valid(float3 point, bool is_valid) {
    return counted({point, {}}, {ours(point), splat(is_valid), 0.0f, 0.0f}).is_valid();
}

DEVICE raykiln::ClosestPoint theirs(raykiln::SurfaceHit hit, float3 point, const Closest& closest) {
    return {hit, theirs(rounded(hit ? widened(ours(point)) + closest.way : Spot::none().position))};
}
