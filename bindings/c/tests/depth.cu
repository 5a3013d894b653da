// The program that queries.c launches.
#include <raykiln.cuh>

RAYKILN_PROGRAM(depth, raykiln::Filter keep, float* found) {
    *found = raykiln::closest_hit({{0.5f, 0.25f, 5}, {0, 0, -1}}, keep).t;
}
