// The rays of a picture. The twin of `src/lens.rs`, which documents them.
#pragma once
#include "ray.cuh"

constexpr float CLEARANCE = 0x1p-17f;

struct Gradient {
    Vec3 first, per_column, per_row;

    DEVICE Vec3 at(u32 column, u32 row) const {
        return first + per_column * float(column) + per_row * float(row);
    }
};

DEVICE u32 scramble(u32 x) {
    x = (x ^ x >> 16) * 0x85ebca6b;
    x = (x ^ x >> 13) * 0xc2b2ae35;
    return x ^ x >> 16;
}

struct Lens {
    DVec3 anchor;
    Gradient origin, direction;
    u32 width, height;

    DEVICE Ray camera_ray(u32 pixel) const {
        u32 column = pixel % width, row = pixel / width;
        return {origin.at(column, row), direction.at(column, row), 0.0f, infinity()};
    }

    DEVICE Ray ambient_ray(u32 pixel, float t, Vec3 normal, u32 sample, float range) const {
        Ray camera = camera_ray(pixel);
        if (dot(normal, camera.direction) > 0.0f) normal = normal * -1.0f;
        Vec3 travelled = camera.direction * t;
        float clearance = (max_magnitude(camera.origin) + max_magnitude(travelled)) * CLEARANCE;

        auto fraction = [&](u32 axis, u32 step) {
            return float((scramble(2 * pixel + axis) + step * sample) >> 8) * 0x1p-24f;
        };
        float height = 1.0f - 2.0f * fraction(0, 0xc13fa9a9), half_turns = 2.0f * fraction(1, 0x91e10da5);
        float radius = sqrtf(1.0f - height * height);
        Vec3 on_sphere = {radius * cospif(half_turns), height, radius * sinpif(half_turns)};
        return {camera.origin + travelled + normal * clearance, normalized(normal + on_sphere), 0.0f, range};
    }
};
