// A ray prepared for one tree. The twin of `src/cpu/local_ray.rs`, which documents it.
#pragma once
#include "vec3.cuh"

constexpr float MAX_SLOPE = 0x1p80f;

struct LocalRay {
    Vec3 origin;
    Vec3 slope;
    float shear_x, shear_y;
    float speed;
    // Byte `axis` marks the slots that the ray meets first along that axis. The last byte holds flags.
    u32 bearing;

    static constexpr u32 MAINLY_X = 1 << 24, MAINLY_Y = 1 << 25, IN_IAS = 1 << 26, SIFTED = 1 << 27;

    static DEVICE LocalRay make(Vec3 origin, Vec3 direction) {
        LocalRay ray;
        Vec3 size = magnitudes(direction);
        ray.origin = origin;
        ray.bearing = size.z >= size.x && size.z >= size.y ? 0 : size.y >= size.x ? MAINLY_Y : MAINLY_X;
        Vec3 turned = ray.main_axis_swapped(direction);
        ray.speed = turned.z;
        ray.shear_x = turned.x / turned.z;
        ray.shear_y = turned.y / turned.z;

        Vec3 steepness = ray.main_axis_swapped({steepness_of(ray.shear_x), steepness_of(ray.shear_y), 1.0f});
        ray.slope = {copysignf(steepness.x, direction.x), copysignf(steepness.y, direction.y),
                     copysignf(steepness.z, direction.z)};
        ray.bearing |= (ray.slope.x < 0.0f ? 0xaa : 0x55) | (ray.slope.y < 0.0f ? 0xcc : 0x33) << 8 |
                       (ray.slope.z < 0.0f ? 0xf0 : 0x0f) << 16;
        return ray;
    }

    DEVICE bool is_usable() const { return fabsf(speed) > 0.0f && fabsf(speed) < infinity(); }

    DEVICE float reach(float t) const { return t * fabsf(speed); }

    DEVICE Vec3 project(Vec3 point) const {
        Vec3 p = main_axis_swapped(point - origin);
        return {fmaf(-shear_x, p.z, p.x), fmaf(-shear_y, p.z, p.y), p.z};
    }

    // Swaps the main axis with z.
    DEVICE Vec3 main_axis_swapped(Vec3 v) const {
        bool x = bearing & MAINLY_X, y = bearing & MAINLY_Y;
        return {x ? v.z : v.x, y ? v.z : v.y, x ? v.x : y ? v.y : v.z};
    }

  private:
    // Only boxes need it, and their slack covers the quick division.
    static DEVICE float steepness_of(float shear) {
        return rough_reciprocal(fmaxf(fabsf(shear), 1.0f / MAX_SLOPE));
    }
};
