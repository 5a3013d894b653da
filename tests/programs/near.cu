// Asks about each point.
#include <raykiln.cuh>

RAYKILN_PROGRAM(near, const float3* points, raykiln::Filter keep, raykiln::Hit* hits, float3* positions,
                float* distances, float* windings) {
    auto index = raykiln::linear_index();
    auto nearest = raykiln::closest_point(points[index], keep);
    hits[index] = nearest;
    positions[index] = nearest.position;
    distances[index] = raykiln::signed_distance(points[index], keep);
    windings[index] = raykiln::winding_number(points[index], keep);
}
