// Rays and hits. The twin of `src/ray.rs`, which documents them.
#pragma once
#include "dvec3.cuh"

struct alignas(16) Ray {
    Vec3 origin;
    Vec3 direction;
    float tmin, tmax;

    DEVICE bool is_valid() const {
        // Zero times a NaN or an infinity is a NaN.
        bool finite = dot(origin, splat(0.0f)) + dot(direction, splat(0.0f)) == 0.0f;
        return finite && max_magnitude(direction) > 0.0f && tmin <= tmax;
    }
};

struct alignas(16) Ray64 {
    DVec3 origin, direction;
    double tmin, tmax;
};

DEVICE Ray rounded(const Ray64& ray) {
    return {rounded(ray.origin), rounded(ray.direction), float(ray.tmin), float(ray.tmax)};
}

DEVICE Ray64 widened(const Ray& ray) {
    return {widened(ray.origin), widened(ray.direction), ray.tmin, ray.tmax};
}

// A ball around everything that can be hit.
struct Ball {
    Vec3 centre;
    float radius;
};

enum Grade : u32 {
    F32 = 0,
    F64 = 1,
    FROM_SURFACE = 2,
    TO_SURFACE = 4,
    ROUNDED_START = 8,
    ROUNDED_END = 16,
    MOVED = 32
};

struct Detail {
    Vec3 origin, direction;
    Grade grade;
    float ends_in_world[2];

    static DEVICE Detail none() { return {splat(0.0f), splat(0.0f), F32, {}}; }
};

constexpr u32 NO_ID = 0xffffffff;

struct Hit {
    float t, u, v;
    u32 instance, triangle;

    static DEVICE Hit miss() { return {infinity(), 0.0f, 0.0f, NO_ID, NO_ID}; }
    DEVICE bool is_hit() const { return instance != NO_ID; }
};

static_assert(sizeof(Ray) == 32 && sizeof(Ray64) == 64 && sizeof(Hit) == 20, "as in ray.rs");
