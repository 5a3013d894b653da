// Rays that leave a picture's surfaces. The twin of `src/source/ambient.rs`, which documents them.
#pragma once
#include "ray.cuh"

DEVICE u32 scramble(u32 x) {
    x = (x ^ x >> 16) * 0x85ebca6b;
    x = (x ^ x >> 13) * 0xc2b2ae35;
    return x ^ x >> 16;
}

struct SeenSurface {
    DVec3 origin;
    Vec3 normal;
    u32 unused;
};

DEVICE Ray64 ambient_ray(u32 pixel, const SeenSurface& seen, u32 sample, float range) {
    auto fraction = [&](u32 axis, u32 step) {
        return float((scramble(2 * pixel + axis) + step * sample) >> 8) * 0x1p-24f;
    };
    float height = 1.0f - 2.0f * fraction(0, 0xc13fa9a9), half_turns = 2.0f * fraction(1, 0x91e10da5);
    float radius = sqrtf(1.0f - height * height);
    Vec3 on_sphere = {radius * cospif(half_turns), height, radius * sinpif(half_turns)};
    return {seen.origin, widened(normalized(seen.normal + on_sphere)), 0.0, range};
}
