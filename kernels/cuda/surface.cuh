// Where a hit lies, and how far a new ray must start from there. The twin of `src/cpu/surface.rs`, which
// explains it.
#pragma once
#include "exact_test.cuh"

constexpr double ROUNDING = 0x1p-24;
constexpr double WALK_ROUNDINGS = 6.0, ORIGIN_ROUNDINGS = 3.0, SIZE_ROUNDINGS = 0.5;

struct Spot {
    DVec3 position;
    float offset;
    DVec3 reach;

    static DEVICE Spot none() { return {widened(splat(__uint_as_float(0x7fffffff))), 0.0f, {}}; }
};

DEVICE Spot spot_of(const Ray& ray, const Detail& detail, const PlacedTriangle& triangle, bool is_rounded) {
    Meeting meeting = Meeting::make(ray, detail, triangle);
    const Vec3* given = triangle.placement.to_object;
    DVec3 rows[3] = {widened(given[0]), widened(given[1]), widened(given[2])};
    DVec3 columns[3] = {cross(rows[1], rows[2]), cross(rows[2], rows[0]), cross(rows[0], rows[1])};
    double scale = 1.0 / dot(rows[0], columns[0]);
    auto to_scene = [&](DVec3 v) { return (columns[0] * v.x + columns[1] * v.y + columns[2] * v.z) * scale; };

    Weights point = meeting.is_inside() ? meeting.weights : meeting.nearest_on_border();
    DVec3 second = to_scene(meeting.second), third = to_scene(meeting.third);
    DVec3 placed = to_scene(widened(triangle.a)) + (second * point.second + third * point.third);
    DVec3 position = placed + widened(triangle.remainder) + widened(triangle.placement.translation);

    DVec3 own = magnitudes(meeting.normal), normal = normal_to_scene(triangle.placement, meeting.normal);
    DVec3 gain = magnitudes(rows[0]) * own.x + magnitudes(rows[1]) * own.y + magnitudes(rows[2]) * own.z;
    DVec3 reach = magnitudes(placed) +
                  greater(greater(magnitudes(second), magnitudes(third)), magnitudes(third - second));
    double roundings = WALK_ROUNDINGS * dot(gain, reach) +
                       ORIGIN_ROUNDINGS * (is_rounded ? 1.0 : ROUNDING) * dot(gain, magnitudes(position)) +
                       SIZE_ROUNDINGS * size_of(triangle) * max_magnitude(own);
    return {position, float(ROUNDING * roundings / sqrt(dot(normal, normal))), reach};
}
