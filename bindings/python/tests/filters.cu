// Programs for the ways in which a launch is given filters.
#include <raykiln.cuh>

RAYKILN_PROGRAM(through_two, const raykiln::Ray* rays, raykiln::Filter first, raykiln::Filter second,
                float2* distances) {
    auto index = raykiln::linear_index();
    distances[index] = {raykiln::closest_hit(rays[index], first).t,
                        raykiln::closest_hit(rays[index], second).t};
}

// Its parameter has the name of the launch's keyword.
RAYKILN_PROGRAM(scaled, float filter, float* values) { values[raykiln::linear_index()] *= filter; }
